"""Labels from names, and descriptions from what the analysis found."""

from functools import cache
from typing import Any

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.reasoning.evidence import percent
from onefold_analyzer.reasoning.reading import Reading
from onefold_analyzer.reasoning.times import holds_times
from onefold_analyzer.vocabulary.lexicon import read_list
from onefold_common.contracts.configuration import TableField
from onefold_common.contracts.user_model import consent_rule
from onefold_common.words import words_as_written

_FEW_VALUES = 20
_OF_ROLE = {
    "person": "The id by which a person is recognised.",
    "email": "The person's email address.",
    "phone": "The person's phone number.",
    "device": "The id of the browser or device that was used.",
    "object": "The id of a record that belongs to one person, such as an order.",
}
_OF_CONSENT: dict[str | None, str] = {
    "all": "Whether the person has agreed.",
    "any": "Whether the person has opted out.",
}


@cache
def _wording() -> dict[str, Any]:
    wording = read_list("wording")
    return wording | {"acronyms": frozenset(wording["acronyms"].split())}


def label(name: str) -> str:
    """`billingAddress.cust_id` gives `Billing address customer ID`."""
    wording, said = _wording(), list[str]()
    for word in words_as_written(name.removesuffix("__c")):
        plain = word.lower()
        plain = word.upper() if plain in wording["acronyms"] else plain
        plain = wording["abbreviations"].get(plain, plain)
        if said[-1:] != [plain]:  # `device.device_id`
            said.append(plain)
    text = " ".join(said)
    return text[:1].upper() + text[1:] or name


def description(field: FieldFacts, reading: Reading) -> str:
    sentences = [_what(field, reading)]
    if field.path.repeated:
        sentences.append("A row can have several.")
    elif field.kinds and (fill := field.present / field.table.sampled) < 0.95:
        sentences.append(f"Filled on {percent(fill).lower()} of rows.")
    elif not field.kinds and not field.table.blind and field.path.type not in ("json", "struct"):
        sentences.append("Empty on every row that was read.")
    return " ".join(sentences)


def _what(field: FieldFacts, reading: Reading) -> str:
    table = reading.tables[field.table]
    if claim := next((claim for claim in table.identifiers if claim.field is field), None):
        hashed = field.kind == "digest" and claim.is_contact
        return _OF_ROLE[claim.role].replace(".", ", as a SHA-256 hash." if hashed else ".")
    if table.time and table.time.field is field and table.type == "event":
        return "When the event happened."
    if field.is_flag:
        consent = consent_rule(TableField(name=field.path.name, data_type=field.path.type))
        return _OF_CONSENT.get(consent, f"Yes or no: {label(field.path.name)}.")
    if reading.keys.is_primary(field):
        return f"The id of a row of {field.table.title}."
    if (link := reading.groups.link_of.get(field)) and link.parent in reading.keys.own:
        return f"Refers to a row of {link.parent.table.title}."
    if holds_times(field) and not field.name.has("personal"):
        return _when(field)
    return _by_name(field, table.type == "user") or _by_values(field)


def _by_name(field: FieldFacts, of_person: bool) -> str | None:
    described = _wording()["descriptions"]
    concepts = (concept for term in field.name.terms[-1:] for concept in term.senses.values())
    sentence = next((str(described[each]) for each in concepts if each in described), None)
    theirs = of_person and field.name.noun in (None, "person", "satellite", "thing")
    return sentence and sentence.format(whose="The person's" if theirs else "A")


def _by_values(field: FieldFacts) -> str:
    few = 0 < field.distinct <= _FEW_VALUES and field.filled >= 5 * field.distinct
    if few and field.path.type == "string":
        choices = "always the same" if field.distinct == 1 else f"one of {field.distinct} values"
        return f"{label(field.path.name)}: {choices}."
    return str(_wording()["kinds"].get(field.kind) or _wording()["types"][field.path.type])


def _when(field: FieldFacts) -> str:
    for kind, sentence in _wording()["times"].items():
        if field.name.has(kind):
            return str(sentence)
    if field.name.has("began") and field.name.noun is None:
        return "When the row was created, or when what it records began."
    return f"A point in time: {label(field.path.name)}."

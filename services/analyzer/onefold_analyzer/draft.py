"""A reading of the dataset, written out as a configuration."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.labels.briefs import Wording
from onefold_analyzer.reasoning.claims import Claim
from onefold_analyzer.reasoning.contacts import Channel
from onefold_analyzer.reasoning.groups import Group
from onefold_analyzer.reasoning.reading import Reading
from onefold_analyzer.reasoning.tables import Classification
from onefold_analyzer.vocabulary.names import steps
from onefold_common.contracts.configuration import Configuration, IdentifierType, Table, TableField
from onefold_common.words import listed, words

_CHANNELS: dict[Channel, IdentifierType] = {
    "email": IdentifierType(
        name="email",
        role="email",
        format="email",
        evidence=("An email address is the same person's in whichever table it is.",),
    ),
    "phone": IdentifierType(
        name="phone",
        role="person",
        format="phone",
        evidence=("A phone number is a person's, though households and offices share them.",),
    ),
}


def draft(facts: Facts, reading: Reading, wordings: Mapping[FieldFacts, Wording]) -> Configuration:
    """Everything but the user model."""
    uses: dict[Group | Channel, list[Claim]] = defaultdict(list)
    for classification in reading.tables.values():
        for claim in classification.identifiers:
            uses[claim.type].append(claim)
    types: dict[Group | Channel, IdentifierType] = {}
    for kind in sorted(uses, key=lambda kind: -len(uses[kind])):
        taken = {*_CHANNELS, *(made.name for made in types.values())}
        made = _CHANNELS[kind] if isinstance(kind, str) else _type(kind, uses[kind], reading, taken)
        tables = list(dict.fromkeys(claim.field.table.title for claim in uses[kind]))
        spread = f"It connects {listed(tables)}." if tables[1:] else f"Only {tables[0]} has it."
        types[kind] = made.but(
            suggested_role=made.role, evidence=_sentences([*made.evidence, spread])
        )
    return Configuration(
        default_phone_region=facts.region,
        identifier_types=tuple(types.values()),
        tables=tuple(
            _table(table, reading.tables[table], types, wordings, table in facts.uncompared)
            for table in facts.tables
        ),
    )


def free_name(choices: list[str], taken: set[str]) -> str:
    numbered = (f"{choices[0]}_{number}" for number in count(2))
    return next(name for name in chain(choices, numbered) if name not in taken)


def _type(group: Group, claims: list[Claim], reading: Reading, taken: set[str]) -> IdentifierType:
    meaning = reading.meanings[group]
    fields = sorted((claim.field for claim in claims), key=lambda field: field not in group.homes)
    first = fields[0]
    leaf, path = words(steps(first.path.name)[-1]), words(first.path.name)
    choices: list[tuple[str, ...]]
    if meaning.format == "ga_client_id":
        choices = [("ga", "client", "id")]
    elif first.name.leaf.nouns or first.name.leaf.has("system", "login"):
        choices = [leaf]
    elif first.name.nouns:
        choices = [path]
    elif first.table.name.nouns:
        choices = [(first.table.name.nouns[0].word, *(leaf if first.name.terms else ["id"]))]
    else:
        choices = [(meaning.role, "id")]
    choices += [path, (*words(first.table.title), *path)] if first.name.nouns else []
    choices.append((*words(first.table.title), *path))
    return IdentifierType(
        name=free_name(["_".join(choice)[:100] or "id" for choice in choices], taken),
        role=meaning.role,
        format=meaning.format,
        evidence=(meaning.reason,),
        doubtful=meaning.doubtful,
    )


def _table(
    table: TableFacts,
    found: Classification,
    types: dict[Group | Channel, IdentifierType],
    wordings: Mapping[FieldFacts, Wording],
    uncompared: bool,
) -> Table:
    claims = {claim.field: claim for claim in found.claims}
    identifiers = {claim.field: types[claim.type].name for claim in found.identifiers}
    reasons, time = list(dict.fromkeys(found.reasons)), found.time
    if time:
        reasons = time.sentences + reasons if time.ambiguous else reasons + time.sentences
    if uncompared:
        reasons.append(
            "It could not be searched in full for other tables' values, so links may be missing."
        )
    if table.source and table.source.withheld:
        withheld = listed(table.source.withheld)
        reasons.append(f"Columns under a policy tag are never read or copied: {withheld}.")
    # What lies inside key-value lists and JSON is listed only where the draft uses it.
    used = {*identifiers, *([time.field] if time else [])}
    return Table(
        name=table.title,
        type=found.type,
        time_column=time.field.path.name if time else None,
        time_format=time.format if time else None,
        fields=tuple(
            _field(field, identifiers.get(field), claims.get(field), wordings[field])
            for field in table.fields
            if field.path.key is None or field in used
        ),
        rows=table.rows
        if table.source and (table.sampled or table.source.rows is not None)
        else None,
        skipped=table.skipped,
        evidence=_sentences(reasons),
        doubtful=found.doubtful or bool(table.skipped) or bool(time and time.ambiguous),
    )


def _field(
    field: FieldFacts, identifier_type: str | None, claim: Claim | None, wording: Wording
) -> TableField:
    verdict = claim if claim and (identifier_type or not claim.accepted) else None
    return TableField(
        name=field.path.name,
        identifier_type=identifier_type,
        data_type=field.path.type,
        repeated=field.path.repeated or field.path.keyed,
        label=wording.label,
        description=wording.description,
        visible=not field.name.has("secret", "loaded") or bool(identifier_type),
        evidence=_sentences(verdict.reasons) if verdict else (),
        doubtful=bool(verdict and verdict.doubtful),
        looks_shared=bool(identifier_type and claim and claim.role != "object" and _crowded(field)),
    )


def _sentences(evidence: Iterable[str]) -> tuple[str, ...]:
    """One that ends in a name such as `Member No.` needs no second full stop."""
    return tuple(said[:-1] if said.endswith("..") else said for said in evidence)


def _crowded(field: FieldFacts) -> bool:
    """Whether one value is on far more rows than one person accounts for."""
    if field.unique:
        return field.commonest > 10
    return field.commonest > max(100 * field.filled / max(field.distinct, 1), 0.005 * field.filled)

"""The drafted user model: like fields folded into one, whatever each table calls them."""

from onefold_analyzer.facts import Facts, FieldFacts
from onefold_analyzer.labels.rules import label
from onefold_analyzer.reasoning.reading import Reading
from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import Configuration, Rule, Table, TableField, UserField
from onefold_common.contracts.user_model import consent_rule, fold_user_model, plain_name

_VAGUE_CONCEPTS = ("name", "technical")


def user_model(drafted: Configuration, facts: Facts, reading: Reading) -> tuple[UserField, ...]:
    measured = {(field.table.title, field.path.name): field for field in facts.fields}
    names: dict[tuple[str, ...], str] = {}  # what the first table to have it calls each meaning
    givers: set[tuple[str, tuple[str, ...]]] = set()

    def name_of(table: Table, field: TableField) -> str | None:
        found = measured[table.name, field.name]
        if not field.identifier_type and _is_clutter(found, reading):
            return None
        meaning = _meaning(found, field)
        bare_key = field.identifier_type and not found.name.nouns and found.name.has("key")
        own_name = str(field.identifier_type) if bare_key else plain_name(field)
        if not meaning or (table.name, meaning) in givers:
            return own_name
        givers.add((table.name, meaning))
        return names.setdefault(meaning, own_name)

    def consent_of(table: Table, field: TableField) -> Rule | None:
        found = measured[table.name, field.name]
        return consent_rule(field) if found.is_flag or found.table.blind else None

    # The table that knows most about people is the first to be believed.
    ranked = sorted(
        drafted.tables, key=lambda table: (-len(table.identifier_fields), -len(table.fields))
    )
    folded = fold_user_model(drafted.but(tables=tuple(ranked)), name_of, consent_of)
    sources = SourceIndex(drafted)
    return tuple(
        field
        if field.name == plain_name(TableField(name=sources.split(field.sources[0])[1]))
        else field.but(label=label(field.name))
        for field in folded
    )


def _is_clutter(field: FieldFacts, reading: Reading) -> bool:
    """Empty columns, secrets, bookkeeping, and the keys and addresses of other people."""
    empty = not field.kinds and not field.table.blind
    claimed = any(claim.field is field for claim in reading.tables[field.table].claims)
    row_key = field in reading.keys.own
    return empty or claimed or row_key or field.name.has("secret", "loaded")


def _meaning(found: FieldFacts, field: TableField) -> tuple[str, ...]:
    """The same for `nome` and `first_name`. Empty where only an equal name shows a like field."""
    if field.identifier_type:
        return "identifier", field.identifier_type, "hashed" if found.kind == "digest" else "plain"
    terms = [term for term in found.name.terms if "person" not in term.senses]
    if len(terms) == 1:
        for kind in ("personal", "attribute"):
            concept = terms[0].senses.get(kind)
            if concept == "first_name" and found.hinted("given_name") and " " in found.shape:
                concept = "full_name"  # `nome` is either
            if concept and concept not in _VAGUE_CONCEPTS:
                return kind, concept
    if terms and all(term.senses.keys() & {"moment", "changed"} for term in terms):
        return ("changed",) if found.name.has("changed") else ()
    return ()

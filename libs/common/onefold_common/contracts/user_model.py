"""The user model that follows from the user tables alone: like fields folded into one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, count

from onefold_common.contracts.columns import DataType
from onefold_common.contracts.configuration import Configuration, Rule, Table, TableField, UserField
from onefold_common.words import listed, words

RESERVED_NAMES = frozenset({"bpp_user_id", "is_anonymous"})
SPELLED_FLAGS = ("integer", "decimal", "float", "string")  # 0 and 1, 0.0 and 1.0, Y and N

# Each family runs from its narrowest type to the one that can hold all the others.
_FAMILIES: tuple[tuple[DataType, ...], ...] = (
    ("integer", "decimal", "float"),
    ("date", "datetime", "timestamp"),
    ("string",),
    ("boolean",),
    ("time",),
)
_OPT_OUT = re.compile(
    r"opt(ed)?_?out|unsub|do_?not_|(^|_)(dnc|dnd|no_(e?mail|sms|marketing|contact|call))(_|$)"
    r"|suppress|black_?list|block_?list|disiscri|abgemeldet|widerspruch|werbesperre|desabonn"
    r"|desinscri|descadastr|no_contactar|non_contattare|ne_pas_|nao_(contatar|perturbe)|robinson"
)
_CONSENT = re.compile(
    r"consen[ts]|opt(ed)?_?in(_|$)|accept|accett|acepta|aceit|(^|_)subscribed|newsletter|marketing"
    r"|einwillig|zustimm|einverst|permission|(^|_)(allows?|can)_|autoriz|contactable|gdpr|rgpd"
    r"|dsgvo|lgpd|privacy|werbung"
)
_ABOUT_CONSENT = re.compile(
    r"(^|_)(id|at|on|date|data|fecha|datum|time|timestamp|source|level|method|reason|version|ip"
    r"|count|channel|text|type|segment|score|frequency|url|language)(_|$)"
)
_FIRST_TIME = re.compile(r"creat|first|regist|signup|sign_up|joined|since|erstellt|iscri|criad")
_LAST_TIME = re.compile(r"last|latest|updat|modif|ultim|letzt|dernier|aggiorn|a[ct]+ualiz")

_Source = tuple[Table, TableField]


def shared_type(types: Iterable[DataType]) -> DataType | None:
    """The type that can hold values of all `types`, if there is one."""
    wanted = set(types)
    for family in _FAMILIES:
        if wanted and wanted <= set(family):
            return max(wanted, key=family.index)
    return None


def plain_name(field: TableField) -> str:
    """`Billing.PostalCode2` gives `billing_postal_code2`."""
    return re.sub(r"_(?=\d)", "", "_".join(words(field.name))) or "field"


def consent_rule(field: TableField) -> Rule | None:
    """The rule under which one opt-out wins, if the field's name says that it records consent."""
    name = plain_name(field)
    spelled_out = field.data_type in SPELLED_FLAGS and not _ABOUT_CONSENT.search(name)
    if field.identifier_type or not (field.data_type == "boolean" or spelled_out):
        return None
    return "any" if _OPT_OUT.search(name) else "all" if _CONSENT.search(name) else None


def fold_user_model(
    configuration: Configuration,
    name_of: Callable[[Table, TableField], str | None] = lambda _, field: plain_name(field),
    consent_of: Callable[[Table, TableField], Rule | None] = lambda _, field: consent_rule(field),
) -> tuple[UserField, ...]:
    """One field for each name among the user tables' single-valued fields.

    Fields of one name that cannot share a type stay apart, the later under its table's name. A
    caller that knows more than names can say what a field is called (None leaves it out) and
    whether it records consent.
    """
    groups: dict[tuple[str, Rule | None, DataType], list[_Source]] = defaultdict(list)
    for table in configuration.tables:
        for field in table.fields if table.type == "user" else ():
            family = next((family for family in _FAMILIES if field.data_type in family), None)
            if family and not field.repeated and (name := name_of(table, field)):
                consent = consent_of(table, field)  # read as yes or no, however it is stored
                groups[name, consent, "boolean" if consent else family[0]].append((table, field))

    taken = set(RESERVED_NAMES)
    model = []
    for (name, consent, _), sources in groups.items():
        table, field = sources[0]
        qualified = "_".join((*words(table.name), name))
        choices = chain((name, qualified), (f"{qualified}_{number}" for number in count(2)))
        free_name = next(choice for choice in choices if choice not in taken)
        taken.add(free_name)
        rule = consent or _rule(name, sources)
        model.append(
            UserField(
                name=free_name,
                rule=rule,
                sources=tuple(f"{table.name}.{field.name}" for table, field in sources),
                label=field.label,
                description=field.description,
                evidence=_evidence(rule, sources),
            )
        )
    return tuple(model)


def _rule(name: str, sources: list[_Source]) -> Rule:
    if sources[0][1].data_type in ("date", "datetime", "timestamp"):
        if _FIRST_TIME.search(name):
            return "min"
        if _LAST_TIME.search(name):
            return "max"
    comparable = len(sources) > 1 and all(table.time_column for table, _ in sources)
    identifies = any(field.identifier_type for _, field in sources)
    return "latest" if comparable and not identifies else "priority"


_REASONS: dict[Rule, str] = {
    "all": "It records consent, so one refusal wins.",
    "any": "It records an opt-out, so one opt-out wins.",
    "min": "It records when something first happened, so the earliest date wins.",
    "max": "It records when something last happened, so the latest date wins.",
    "latest": "Each of its tables has a time column, so the most recent value wins.",
    "priority": "The first source that has a value wins.",
}


def _evidence(rule: Rule, sources: list[_Source]) -> tuple[str, ...]:
    tables = list(dict.fromkeys(table.name for table, _ in sources))
    if len(tables) == 1:
        return (f"It comes from {tables[0]}.", _REASONS[rule])
    return (f"{listed(tables)} hold the same field.", _REASONS[rule])

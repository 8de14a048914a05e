"""The whole reading of a dataset: what its tables are, and which columns identify whom."""

from dataclasses import dataclass, field

from onefold_analyzer.facts import Facts, TableFacts
from onefold_analyzer.reasoning.claims import Findings
from onefold_analyzer.reasoning.copies import copies
from onefold_analyzer.reasoning.groups import Groups
from onefold_analyzer.reasoning.idle import refuse_idle
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.links import possible_links
from onefold_analyzer.reasoning.meanings import Registered, meanings
from onefold_analyzer.reasoning.namesakes import reused_keys
from onefold_analyzer.reasoning.outsiders import Subjects, demote_logs, demote_outsiders
from onefold_analyzer.reasoning.subjects import main_email, subject_of
from onefold_analyzer.reasoning.tables import Classification, classify
from onefold_analyzer.reasoning.whose import keep_one_person

_OPERATORS = 10  # times fewer than their clients


@dataclass
class Reading(Findings):
    tables: dict[TableFacts, Classification] = field(default_factory=dict)


def read(facts: Facts, registered: Registered) -> Reading:
    """Where there are no customers, profiles are about accounts, companies or else staff."""
    left_out = copies(facts) | {t: "It cannot be read." for t in facts.tables if t.unreadable}
    for column in registered:
        left_out.pop(column.table, None)
    reading = _read(facts, registered, left_out, stand_in=None)
    for stand_in in ("account", "company", "staff"):
        if any(
            _may_stand_in(table, reading) for table in facts.tables if table.name.noun == stand_in
        ):
            reading = _read(facts, registered, left_out, stand_in)
    return reading


def _may_stand_in(table: TableFacts, reading: Reading) -> bool:
    """Whether nobody was found, or only a few users, who work for a long list of clients."""
    used = [other for other, found in reading.tables.items() if found.type != "unused"]
    clients = table.name.concept in ("account", "company") and main_email(table) is not None
    if not used:
        return clients or table.name.noun != "company"
    lists = [other for other in used if reading.kind(other) == "person"]
    few = all(t.name.concept == "user" and _OPERATORS * t.rows <= table.rows for t in lists)
    return clients and bool(lists) and few


def _read(
    facts: Facts, registered: Registered, left_out: dict[TableFacts, str], stand_in: str | None
) -> Reading:
    subjects = {
        table: subject_of(table, stand_in) for table in facts.tables if table not in left_out
    }
    keys, groups = _linked(facts, subjects)
    if demote_logs(subjects, groups):
        keys, groups = _linked(facts, subjects)
    demote_outsiders(facts, subjects, groups)
    reading = Reading(facts, keys, groups, meanings(facts, keys, groups, registered))
    claims = {table: reading.claims(table) for table in subjects}
    # Lists of people come first, since other tables are checked against what they have on file.
    for table in sorted(subjects, key=lambda table: _precedence(table, reading)):
        keep_one_person(claims[table], reading)
    refuse_idle(claims, reading)
    for table in facts.tables:
        reading.tables[table] = (
            Classification("unused", [left_out[table]])
            if table in left_out
            else classify(table, subjects[table], claims[table], facts.region)
        )
    return reading


def _linked(facts: Facts, subjects: Subjects) -> tuple[Keys, Groups]:
    keys = Keys(subjects)
    keys.reused = reused_keys(facts, keys)
    return keys, Groups(facts, keys, possible_links(facts, keys))


def _precedence(table: TableFacts, found: Findings) -> tuple[bool, bool, int, int]:
    kind, key = found.kind(table), found.keys.primary.get(table)
    referring = len(found.groups.of[key].members) if key and kind == "person" else 0
    return kind != "person", kind != "satellite", -referring, -table.rows

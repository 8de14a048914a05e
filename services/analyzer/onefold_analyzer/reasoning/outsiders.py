"""Tables that look like people on their own, until the links show what they are."""

from collections.abc import Iterator
from itertools import permutations

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.candidates import is_email, is_phone
from onefold_analyzer.reasoning.contacts import main_email
from onefold_analyzer.reasoning.groups import Groups
from onefold_analyzer.reasoning.subjects import Subject, has_personal_details

MUCH_FEWER = 4  # staff and companies are this many times fewer than the people they deal with

Subjects = dict[TableFacts, Subject]
Pointers = dict[TableFacts, list[tuple[FieldFacts, TableFacts]]]


def demote_outsiders(facts: Facts, subjects: Subjects, groups: Groups) -> None:
    pointers: Pointers = {table: [] for table in subjects}
    for column, link in groups.link_of.items():
        if link.parent.table is not column.table:
            pointers[column.table].append((column, link.parent.table))
    for table in list(_logs(subjects, pointers)):
        subjects[table].demote("unknown", "Its rows refer to the same people again and again.")
    found = [*_servers(facts, subjects, pointers), *_sidelists(facts, subjects, pointers)]
    for table, reason in found:
        if not subjects[table].certain and subjects[table].kind in ("person", "account"):
            subjects[table].demote("company" if table.name.noun == "account" else "staff", reason)


def _logs(subjects: Subjects, pointers: Pointers) -> Iterator[TableFacts]:
    """Tables that only an address, or only a name, made look like lists of people."""
    for table, subject in subjects.items():
        reachable = any(f.unique and (is_email(f) or is_phone(f)) for f in table.fields)
        if (
            subject.people
            and _says_nothing(table)
            and not (reachable and has_personal_details(table))
        ):
            targets = (to for column, to in pointers[table] if not column.unique and _own(column))
            if any(
                subjects[to].certain
                or (subjects[to].people and has_personal_details(to) and not _much_fewer(to, table))
                for to in targets
            ):
                yield table


def _own(pointer: FieldFacts) -> bool:
    return not pointer.name.has("staff", "other")


def _servers(
    facts: Facts, subjects: Subjects, pointers: Pointers
) -> Iterator[tuple[TableFacts, str]]:
    """The few to whom many people are assigned, or who appear beside them."""
    for table, pointing in pointers.items():
        for column, to in pointing if subjects[table].people else ():
            groups_them = _much_fewer(to, table) or subjects[to].kind == "account"
            if (groups_them and not column.unique) or column.name.has("staff", "party"):
                yield to, f"Its rows look after or group the people in {table.title}."
        people = dict.fromkeys(to for _, to in pointing if subjects[to].people)
        for few, many in permutations(people, 2):
            if _much_fewer(few, many) and not _share_people(few, many, facts):
                yield few, f"In {table.title}, its few rows deal with those of {many.title}."


def _sidelists(
    facts: Facts, subjects: Subjects, pointers: Pointers
) -> Iterator[tuple[TableFacts, str]]:
    """Lists that have nothing to do with the main one."""
    people = [table for table, subject in subjects.items() if subject.people]
    main = max(people, key=lambda table: (subjects[table].certain, table.rows), default=None)
    for table in people:
        assert main
        impersonal = table.name.concept not in (None, "user") and not has_personal_details(table)
        short = table.rows * 2 * MUCH_FEWER <= main.rows and not table.blind
        linked = any(
            to is main and _own(column) for column, to in pointers[table]
        ) or _share_people(table, main, facts)
        in_a_role = table.name.noun in ("party", "other") and subjects[main].certain
        users = {subjects[by].kind for by in pointers for _, to in pointers[by] if to is table}
        in_a_role |= users == {"thing"} and _says_nothing(table) and table is not main
        if not linked and (in_a_role or (short and (impersonal or _says_nothing(table)))):
            yield table, f"None of its rows are among the people in {main.title}."


def _says_nothing(table: TableFacts) -> bool:
    return table.name.noun in (None, "unknown") and not table.name.has("email", "phone")


def _much_fewer(few: TableFacts, many: TableFacts) -> bool:
    return 0 < few.rows * MUCH_FEWER <= many.rows


def _share_people(one: TableFacts, other: TableFacts, facts: Facts) -> bool:
    theirs = main_email(other)
    return theirs is not None and any(facts.shared(ours, theirs) >= 0.05 for ours in one.fields)

"""Tables that look like people on their own, until the links show what they are."""

from collections.abc import Iterator
from itertools import permutations

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.by_rows import compared
from onefold_analyzer.reasoning.candidates import could_be_key, is_email, is_phone
from onefold_analyzer.reasoning.groups import Groups
from onefold_analyzer.reasoning.links import Link
from onefold_analyzer.reasoning.parts import part_of
from onefold_analyzer.reasoning.subjects import Subject, has_personal_details, main_email

MUCH_FEWER = 4  # staff and companies are this many times fewer than the people they deal with

Subjects = dict[TableFacts, Subject]
Pointers = dict[TableFacts, list[tuple[FieldFacts, TableFacts]]]


def demote_logs(subjects: Subjects, groups: Groups) -> bool:
    """Returns whether there were any. Their keys were then taken for people's, and are not."""
    logs = list(_logs(subjects, _pointers(subjects, groups)))
    for table in logs:
        subjects[table].demote("unknown", "Its rows refer to the same people again and again.")
    return bool(logs)


def demote_outsiders(facts: Facts, subjects: Subjects, groups: Groups) -> None:
    pointers = _pointers(subjects, groups)
    for table, reason in list(_servers(facts, subjects, pointers)):
        if subjects[table].kind in ("person", "account"):
            subjects[table].demote("company" if table.name.noun == "account" else "staff", reason)
    for table, kind, reason in list(_sidelists(facts, subjects, pointers, groups)):
        subjects[table].demote(kind, reason)


def is_in_house(emails: FieldFacts, customers: FieldFacts) -> bool:
    """Whether so many of the customers' addresses would hardly all be at one domain."""
    if emails.at_one_domain < 0.9 or not 0 < customers.at_one_domain < 0.8:
        return False
    return bool(customers.at_one_domain ** (emails.examined - 1) < 0.02)


def _pointers(subjects: Subjects, groups: Groups) -> Pointers:
    pointers: Pointers = {table: [] for table in subjects}
    for column, link in groups.link_of.items():
        keyed = link.parent.unique or link.parent in groups.of[column].homes
        if keyed and link.parent.table is not column.table:
            pointers[column.table].append((column, link.parent.table))
    return pointers


def _logs(subjects: Subjects, pointers: Pointers) -> Iterator[TableFacts]:
    """Tables that only an address, or only a name, made look like lists of people."""
    for table, subject in subjects.items():
        reachable = any(f.unique and (is_email(f) or is_phone(f)) for f in table.fields)
        if (
            subject.people
            and (_says_nothing(table) or table.name.noun == "party")
            and not (reachable and has_personal_details(table))
        ):
            targets = ((by, to) for by, to in pointers[table] if not by.unique and _own(by))
            if any(
                subjects[to].certain
                or (subjects[to].people and _names_a_customer(by))
                or (subjects[to].people and _is_personal(to) and not _much_fewer(to, table))
                for by, to in targets
            ):
                yield table


def _own(pointer: FieldFacts) -> bool:
    return not pointer.name.has("staff", "other")


def _names_a_customer(pointer: FieldFacts) -> bool:
    return pointer.name.concept == "customer" and part_of(pointer) == "own"


def _servers(
    facts: Facts, subjects: Subjects, pointers: Pointers
) -> Iterator[tuple[TableFacts, str]]:
    """The few to whom many people are assigned, or who appear beside them."""
    for table, pointing in pointers.items():
        for column, to in pointing if subjects[table].people else ():
            groups_them = _much_fewer(to, table) or subjects[to].kind == "account"
            serves = (groups_them and not column.unique) or column.name.has("staff", "party")
            if serves and not (subjects[to].certain or _names_a_customer(column)):
                yield to, f"Its rows look after or group the people in {table.title}."
        people = dict.fromkeys(to for _, to in pointing if subjects[to].people)
        for few, many in permutations(people, 2):
            # Riders are passengers in one business, and couriers in another.
            settled = subjects[few].certain and not _is_dwarfed(few, many)
            if _much_fewer(few, many) and not settled and not _share_people(few, many, facts):
                yield few, f"In {table.title}, its few rows deal with those of {many.title}."


def _sidelists(
    facts: Facts, subjects: Subjects, pointers: Pointers, groups: Groups
) -> Iterator[tuple[TableFacts, str, str]]:
    """Beside the main list, another needs a name for customers, or people in common with it."""
    people = [table for table, subject in subjects.items() if subject.people]
    people.sort(key=lambda t: (not subjects[t].certain, *_standing(t), -t.rows))
    customers = people[:1]
    for table in people[1:]:
        main, certain = people[0], subjects[table].certain
        keys = [key for key, to in pointers[table] if to in customers and _own(key)]
        keys += [key for by in customers for key, to in pointers[by] if to is table and key.unique]
        ours, theirs = main_email(table), main_email(main)
        if any(_share_people(table, other, facts) for other in customers):
            customers.append(table)
        elif ours and theirs and is_in_house(ours, theirs) and _much_fewer(table, main):
            yield table, "staff", f"Its addresses are all at one domain, unlike {main.title}'s."
        elif not certain and any(_pairs_strangers(groups.link_of[key], facts) for key in keys):
            yield table, "other", f"Its rows are other people than those that {main.title} has."
        elif certain or keys or _may_stand_apart(table, main, subjects, pointers):
            customers.append(table)
        else:
            yield table, "staff", f"None of its rows are among the people in {main.title}."


def _pairs_strangers(link: Link, facts: Facts) -> bool:
    """Whether the rows that it pairs up differ in all that could be compared."""
    tallies = [tally for _, _, tally in compared(link.child, link.parent, facts)]
    return bool(tallies) and all(tally.refutes for tally in tallies)


def _may_stand_apart(
    table: TableFacts, main: TableFacts, subjects: Subjects, pointers: Pointers
) -> bool:
    """Whether a list that has nobody in common with the main one may be of customers too."""
    short = table.rows * 2 * MUCH_FEWER <= main.rows and not table.blind
    if table.name.noun == "person":
        few = short or (_much_fewer(table, main) and bool(main_email(table) and main_email(main)))
        return not (few or (table.name.has("company") and subjects[main].certain))
    if table.name.has("email", "phone", "system", "person"):
        return True
    if _says_nothing(table) and _is_another_register(table, main):
        return False
    users = {subjects[by].kind for by in pointers for _, to in pointers[by] if to is table}
    many = 2 * table.rows >= main.rows or (main.name.noun != "person" and not short)
    return many and users != {"thing"} and table.name.noun not in ("party", "other")


def _is_another_register(table: TableFacts, main: TableFacts) -> bool:
    """Numbered and laid out otherwise, with contacts that would meet if both were customers'."""
    numbered = any(key.unique and could_be_key(key) for key in table.fields)
    alike = {f.path.name for f in table.fields} == {f.path.name for f in main.fields}
    comparable = _channels(table) & _channels(main) and not _much_fewer(main, table)
    return numbered and not alike and bool(comparable)


def _channels(table: TableFacts) -> set[str]:
    contacts = (f for f in table.fields if f.examined and f.unique and f.kind != "digest")
    return {"email" if is_email(f) else "phone" for f in contacts if is_email(f) or is_phone(f)}


def _standing(table: TableFacts) -> tuple[bool, bool]:
    """The likeliest main list first: by its name, or where that is a code, by its key's."""
    keyed = _says_nothing(table) and any(f.name.concept == "customer" for f in table.fields[:1])
    return not _named_as_people(table), not keyed


def _named_as_people(table: TableFacts) -> bool:
    return table.name.has("person") and _is_personal(table)


def _is_personal(table: TableFacts) -> bool:
    return has_personal_details(table) or bool(main_email(table))


def _says_nothing(table: TableFacts) -> bool:
    return table.name.noun in (None, "unknown") and not table.name.has("email", "phone")


def _much_fewer(few: TableFacts, many: TableFacts) -> bool:
    return 0 < few.rows * MUCH_FEWER <= many.rows


def _is_dwarfed(few: TableFacts, many: TableFacts) -> bool:
    small = few.rows * MUCH_FEWER**2 <= many.rows and few.name.concept != "customer"
    return small and _named_as_people(many)


def _share_people(one: TableFacts, other: TableFacts, facts: Facts) -> bool:
    theirs = [f for f in other.fields if f.unique and (is_email(f) or is_phone(f))]
    return any(
        facts.shared(ours, contact) >= 0.05
        for contact in theirs
        if part_of(contact) in ("own", "nameless") or contact is main_email(other)
        for ours in one.fields
    )

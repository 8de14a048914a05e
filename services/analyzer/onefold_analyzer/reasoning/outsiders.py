"""Tables that look like people, but whose rows serve the customers or employ them."""

from itertools import permutations

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.contacts import main_email
from onefold_analyzer.reasoning.groups import Groups
from onefold_analyzer.reasoning.subjects import Subject, has_personal_details

MUCH_FEWER = 4  # staff and companies are this many times fewer than the people they deal with


def demote_outsiders(facts: Facts, subjects: dict[TableFacts, Subject], groups: Groups) -> None:
    people = [table for table, subject in subjects.items() if subject.people]

    def points_to(column: FieldFacts) -> TableFacts | None:
        link = groups.link_of.get(column)
        return link.parent.table if link and link.parent.table is not column.table else None

    def demote(table: TableFacts, reason: str) -> None:
        if not subjects[table].certain and subjects[table].kind in ("person", "account"):
            subjects[table].demote("company" if table.name.noun == "account" else "staff", reason)

    for table in people:  # a list of people would name each customer once
        if table.name.noun in (None, "unknown") and not has_personal_details(table):
            repeated = (points_to(column) for column in table.fields if not column.unique)
            if any(
                to in people
                and to
                and has_personal_details(to)
                and to.rows * MUCH_FEWER > table.rows
                for to in repeated
            ):
                subjects[table].demote("unknown", "Its rows refer to people again and again.")
    people = [table for table in people if subjects[table].people]

    for table in subjects:
        pointers = [(column, to) for column in table.fields if (to := points_to(column))]
        for column, target in pointers if table in people else ():
            crowded = not column.unique and target.rows * MUCH_FEWER <= table.rows
            grouped = not column.unique and subjects[target].kind == "account"
            if crowded or grouped or column.name.has("staff", "party"):
                demote(target, f"Its rows look after or group the people in {table.title}.")
        for (_, few), (_, many) in permutations(pointers, 2):
            if {few, many} <= set(people) and few.rows * MUCH_FEWER <= many.rows:
                if not _share_people(few, many, facts):
                    demote(few, f"In {table.title}, its few rows deal with those of {many.title}.")

    largest = max(people, key=lambda table: table.rows, default=None)
    for table in people:
        nameless = table.name.noun in (None, "unknown") and not table.name.has("email", "phone")
        impersonal = table.name.concept != "user" and not has_personal_details(table)
        if (
            largest
            and (nameless or (impersonal and table.name.nouns))
            and table.rows * 2 * MUCH_FEWER <= largest.rows
        ):
            linked = any(points_to(column) is largest for column in table.fields)
            if not linked and not _share_people(table, largest, facts):
                demote(table, f"It is short, and none of its people are in {largest.title}.")


def _share_people(one: TableFacts, other: TableFacts, facts: Facts) -> bool:
    theirs = main_email(other)
    return theirs is not None and any(facts.shared(ours, theirs) >= 0.05 for ours in one.fields)

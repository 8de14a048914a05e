"""Keys that are true, but would connect nothing."""

from collections import defaultdict

from onefold_analyzer.facts import TableFacts
from onefold_analyzer.reasoning.claims import Claim, Findings
from onefold_analyzer.reasoning.contacts import Channel
from onefold_analyzer.reasoning.groups import Group
from onefold_analyzer.reasoning.times import time_column

Claims = dict[TableFacts, list[Claim]]


def refuse_idle(claims: Claims, found: Findings) -> None:
    _row_numbers(claims, found)
    _dead_ends(claims, found)


def _uses(claims: Claims) -> dict[Group | Channel, list[Claim]]:
    uses = defaultdict(list)
    for claim in (claim for table in claims.values() for claim in table if claim.accepted):
        uses[claim.type].append(claim)
    return uses


def _row_numbers(claims: Claims, found: Findings) -> None:
    """An id that no other table uses is a mere row number, unless it is the main list's own key."""
    uses = _uses(claims)
    keys = {
        table: [claim for claim in own if claim.role == "person" and claim.accepted]
        for table, own in claims.items()
        if found.kind(table) == "person"
    }

    def standing(table: TableFacts) -> tuple[int, int]:
        own = [claim for claim in keys[table] if claim.field in found.keys.own]
        return max((len(uses[claim.type]) for claim in own), default=0), table.rows

    main = max(keys, key=standing, default=None)
    for table in keys:
        for claim in keys[table]:
            key = claim.field
            named = key.name.noun in ("person", "account", "document") or key.name.has("system")
            alone = not any(other.accepted and other is not claim for other in claims[table])
            if named or alone or len(uses[claim.type]) > 1:
                continue
            outdone = any(
                len(uses[other.type]) > 1 or other.field.name.noun == "person"
                for other in keys[table]
            )
            primary = found.keys.is_primary(key)
            if key.counts_rows and key.kind == "integer" and (outdone or table is not main):
                claim.refuse("It only counts the rows: no other table refers to it.")
            elif not (primary or key.name.terms) or (
                outdone and not (primary and table.name.noun == "person")
            ):
                claim.refuse("No other table refers to it, and the row has a better key.")


def _dead_ends(claims: Claims, found: Findings) -> None:
    """An order's or an account's id is of use where it leads to a person in another table."""

    def borrowed(claim: Claim) -> bool:
        return isinstance(claim.type, Group) and found.meanings[claim.type].borrowed

    personal = {
        table
        for table, own in claims.items()
        if found.kind(table) not in ("staff", "company")
        and any(claim.accepted and not borrowed(claim) for claim in own)
    }
    timed = {table for table in claims if time_column(table, True, None)}

    def names_the_holder(claim: Claim) -> bool:
        """Any row of an order names its buyer; only an account's own row names its owner."""
        field = claim.field
        once = field.unique or field.table.blind or found.keys.referents[field].kind == "deal"
        return field.table in personal and once

    def carries(claim: Claim) -> bool:
        table, kind = claim.field.table, found.kind(claim.field.table)
        if kind in ("staff", "company", "thing") or claim.field.name.has("other"):
            return False
        if claim.field in found.keys.own:
            return table in personal or table in timed
        if kind == "person":  # a loyalty card is theirs; their latest order adds nothing
            return claim.role == "person" and (claim.field.unique or table.blind)
        return table in timed and (table in personal or kind != "detail")

    def one_each(claim: Claim) -> bool:
        """If each is one person's, a table has no fewer of them than it has people."""
        field = claim.field
        people = (c.field for c in claims[field.table] if c.accepted and c.names_somebody)
        return all(2 * field.distinct >= person.distinct * field.fill for person in people)

    for uses in _uses(claims).values():
        if borrowed(uses[0]):
            useful = list(filter(carries, uses))
            tables = {claim.field.table for claim in useful}
            bridges = (
                len(tables) > 1 and any(map(names_the_holder, uses)) and all(map(one_each, useful))
            )
            for claim in uses:
                if not bridges or claim not in useful:
                    claim.refuse("It would not lead any row to a person.")

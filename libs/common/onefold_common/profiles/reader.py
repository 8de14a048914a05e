"""Reads profiles from a target, on request. Nothing read here may be logged or kept."""

from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta

from sqlglot import exp

from onefold_common.contracts.profiles import (
    Identifier,
    Link,
    Overrule,
    Profile,
    ProfileIdentifier,
    SetAside,
)
from onefold_common.contracts.runs import SetAsideReason
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.tables import OVERRULES
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EXPLANATIONS: dict[SetAsideReason, str] = {
    "many_strong_values": "Seen with too many accounts or addresses to be one person's.",
    "many_devices": "Seen on too many devices to be one person's.",
    "shared_login": "Seen on many devices that other people use too, like a shared login.",
    "many_people": "Seen with too many different people, like a kiosk or a switchboard.",
    "contested": "Seen with different people. It stays with the last of them and joins nobody.",
    "oversized": "Its profile grew past the size limit, so it links nothing.",
    "blocked": "Blocked by an editor, or because an erased person shared it with others.",
}

_SET_ASIDE = """
    WITH aside AS (SELECT * FROM @notes WHERE reason IS NOT NULL),
    held AS (
        SELECT node, SUM(row_count) AS row_count
        FROM (SELECT DISTINCT * FROM @mentions WHERE node IN (SELECT node FROM aside))
        GROUP BY node),
    company AS (
        SELECT node, COUNT(DISTINCT other) AS seen_with
        FROM (SELECT a AS node, b AS other FROM @pairs UNION ALL SELECT b, a FROM @pairs)
        WHERE node IN (SELECT node FROM aside) GROUP BY node)
    SELECT node, type, reason, row_count, COALESCE(seen_with, 0)
    FROM aside JOIN held USING (node) LEFT JOIN company USING (node)
    ORDER BY bpp_user_id IS NOT NULL, row_count DESC, type, node LIMIT @size OFFSET @skip"""
_SOME_PROFILES = """
    bpp_user_id IN (SELECT u.bpp_user_id FROM @users AS u
                    ORDER BY u.is_anonymous, u.bpp_user_id LIMIT 200)"""
_TYPICAL = """
    SELECT bpp_user_id FROM @identifiers GROUP BY bpp_user_id
    ORDER BY ABS(COUNT(*) - 4), bpp_user_id LIMIT 1"""


class ProfileReader:
    """Raises BadInput until a reconciliation has published."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._lookup = Lookup(warehouse)
        self._warehouse = warehouse
        self._ledger, self._kinds = self._lookup.ledger, self._lookup.kinds
        self._links = self._lookup.links
        self._users = warehouse.internal(self._ledger.users_table)
        self._types = {self._kinds.numbers[name]: kind for name, kind in self._kinds.types.items()}

    def profile(self, identifier: Identifier) -> Profile | None:
        """None if the identifier was never seen, or names nobody."""
        profile_id = self._lookup.find(identifier).profile
        return None if profile_id is None else self._profile(profile_id)

    def example(self) -> Profile | None:
        """One with a few identifiers shows more than one with a single one, or with hundreds."""
        some = sql(_SOME_PROFILES, users=self._users)
        rows = self._warehouse.rows(query(_TYPICAL, identifiers=self._lookup.identifiers(some)))
        return self._profile(rows[0][0]) if rows else None

    def chain(self, start: Identifier, end: Identifier) -> tuple[Link, ...] | None:
        """The shortest chain of links between two identifiers; None unless they share a profile."""
        first, last = self._lookup.find(start), self._lookup.find(end)
        if first.profile is None or first.profile != last.profile:
            return None
        members = self._members(first.profile)
        steps: dict[int, list[tuple[int, Link]]] = defaultdict(list)
        for left, right, link in self._links_among(members):
            turned = {"left": link.right, "right": link.left, "columns": link.columns[::-1]}
            steps[left].append((right, link))
            steps[right].append((left, link.model_copy(update=turned)))
        paths: dict[int, tuple[Link, ...]] = {first.node: ()}
        waiting = deque([first.node])
        while waiting:
            node = waiting.popleft()
            for neighbour, link in steps[node]:
                if neighbour not in paths:
                    paths[neighbour] = (*paths[node], link)
                    waiting.append(neighbour)
        return paths.get(last.node)

    def set_aside(self, limit: int = 100, offset: int = 0) -> list[SetAside]:
        """Those that name nobody first, then by the rows that hold them."""
        rows = self._warehouse.rows(
            query(
                _SET_ASIDE,
                notes=self._lookup.notes,
                mentions=self._links.mentions("key", "row_count"),
                pairs=self._links.pairs(),
                size=limit,
                skip=offset,
            )
        )
        values = self._values([node for node, *_ in rows])
        return [
            SetAside(
                type=self._types[number].name,
                value=values[node],
                reason=reason,
                explanation=EXPLANATIONS[reason],
                rows=row_count,
                seen_with=seen_with,
            )
            for node, number, reason, row_count, seen_with in rows
            if node in values
        ]

    def overrules(self) -> list[Overrule]:
        rows = self._warehouse.rows(
            query(
                "SELECT type_name, value, verdict FROM @overrules ORDER BY type_name, value",
                overrules=self._warehouse.internal(OVERRULES),
            )
        )
        return [Overrule(type=name, value=value, verdict=verdict) for name, value, verdict in rows]

    def _profile(self, profile_id: int) -> Profile | None:
        members = self._members(profile_id)
        names = [column.name for column in self._warehouse.columns(self._users) or ()]
        row = self._warehouse.rows(
            query("SELECT * FROM @users WHERE bpp_user_id = @id", users=self._users, id=profile_id)
        )
        if not row:  # merged away a moment ago
            return None
        fields = dict(zip(names, row[0], strict=True))
        return Profile(
            id=str(fields.pop("bpp_user_id")),
            is_anonymous=fields.pop("is_anonymous"),
            fields=fields,
            identifiers=tuple(members.values()),
            links=tuple(link for _, _, link in self._links_among(members)),
        )

    def _values(self, nodes: list[int]) -> dict[int, str]:
        """By node. One that a run has just removed has none."""
        if not nodes:
            return {}
        spelled = self._lookup.spellings.of_nodes(self._links, nodes)
        return {node: value for node, _, value in self._warehouse.rows(spelled)}

    def _members(self, profile_id: int) -> dict[int, ProfileIdentifier]:
        theirs = self._lookup.identifiers(sql("bpp_user_id = @id", id=profile_id))
        rows = [(node, number, why) for node, number, _, why in self._warehouse.rows(theirs)]
        values = self._values([node for node, *_ in rows])
        found = [(node, self._types[number], why) for node, number, why in rows if node in values]
        found.sort(key=lambda row: (self._kinds.ranks[row[1].name], values[row[0]]))
        return {
            node: ProfileIdentifier(
                type=kind.name, role=kind.role, value=values[node], set_aside=reason
            )
            for node, kind, reason in found
        }

    def _links_among(self, members: dict[int, ProfileIdentifier]) -> list[tuple[int, int, Link]]:
        rows = self._warehouse.rows(
            query(
                """SELECT a, b, source, a_place, b_place,
                          SUM(row_count), MIN(first_seen) AS earliest, MAX(last_seen)
                   FROM @pairs WHERE a IN (@nodes) AND b IN (@nodes)
                   GROUP BY a, b, source, a_place, b_place
                   ORDER BY earliest, source, a_place, b_place, a, b""",
                pairs=self._links.pairs(
                    "source", "row_count", "first_seen", "last_seen", of_each=["place"]
                ),
                nodes=list(members) or [exp.null()],
            )
        )
        tables = {stored.number: stored.table for stored in self._ledger.tables.values()}
        links = []
        for a, b, source, a_place, b_place, row_count, first_seen, last_seen in rows:
            names = [field.name for field, _ in self._kinds.slots(tables[source])]
            link = Link(
                left=Identifier(type=members[a].type, value=members[a].value),
                right=Identifier(type=members[b].type, value=members[b].value),
                table=tables[source].name,
                columns=(names[a_place], names[b_place]),
                rows=row_count,
                first_seen=_moment(first_seen),
                last_seen=_moment(last_seen),
            )
            links.append((a, b, link))
        return links


def _moment(micros: int | None) -> datetime | None:
    try:
        return None if micros is None else _EPOCH + timedelta(microseconds=micros)
    except OverflowError:  # a year that Python cannot hold
        return None

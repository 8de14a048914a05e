"""Key columns gathered into groups that number one thing, the strongest link first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.reasoning.keys import Keys
from onefold_analyzer.reasoning.links import Link

_CLEAR_LEAD = 2  # bits by which the best reading of a column must beat the next


@dataclass(eq=False)
class Group:
    members: list[FieldFacts]
    homes: list[FieldFacts] = field(default_factory=list)  # members that are their table's own key


class Groups:
    def __init__(self, facts: Facts, keys: Keys, links: list[Link]) -> None:
        self.of = {
            column: Group([column], [column] if column in keys.own else [])
            for column in keys.referents
        }
        self.link_of: dict[FieldFacts, Link] = {}  # why a column is in its group
        self._facts, self._keys = facts, keys
        self._rivals = defaultdict(list)
        for link in links:
            if link.parent in keys.own:
                self._rivals[link.child].append(link)
        for link in sorted(links, key=self._order):
            if self._may_join(link):
                self._join(link)

    def __iter__(self) -> Iterator[Group]:
        return iter(dict.fromkeys(self.of.values()))

    def _order(self, link: Link) -> tuple[bool, float, int, int]:
        homeless = link.parent not in self._keys.own
        return homeless, -link.case.weight, link.child.number, link.parent.number

    def _may_join(self, link: Link) -> bool:
        ours, theirs = self.of[link.child], self.of[link.parent]
        if ours is theirs:
            self.link_of.setdefault(link.child, link)
            return False
        # A column points to one table. Only two tables' own keys can show them to be one.
        if ours.homes and theirs.homes and not {link.child, link.parent} <= self._keys.own:
            return False
        # A column of mixed ids overlaps several tables' keys, and must not make them one.
        second_hand = not {link.child, link.parent} & self._keys.own
        homes = ours.homes + theirs.homes
        direct = link.by_name and (link.by_values or self._unseen(link, homes))
        if second_hand and homes and not direct:
            return False
        return link.by_values or not any(
            self.of[rival.parent] not in (ours, theirs)
            and rival.case.weight > link.case.weight - _CLEAR_LEAD
            for rival in self._rivals[link.child]
            if rival.by_name or not _is_the_profile_of(rival.parent.table, link.parent.table)
        )

    def _unseen(self, link: Link, homes: list[FieldFacts]) -> bool:
        """Whether the table's own key has had no say: its refusal stands for the whole group."""
        outside = link.parent if self.of[link.child].homes else link.child
        return not any(self._facts.overlap(outside, home).found for home in homes)

    def _join(self, link: Link) -> None:
        self.link_of.setdefault(link.child, link)
        kept, absorbed = self.of[link.parent], self.of[link.child]
        kept.members += absorbed.members
        kept.homes += absorbed.homes
        self.of.update(dict.fromkeys(absorbed.members, kept))


def _is_the_profile_of(table: TableFacts, people: TableFacts) -> bool:
    """`user_profiles` counts its rows as far as `users` does, but others refer to the users."""
    return (
        people.name.noun == "person"
        and table.topics - people.topics == {"profile"}
        and people.topics < table.topics
    )

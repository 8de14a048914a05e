"""Date shards such as `events_20260101` are one table, in every kind of source."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

# Google Analytics exports a day up to three times. The most complete export comes first.
_EXPORTS = (None, "fresh", "intraday")
_SHARD = re.compile(
    r"(?P<table>.+?)(?:_(?P<export>fresh|intraday))?[_-]"
    r"(?P<day>(?:19|2[01])\d\d(?P<dash>-?)\d\d(?P=dash)\d\d)",
    re.ASCII | re.DOTALL,
)


class Shard(NamedTuple):
    table: str
    day: date
    rank: int  # of a day's shards, those of the lowest rank are read


def as_shard(name: str) -> Shard | None:
    if not (match := _SHARD.fullmatch(name)):
        return None
    try:
        return Shard(
            match["table"], date.fromisoformat(match["day"]), _EXPORTS.index(match["export"])
        )
    except ValueError:
        return None


def superseded(names: Iterable[str]) -> set[str]:
    """The shards whose day a more complete export also holds."""
    shards = {name: shard for name in names if (shard := as_shard(name))}
    best: dict[tuple[str, date], int] = {}
    for table, day, rank in shards.values():
        best[table, day] = min(rank, best.get((table, day), rank))
    return {name for name, (table, day, rank) in shards.items() if rank > best[table, day]}


def fold_shards(names: Iterable[str]) -> dict[str, list[str]]:
    """Each table with the names that it is made of: itself, or its shards, oldest first.

    Shards never join a table that exists under their own prefix, which would count its rows
    twice: `crm_20260101` beside `crm` keeps its name, and several such are `crm_shards`.
    """
    present = set(names)
    tables: dict[str, list[str]] = {}
    series: dict[str, list[tuple[date, str]]] = defaultdict(list)
    for name in present - superseded(present):
        if shard := as_shard(name):
            series[shard.table].append((shard.day, name))
        else:
            tables[name] = [name]
    for table, shards in sorted(series.items()):
        members = [name for _, name in sorted(shards)]
        while table in tables:
            table = members[0] if len(members) == 1 and table != members[0] else f"{table}_shards"
        tables[table] = members
    return dict(sorted(tables.items()))

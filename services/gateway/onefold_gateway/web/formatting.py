"""Template filters: figures and names as a person reads them."""

from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import blake2b

from onefold_common import words


def number(value: int | None) -> str:
    return "–" if value is None else f"{value:,}"


def brief(value: int) -> str:
    """At most five characters, for a narrow place."""
    for unit, letter in ((10**9, "B"), (10**6, "M"), (10**3, "K")):
        if value >= max(unit * 0.9995, 10_000):
            return f"{value / unit:.3g}{letter}"
    return number(value)


def counted(value: int, singular: str, plural: str = "") -> str:
    return f"{value:,} {singular if value == 1 else plural or singular + 's'}"


def listed(names: Iterable[str]) -> str:
    return words.listed(list(names), at_most=9)


def share(part: int, whole: int) -> str:
    """Never rounds up to all, or down to none."""
    if not whole:
        return "–"
    if part in (0, whole):
        return f"{part / whole:.0%}"
    percent = round(100 * part / whole)
    return "<1%" if percent == 0 else ">99%" if percent == 100 else f"{percent}%"


def size(count: int | None) -> str:
    if count is None:
        return "Unknown"
    units = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
    power = min(max(count.bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{count / 1024**power:,.{1 if power else 0}f} {units[power]}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def shown(value: object) -> str:
    """A value from the warehouse."""
    match value:
        case bool():
            return "Yes" if value else "No"
        case list() | tuple():
            return ", ".join(map(shown, value))
        case datetime():
            return f"{iso(value)[:16].replace('T', ' ')} UTC"
        case _:
            return "" if value is None else str(value)


def iso(moment: datetime) -> str:
    """A time with no zone comes from the warehouse, and is in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")


def anchor(*names: object) -> str:
    """An element id for names that may hold any character."""
    return "n" + blake2b(repr([str(name) for name in names]).encode(), digest_size=8).hexdigest()


FILTERS = {
    each.__name__: each
    for each in (number, brief, counted, listed, share, size, duration, shown, iso, anchor)
}

"""When the nightly update is due."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from onefold_common.contracts.resolution import NightlyTime


def next_night(nightly: NightlyTime, after: datetime) -> datetime:
    """Once each local day, also when the clocks skip that time or show it twice."""
    zone = ZoneInfo(nightly.time_zone)
    today = after.astimezone(zone).date()
    nights = (datetime.combine(today + timedelta(days), nightly.at, zone) for days in range(3))
    return next(due for night in nights if (due := night.astimezone(UTC)) > after)

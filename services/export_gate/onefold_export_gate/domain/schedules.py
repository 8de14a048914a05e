"""When an export next runs by itself."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from onefold_common.contracts.exports import Export, Schedule
from onefold_common.messaging.effects import CancelTimer, Effect, Refused, SetTimer
from onefold_export_gate.messages import ScheduleCameDue

_JUST_MISSED = timedelta(minutes=5)
_PERIODS = {"hourly": timedelta(hours=1), "daily": timedelta(days=1), "weekly": timedelta(weeks=1)}


def first(
    schedule: Schedule | None, saved_at: datetime, last_run: datetime | None = None
) -> datetime | None:
    """A single run in the past is due at once. Of a series, past runs only set the rhythm.

    No time up to `last_run`, which an earlier schedule started, comes round again.
    """
    if schedule is None:
        return None
    if schedule.repeat != "never":
        since = saved_at - _JUST_MISSED
        return next_after(schedule, max(since, last_run or since))
    if last_run and schedule.first_run <= last_run:
        cause = "This export has already run on schedule at or after that time."
        raise Refused("invalid", cause, "Choose a later time, or run it now.")
    return schedule.first_run


def next_after(schedule: Schedule, moment: datetime) -> datetime | None:
    """The first scheduled time later than `moment`."""
    if schedule.first_run > moment:
        return schedule.first_run
    if schedule.repeat == "never":
        return None
    period = _PERIODS[schedule.repeat]
    # Sums in a zone keep the time of day through a clock change; hours are counted in UTC.
    zone = UTC if schedule.repeat == "hourly" else ZoneInfo(schedule.time_zone)
    start = schedule.first_run.astimezone(zone)
    periods = (moment.astimezone(UTC) - schedule.first_run) // period
    while (following := (start + periods * period).astimezone(UTC)) <= moment:
        periods += 1
    return following


def timer(export: Export) -> Effect:
    """What makes the export's timer agree with its `next_run`."""
    if export.next_run is None:
        return no_timer(export)
    note = ScheduleCameDue(export_id=export.id, at=export.next_run)
    return SetTimer(no_timer(export).name, export.next_run, note)


def no_timer(export: Export) -> CancelTimer:
    return CancelTimer(f"schedule:{export.id}")

"""The slots of a cron expression in a time zone."""

import functools
import zoneinfo
from collections.abc import Iterator
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from airside_protocol.problems import Problem

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_EXAMPLE = "minute, hour, day of month, month and day of week, as in '0 9 * * MON-FRI'"


@functools.cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime"}}


def zone_name(name: str) -> str:
    if found := _zones().get(name.strip().lower()):
        return found
    raise Problem("invalid_timezone", f"'{name}' is not a time zone; use a name such as Europe/Berlin or UTC.")


def slots(cron: str, timezone: str, after: datetime) -> Iterator[datetime]:
    """In UTC. An `after` with no offset is a time in that zone."""
    expression, zone = _SHORTHANDS.get(cron.lower(), cron), zoneinfo.ZoneInfo(timezone)
    if len(expression.split()) != 5:
        raise Problem("invalid_cron", f"A cron expression has five fields: {_EXAMPLE}.")
    after = after.replace(tzinfo=after.tzinfo or zone).astimezone(UTC)
    try:
        times = CronSim(expression, after.astimezone(zone))
    except CronSimError as error:
        raise Problem("invalid_cron", f"{error} in '{cron}'. The fields are {_EXAMPLE}.") from None
    # In the hour that repeats when clocks go back, cronsim offers the first, which has passed.
    return (slot for time in times if (slot := time.astimezone(UTC)) > after)

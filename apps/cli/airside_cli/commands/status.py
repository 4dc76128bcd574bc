"""Show whether Airside is running on this machine."""

from airside_cli import output
from airside_cli.options import Json
from airside_cli.stack import health


def command(*, json: Json = False) -> int:
    """Show whether Airside is running on this machine, and its processes. Exits with 1 when it is not."""
    status = health.status()
    lines = [f"Airside is running at {status['url']}" if status["running"] else "Airside is not running: `airside up`."]
    lines += [f"  {process['name']:12}{process['pid']}" for process in status["processes"]]
    output.result(status, json, "\n".join([*lines, f"Home: {status['home']}", *status["warnings"]]))
    return 0 if status["running"] else 1

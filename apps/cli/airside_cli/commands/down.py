"""Stop Airside on this machine."""

from airside_cli import output
from airside_cli.options import Json
from airside_cli.stack.children import end_recorded


def command(*, json: Json = False) -> None:
    """Stop Airside on this machine. Agents at work are stopped, and what they have done is saved."""
    stopped = end_recorded()
    output.result({"stopped": stopped}, json, "Airside has stopped." if stopped else "Airside was not running.")

"""Show cost, tokens, success rate and duration by agent, project or day."""

import sys
from typing import Any, Literal

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.options import Flag, Json
from airside_protocol.problems import Problem


def _cost(row: Any) -> str:
    known = output.dollars(row["known_cost_ticks"])
    return known if row["cost_ticks"] is not None else f"{known} + unknown" if row["known_cost_ticks"] else "unknown"


_COLUMNS: output.Columns = (
    ("cost", _cost),
    ("input", lambda row: f"{row['input_tokens']:,}"),
    ("output", lambda row: f"{row['output_tokens']:,}"),
    ("cache", lambda row: f"{row['cache_read_tokens'] + row['cache_write_tokens']:,}"),
    ("tasks", lambda row: row["completed"] + row["failed"] + row["cancelled"]),
    ("success", lambda row: None if row["success_rate"] is None else f"{row['success_rate']:.0%}"),
    ("mean time", lambda row: None if row["mean_seconds"] is None else f"{row['mean_seconds']:.0f} s"),
)


def command(
    *,
    by: Literal["agent", "project", "day"] = "agent",
    since: str | None = None,
    until: str | None = None,
    agent: str | None = None,
    project: str | None = None,
    csv: Flag = False,
    json: Json = False,
) -> None:
    """Show what agents have used.

    Args:
        since: The first day, as YYYY-MM-DD in UTC. By default, 30 days are shown.
        until: The last day. Today by default.
        csv: Print CSV, for a spreadsheet.
    """
    if csv and json:
        raise Problem("invalid", "Choose --csv or --json, not both.")
    client, query = signin.connect(), given(by=by, since=since, until=until, agent=agent, project=project)
    if csv:
        table = client.send("GET", "usage", format="csv", **query).data
        sys.stdout.buffer.write(output.plain(table.decode("utf-8-sig")).encode() if sys.stdout.isatty() else table)
        return
    report = client.get("usage", **query)
    if json:
        output.as_json(report)
        return
    rows = report["rows"] and [*report["rows"], report["total"] | {"name": "Total"}]
    columns: output.Columns = ((by, lambda row: row["name"] or "No project"), *_COLUMNS)
    output.table(rows, False, columns, f"Nothing was used from {report['since']} to {report['until']}.")

"""List the agent CLIs on each machine, and the kinds that Airside can drive."""

from operator import itemgetter

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Json

command = App(name="runtime", help=__doc__)


@command.command(name="list")
def list_runtimes(*, json: Json = False) -> None:
    """List the agent CLIs that each machine has."""
    runtimes = signin.connect().all("runtimes")
    columns = ("kind", "machine", "online", "version", "state", "models")
    output.table(runtimes, json, columns, "No machine has connected yet; run `airside machine add NAME`.")
    for runtime in () if json else runtimes:
        if runtime["detail"]:
            output.note(f"{runtime['kind']} on {runtime['machine']}: {runtime['detail']}")


@command.command
def kinds(*, json: Json = False) -> int:
    """List the kinds of agent CLI that this machine knows, with those from its runtimes.toml."""
    from airside_chassis.home import home
    from airside_daemon.descriptors.catalog import load_catalog

    descriptors, problems = load_catalog(home())
    fields = {"kind", "name", "family", "executable", "install", "tested"}
    rows = [each.model_dump(include=fields) | {"supports": each.features} for each in descriptors.values()]
    rows.sort(key=lambda row: (not row["tested"], row["kind"]))
    columns: output.Columns = (
        "kind",
        "name",
        "family",
        "executable",
        "supports",
        ("run for real", itemgetter("tested")),
    )
    output.table(rows, json, columns, "")
    for problem in problems:
        output.note(problem)
    return 1 if problems else 0

"""Run agents on this machine."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from airside_cli import output
from airside_cli.arguments import given
from airside_cli.options import Json

if TYPE_CHECKING:
    from airside_daemon.settings import Settings

command = App(name="daemon", help=__doc__)

Url = Annotated[str | None, Parameter(help="The server's address, as in a browser.")]
Token = Annotated[str | None, Parameter(help="A machine's token from `airside machine add`, or an enrolment token.")]
Slots = Annotated[int | None, Parameter(help="How many tasks run here at once (4 at first).")]
Labels = Annotated[list[str] | None, Parameter(negative="--no-labels", help="A label that agents can ask for.")]
Sandbox = Annotated[bool | None, Parameter(help="Turn the sandbox off only where the machine is itself one.")]


def _settings(**flags: Any) -> tuple["Settings", dict[str, Any]]:
    """The settings, and those of them that came from flags."""
    from airside_chassis.logs import configure_logs
    from airside_daemon.settings import load_settings

    settings = load_settings(given(**flags))
    configure_logs(settings.log_level)
    return settings, given(**flags)


@command.command
def run(
    *,
    url: Url = None,
    token: Token = None,
    slots: Slots = None,
    label: Labels = None,
    sandbox: Sandbox = None,
    json: Json = False,
) -> None:
    """Take tasks until stopped. The flags are remembered, so later runs need none."""
    import uvloop

    from airside_daemon.daemon import serve

    uvloop.run(serve(*_settings(url=url, token=token, slots=slots, labels=label, sandbox=sandbox)))


@command.command
def enrol(*, url: Url = None, token: Token = None, json: Json = False) -> None:
    """Trade an enrolment token for this machine's own, and keep only that."""
    import asyncio

    from airside_daemon.server import sign_in

    machine = asyncio.run(sign_in(*_settings(url=url, token=token)))
    sentence = f"Enrolled as {machine.name}. Start it with `airside daemon run`."
    output.result({"id": machine.id, "name": machine.name}, json, sentence)


@command.command
def install(
    *,
    url: Url = None,
    token: Token = None,
    slots: Slots = None,
    label: Labels = None,
    sandbox: Sandbox = None,
    start: Annotated[bool, Parameter(help="Start the service now, and at every login.")] = True,
    json: Json = False,
) -> None:
    """Run the daemon as a systemd or launchd service of yours."""
    from airside_daemon import installation

    settings, _ = _settings(url=url, token=token, slots=slots, labels=label, sandbox=sandbox)
    service = installation.install(settings, start=start)
    done = "Installed and started" if start else "Wrote"
    output.result({"path": str(service.path)}, json, f"{done} {service.path}. {service.advice}")

"""Send the workspace's events to other systems."""

from typing import Annotated, Any

from cyclopts import App, Parameter

from airside_cli import output, signin
from airside_cli.arguments import given, listed
from airside_cli.named import Named
from airside_cli.options import Json, Limit

command = App(name="webhook", help=__doc__)
webhooks = Named("webhooks", "webhook")

Events = Annotated[list[str] | None, Parameter(help="Only this type, such as task.failed or 'issue.*'.")]


def _show_secret(webhook: Any, json: bool) -> None:
    sentence = f"{webhook['name']} signs with this secret, which is not shown again.\n\n  {webhook['secret']}"
    output.result(webhook, json, sentence)


def show_deliveries(path: str, limit: int | None, json: bool) -> None:
    columns: output.Columns = (
        output.SHORT_ID, "channel", "event", "state",
        ("attempts", lambda delivery: len(delivery["attempts"])),
        ("error", lambda delivery: delivery["attempts"] and delivery["attempts"][-1]["error"]),
    )  # fmt: skip
    output.listing(signin.connect().each(path), limit, json, columns, "Nothing has been sent.")


@command.command
def add(name: str, url: str, /, *, event: Events = None, json: Json = False) -> None:
    """Add a webhook, and print its signing secret."""
    _show_secret(signin.connect().post("webhooks", given(name=name, url=url, events=listed(event))), json)


@command.command(name="list")
def list_webhooks(*, json: Json = False) -> None:
    """List the webhooks."""
    empty = "No webhooks yet; run `airside webhook add NAME URL`."
    output.table(signin.connect().each("webhooks"), json, ("name", "enabled", "events", "url"), empty)


@command.command
def edit(
    name: str,
    /,
    *,
    url: str | None = None,
    event: Events = None,
    enabled: Annotated[bool | None, Parameter(negative="--disabled")] = None,
    json: Json = False,
) -> None:
    """Change a webhook. An empty --event makes it follow everything."""
    webhook = signin.connect().patch(webhooks.path(name), given(url=url, events=listed(event), enabled=enabled))
    output.details(webhook, json, ("name", "enabled", "events", "url"))


@command.command
def rotate(name: str, /, *, json: Json = False) -> None:
    """Replace a webhook's signing secret."""
    _show_secret(signin.connect().post(webhooks.path(name, "secret")), json)


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Delete a webhook and its log."""
    webhooks.delete(name, json, "Removed")


@command.command
def test(name: str, /, *, json: Json = False) -> None:
    """Send a webhook.test event."""
    output.result(
        signin.connect().post(webhooks.path(name, "test")), json, "Queued; `airside webhook log` shows how it went."
    )


@command.command
def log(name: str, /, *, limit: Limit = 50, json: Json = False) -> None:
    """List a webhook's deliveries, newest first."""
    show_deliveries(webhooks.path(name, "deliveries"), limit, json)


@command.command
def retry(name: str, delivery: str, /, *, json: Json = False) -> None:
    """Send a delivery again."""
    output.result(signin.connect().post(webhooks.path(name, "deliveries", delivery, "retry")), json, "Queued.")

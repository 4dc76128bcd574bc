"""Choose which notices reach you by email, web push or Apprise."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import clearable, given
from airside_cli.commands.webhook import show_deliveries
from airside_cli.options import Json, Limit

command = App(name="notify", help=__doc__)

_FIELDS = ("email_address", "email", "browsers", "push", "apprise_service", "apprise")


@command.default
def show(*, json: Json = False) -> None:
    """Show what each channel carries."""
    output.details(signin.connect().get("notifications"), json, _FIELDS)


command.command(show)


def _types(names: str) -> list[str]:
    if names.lower() == "all":
        from typing import get_args

        from airside_protocol.resources.notices import NoticeType

        return list(get_args(NoticeType))
    return [name for name in names.lower().replace(",", " ").split() if name != "none"]


@command.command(name="set")
def choose(
    *,
    email: str | None = None,
    push: str | None = None,
    apprise: str | None = None,
    apprise_url: str | None = None,
    json: Json = False,
) -> None:
    """Give a channel `all`, `none`, or types of notice such as `mentioned,question`.

    Args:
        apprise_url: Where Apprise sends, such as ntfys://ntfy.sh/TOPIC. Empty removes it.
    """
    chosen = {channel: _types(names) for channel, names in given(email=email, push=push, apprise=apprise).items()}
    output.details(signin.connect().patch("notifications", chosen | clearable(apprise_url=apprise_url)), json, _FIELDS)


@command.command
def test(*, json: Json = False) -> None:
    """Send yourself a notice."""
    signin.connect().post("notifications/test")
    sentence = "A test notice is in your inbox, and goes to each channel that is set up; see `airside notify log`."
    output.result({}, json, sentence)


@command.command
def log(*, limit: Limit = 50, json: Json = False) -> None:
    """List what was sent to you, newest first."""
    show_deliveries("notifications/deliveries", limit, json)

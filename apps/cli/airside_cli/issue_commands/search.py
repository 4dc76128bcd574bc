"""Search titles, descriptions and comments."""

from itertools import islice
from typing import Annotated

from cyclopts import Parameter, validators

from airside_cli import output, signin
from airside_cli.output import Json, Text

_COLUMNS: dict[str, output.Column] = {
    "key": lambda result: result["issue"]["key"],
    "status": lambda result: result["issue"]["status"],
    "title": lambda result: result["issue"]["title"],
    "text": "snippet",
}


def command(
    text: Text,
    /,
    *,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    json: Json = False,
) -> None:
    """Search titles, descriptions and comments. Matches in titles come first, and then the newest.

    Args:
        limit: Show at most this many.
    """
    output.table(islice(signin.connect().each("search", q=text), limit), json, _COLUMNS, "Nothing matches.")

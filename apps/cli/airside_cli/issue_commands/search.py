"""Search titles, descriptions and comments."""

from airside_cli import output, signin
from airside_cli.options import Json, Limit, Text

_COLUMNS: output.Columns = (
    ("key", lambda result: result["issue"]["key"]),
    ("status", lambda result: result["issue"]["status"]),
    ("title", lambda result: result["issue"]["title"]),
    ("text", lambda result: result["snippet"]),
)


def command(text: Text, /, *, limit: Limit = None, json: Json = False) -> None:
    """Search titles, descriptions and comments. Matches in titles come first, and then the newest."""
    output.listing(signin.connect().each("search", q=text), limit, json, _COLUMNS, "Nothing matches.")

"""The `list` and `delete` commands of things that are known by a name, such as labels."""

from collections.abc import Iterable
from typing import Any

from cyclopts import App

from airside_cli import output, signin
from airside_cli.output import Json
from airside_client.client import Collection


class Named:
    def __init__(self, path: str, noun: str) -> None:
        self.path, self.noun = path, noun

    def connect(self) -> Collection[Any, Any, Any]:
        return Collection(signin.connect(), self.path)

    def create(self, fields: Any, json: bool) -> None:
        created = self.connect().create(fields)
        output.result(created, json, f"Created the {self.noun} {created['name']}.")

    def edit(self, name: str, fields: Any, json: bool) -> None:
        changed = self.connect().edit(name, fields)
        output.result(changed, json, f"Changed the {self.noun} {changed['name']}.")

    def add_list_and_delete(self, app: App, columns: Iterable[str], after_deleting: str) -> None:
        @app.command(name="list", help=f"List the {self.path}.")
        def list_all(*, json: Json = False) -> None:
            output.table(self.connect().each(), json, columns, f"No {self.path} yet; `create NAME` adds one.")

        @app.command(help=f"Delete a {self.noun}. {after_deleting}")
        def delete(name: str, /, *, json: Json = False) -> None:
            collection = self.connect()
            deleted = collection.get(name)
            collection.delete(name)
            output.result(deleted, json, f"Deleted the {self.noun} {deleted['name']}.")

"""What the commands for things that are known by a name, such as labels, have in common."""

from typing import Any

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Json
from airside_client.transport import segment


class Named:
    def __init__(self, collection: str, noun: str) -> None:
        self.collection, self.noun = collection, noun

    def path(self, name: str, *parts: object) -> str:
        return "/".join([self.collection, *map(segment, (name, *parts))])

    def get(self, name: str) -> Any:
        return signin.connect().get(self.path(name))

    def create(self, fields: Any, json: bool) -> None:
        self._report("Created", signin.connect().post(self.collection, fields), json)

    def edit(self, name: str, fields: Any, json: bool, verb: str = "Changed") -> None:
        self._report(verb, signin.connect().patch(self.path(name), fields), json)

    def delete(self, name: str, json: bool, verb: str = "Deleted") -> None:
        deleted = self.get(name)
        signin.connect().delete(self.path(name))
        self._report(verb, deleted, json)

    def _report(self, verb: str, resource: Any, json: bool) -> None:
        output.result(resource, json, f"{verb} the {self.noun} {resource['name']}.")

    def add_list_and_delete(self, app: App, columns: output.Columns, after_deleting: str) -> None:
        @app.command(name="list", help=f"List the {self.collection}.")
        def list_all(*, json: Json = False) -> None:
            empty = f"No {self.collection} yet; `create NAME` adds one."
            output.table(signin.connect().each(self.collection), json, columns, empty)

        @app.command(help=f"Delete one {self.noun}. {after_deleting}")
        def delete(name: str, /, *, json: Json = False) -> None:
            self.delete(name, json)

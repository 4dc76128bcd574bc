"""Loads a feature's named SQL. Queries take a caller, who supplies the connection, `:workspace_id` and `:actor_id`."""

from pathlib import Path
from typing import Any, Protocol

import aiosql
from aiosql.adapters.asyncpg import AsyncPGAdapter


class Source(Protocol):
    @property
    def connection(self) -> Any: ...


class _Adapter(AsyncPGAdapter):
    """Returns plain lists, and leaves acquiring a connection to the pool."""

    is_aio_driver = False  # so that aiosql hands back our coroutines as they are, instead of wrapping them

    def _values(self, source: Source, name: str, given: dict[str, Any]) -> list[Any]:
        return [given[key] if key in given else getattr(source, key) for key in self.var_sorted[name]]

    def select(self, conn: Source, query_name: str, sql: str, parameters: Any, record_class: Any = None) -> Any:
        return conn.connection.fetch(sql, *self._values(conn, query_name, parameters))

    def select_one(self, conn: Source, query_name: str, sql: str, parameters: Any, record_class: Any = None) -> Any:
        return conn.connection.fetchrow(sql, *self._values(conn, query_name, parameters))

    def select_value(self, conn: Source, query_name: str, sql: str, parameters: Any) -> Any:
        return conn.connection.fetchval(sql, *self._values(conn, query_name, parameters))

    def insert_update_delete(self, conn: Source, query_name: str, sql: str, parameters: Any) -> Any:
        return conn.connection.execute(sql, *self._values(conn, query_name, parameters))


def load(module_file: str) -> Any:
    """The queries in the `.sql` file beside a module.

    A name ending in `^` gives one row, `$` one value, `!` nothing, and otherwise all rows.
    A parameter that is not passed is taken from the caller's attribute of that name.
    """
    adapter: Any = _Adapter
    path = Path(module_file).with_suffix(".sql")
    return aiosql.from_path(path, adapter, mandatory_parameters=False, attribute=None, encoding="utf-8")

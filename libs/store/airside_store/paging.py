"""Pages of resources that PostgreSQL has already written as JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from airside_store.database import Row

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def as_id(reference: str) -> str | None:
    """The reference if it is an id, and None if it can only be a name."""
    return reference if _UUID.fullmatch(reference) else None


def id_range(reference: str) -> dict[str, str | None]:
    """The `low` and `high` ids that start with the reference, so that people can type the first 8 characters."""
    digits = reference.strip().replace("-", "")
    if not re.fullmatch(r"[0-9a-fA-F]{8,32}", digits):
        return {"low": None, "high": None}
    return {"low": digits.ljust(32, "0"), "high": digits.ljust(32, "f")}


@dataclass(frozen=True, slots=True)
class Window:
    """Queries select `resource` and `cursor`, for up to `:limit` rows after `:cursor`, which is text or null."""

    limit: int = 50
    cursor: str | None = None

    @property
    def arguments(self) -> dict[str, object]:
        return {"limit": self.limit + 1, "cursor": self.cursor}

    def page(self, rows: Sequence[Row], *, reverse: bool = False) -> str:
        items = ",".join(row["resource"] for row in rows[: self.limit][:: -1 if reverse else 1])
        cursor = str(rows[self.limit - 1]["cursor"]) if len(rows) > self.limit else None
        return f'{{"items":[{items}],"next_cursor":{orjson.dumps(cursor).decode()}}}'

"""Labels."""

from collections.abc import Sequence

from airside_protocol.problems import NotFound
from airside_protocol.resources.planning import LabelCreate, LabelPatch
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id

sql = queries.load(__file__)


async def find(caller: Caller, reference: str) -> Row:
    label: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if label is None:
        raise NotFound("label_not_found", f"No label is called '{reference}'; add it with `airside label create`.")
    return label


async def ids(caller: Caller, references: Sequence[str]) -> set[str]:
    return {(await find(caller, reference))["id"] for reference in references}


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def create(tx: Transaction, fields: LabelCreate) -> str:
    label_id: str = await sql.create(tx, name=fields["name"].strip(), color=fields.get("color"))
    tx.emit("label.created", label_id)
    return label_id


async def update(tx: Transaction, label: Row, fields: LabelPatch) -> str:
    name, color = fields.get("name", label["name"]), fields.get("color", label["color"])
    await sql.update(tx, id=label["id"], name=name.strip(), color=color)
    tx.emit("label.updated", label["id"])
    return str((await find(tx, label["id"]))["resource"])


async def delete(tx: Transaction, label: Row) -> None:
    await sql.delete(tx, id=label["id"])
    tx.emit("label.deleted", label["id"], name=label["name"])

"""Projects, which group issues and give their agents notes and repositories."""

from airside_protocol.problems import NotFound
from airside_protocol.resources.planning import ProjectCreate, ProjectPatch
from airside_store import actors, queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.repos import catalog

sql = queries.load(__file__)


async def find(caller: Caller, reference: str) -> Row:
    project: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if project is None:
        detail = f"No project is called '{reference}'; add it with `airside project create`."
        raise NotFound("project_not_found", detail)
    return project


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def create(tx: Transaction, fields: ProjectCreate) -> str:
    project_id: str = await sql.create(tx, name=fields["name"].strip())
    await _write(tx, project_id, fields)
    tx.emit("project.created", project_id)
    return project_id


async def update(tx: Transaction, project: Row, fields: ProjectPatch) -> str:
    await _write(tx, project["id"], fields)
    tx.emit("project.updated", project["id"])
    return str((await find(tx, project["id"]))["resource"])


async def _write(tx: Transaction, project_id: str, fields: ProjectCreate | ProjectPatch) -> None:
    columns: dict[str, object] = {**fields}
    if "name" in fields:
        columns["name"] = fields["name"].strip()
    if "lead" in fields:
        columns["lead_id"] = fields["lead"] and (await actors.find(tx, fields["lead"], ("member",)))["id"]
    if "repos" in fields:
        columns["repo_ids"] = [(await catalog.find(tx, name))["id"] for name in fields["repos"]]
    await sql.update(tx, id=project_id, columns=columns)


async def delete(tx: Transaction, project: Row) -> None:
    """Its issues stay, in no project."""
    await sql.delete(tx, id=project["id"])
    tx.emit("project.deleted", project["id"], name=project["name"])

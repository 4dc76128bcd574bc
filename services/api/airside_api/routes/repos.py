"""Repositories."""

from fastapi import Response

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.repos import Repo, RepoCreate, RepoPatch, RepoPathSet, RepoSuggestion
from airside_store.issues import records as issues
from airside_store.repos import adding, catalog, paths, suggestions

router = make_router("repos")


@router.get("/repos", response_model=Page[Repo])
async def list_repos(caller: Colleague, window: Paging) -> Response:
    return reply(await catalog.page(caller, window))


@router.post("/repos", status_code=201, response_model=Repo)
async def add_repo(caller: Member, body: RepoCreate) -> Response:
    async with caller.write() as tx:
        return reply((await catalog.find(tx, await adding.add(tx, body)))["resource"], 201)


@router.get("/repos/{name}", response_model=Repo)
async def show_repo(caller: Colleague, name: str) -> Response:
    return reply((await catalog.find(caller, name))["resource"])


@router.patch("/repos/{name}", response_model=Repo)
async def edit_repo(caller: Member, name: str, body: RepoPatch) -> Response:
    async with caller.write() as tx:
        repo = await catalog.find(tx, name)
        await catalog.update(tx, repo, body)
        return reply((await catalog.find(tx, repo["id"]))["resource"])


@router.delete("/repos/{name}", status_code=204)
async def remove_repo(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.remove(tx, await catalog.find(tx, name))
    return no_content()


@router.post("/repos/{name}/paths", response_model=Repo)
async def set_repo_path(caller: Member, name: str, body: RepoPathSet) -> Response:
    """Add the repository's clone on one machine, or change its path there."""
    async with caller.write() as tx:
        repo = await catalog.find(tx, name)
        await paths.put(tx, repo, body)
        return reply((await catalog.find(tx, repo["id"]))["resource"])


@router.delete("/repos/{name}/paths/{id}", status_code=204)
async def withdraw_repo_path(caller: Member, name: str, id: str) -> Response:
    async with caller.write() as tx:
        await paths.withdraw(tx, await catalog.find(tx, name), id)
    return no_content()


@router.get("/issues/{key}/repo-suggestions")
async def suggest_repos(caller: Colleague, key: str) -> Page[RepoSuggestion]:
    """The workspace's repositories, the likeliest for this issue first."""
    ranked = await suggestions.rank(caller, (await issues.find(caller, key))["id"])
    return {"items": [{"repo": each.name, "confidence": each.confidence} for each in ranked], "next_cursor": None}

"""Comments."""

from fastapi import Response

from airside_api.callers import Colleague
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.comments import Comment, CommentCreate, CommentPatch
from airside_store.comments import editing, posting
from airside_store.issues import records as issues

router = make_router("comments")


@router.get("/issues/{key}/comments", response_model=Page[Comment])
async def list_comments(caller: Colleague, key: str, window: Paging) -> Response:
    return reply(await posting.page(caller, (await issues.find(caller, key))["id"], window))


@router.post("/issues/{key}/comments", status_code=201, response_model=Comment)
async def post_comment(caller: Colleague, key: str, body: CommentCreate) -> Response:
    return reply(await posting.post_and_show(caller, key, body), 201)


@router.get("/comments/{id}", response_model=Comment)
async def show_comment(caller: Colleague, id: str) -> Response:
    return reply(await posting.show(caller, (await editing.find(caller, id))["id"]))


@router.patch("/comments/{id}", response_model=Comment)
async def edit_comment(caller: Colleague, id: str, body: CommentPatch) -> Response:
    async with caller.write() as tx:
        return reply(await editing.update(tx, id, body["body"]))


@router.delete("/comments/{id}", status_code=204)
async def delete_comment(caller: Colleague, id: str) -> Response:
    async with caller.write() as tx:
        await editing.delete(tx, id)
    return no_content()


@router.put("/comments/{id}/reactions/{emoji}", response_model=Comment)
async def add_reaction(caller: Colleague, id: str, emoji: str) -> Response:
    async with caller.write() as tx:
        return reply(await editing.react(tx, id, emoji, add=True))


@router.delete("/comments/{id}/reactions/{emoji}", response_model=Comment)
async def remove_reaction(caller: Colleague, id: str, emoji: str) -> Response:
    async with caller.write() as tx:
        return reply(await editing.react(tx, id, emoji, add=False))

"""Keeping a session's pull request in step with its branch. The daemon pushes, outside the agent's sandbox."""

from airside_chassis import landings
from airside_connectors.forge import Forge, ForgeSettings
from airside_connectors.interface import Refused, Unavailable
from airside_connectors.link import StoredLink
from airside_protocol.landings import Landing, MarkMerged, Publish
from airside_store.connectors import pull_requests, quoting, threads
from airside_store.connectors.triggers import one_line
from airside_store.database import Row
from airside_store.issues import records


async def publish_next(link: StoredLink) -> float | None:
    if not isinstance(link.adapter, Forge) or not (work := await pull_requests.next_work(link.db, link.id)):
        return None
    if not work["is_due"]:
        return link.db.clocks.sweep / 2
    try:
        if work["live"] or not await _step(link, link.adapter, work):
            await pull_requests.finish(link.db, work)
    except Unavailable as error:
        seconds = error.seconds or link.backoff(work["attempts"])
        await pull_requests.postpone(link.db, work, one_line(str(error), 500), seconds)
    except Refused as refusal:
        text, why = "The work could not be published as a pull request.", quoting.quote(one_line(str(refusal), 1000))
        async with link.system.write() as tx:
            await pull_requests.note(tx, work["issue_id"], f"{text}\n\n{why}", alert="Work was not published")
            await threads.reply_about(tx, work["issue_id"], "notice", f"{text} The Airside issue says why.")
            await pull_requests.finish(tx, work)
    return 0


async def _step(link: StoredLink, forge: Forge[ForgeSettings], work: Row) -> bool:
    """True if things have changed, and must be looked at again."""
    branch = {"session_id": work["session_id"], "repo_id": work["repo_id"]}
    if work["state"] == "open" and (state := (await forge.pull(work["number"])).state) != "open":
        async with link.system.write() as tx:
            await records.lock_by_id(tx, work["issue_id"])
            await pull_requests.end(tx, work["thread_id"], merged=state == "merged")
        return True
    if work["state"] == "merged" and not work["settled"]:
        if work["on_same_branch"]:
            _require_reached(await landings.ask(link.service, MarkMerged(**branch)))
        async with link.system.write() as tx:
            await pull_requests.settle(tx, work, stranded=work["on_same_branch"] and work["head"] != work["pull_head"])
        return True
    by_member = work["member_id"] is not None
    is_new = work["head"] != work["pull_head"] or (by_member and work["state"] == "closed")
    is_ready = by_member or (work["outcome"] == "completed" and not work["is_closed"])
    if not (work["wanted"] and work["unmerged"] and is_new and is_ready):
        return False
    url, credential = await forge.remote()
    call = Publish(**branch, url=url, credential=credential)
    landing = _require_reached(await landings.ask(link.service, call, member_id=work["member_id"]))
    if landing.outcome != "landed" or not landing.branch:
        raise Refused(landing.message)
    body = "\n\n".join(filter(None, (work["response"], f"Airside issue {work['key']}", work["origin"])))
    pull = await forge.find_pull(landing.branch) or await forge.open_pull(
        landing.branch, landing.target, one_line(work["title"], 200), body[-60_000:]
    )
    async with link.system.write() as tx:
        await pull_requests.published(tx, work, f"{forge.pull_sign}{pull.number}", pull.number, pull.url)
    return False


def _require_reached(landing: Landing) -> Landing:
    if landing.outcome == "unreachable":
        raise Unavailable(landing.message)
    return landing

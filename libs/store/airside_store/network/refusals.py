"""The hosts that a session's tasks were refused, and those that members have allowed it."""

import contextlib

import orjson

from airside_protocol import hosts
from airside_protocol.problems import Conflict, Forbidden, NotFound, Problem
from airside_protocol.resources.sessions import SessionNetwork
from airside_store import queries
from airside_store.agents import access
from airside_store.database import Caller, Row, Transaction
from airside_store.network import allow_lists
from airside_store.sessions import prompts
from airside_store.tasks import queue

sql = queries.load(__file__)

_MOST_REFUSED = 100


def _announce(tx: Transaction, change: str, session_id: str, place: Row, host: str) -> None:
    tx.emit(f"session.host.{change}", session_id, issue_id=place["issue_id"], private_to=place["private_to"], host=host)


async def record(tx: Transaction, task: Row, reported: str) -> None:
    """Keep a host that a locked task was refused. An agent chose the name, so only a plain one is kept."""
    with contextlib.suppress(Problem):
        host = hosts.clean(reported)
        if "*" not in host and await sql.record(tx, session_id=task["session_id"], host=host, most=_MOST_REFUSED):
            _announce(tx, "refused", task["session_id"], task, host)


def _objection(caller: Caller, facts: Row, state: Row) -> str | None:
    """Say why the caller may not change a session's allow-list, if she may not."""
    if caller.type != "member":
        return "Only a member can change an allow-list."
    for repo in allow_lists.restricting(facts):
        if not caller.is_admin and repo["owner_id"] != caller.actor_id:
            return f"{repo['name']} asks for the allow-list, so only its owner or an admin can change it."
    if not facts["outside_text"] or caller.actor_id == state["machine_owner_id"]:
        return None
    if state["is_private"]:
        return f"This session runs on a private machine, so only {state['machine_owner']} can change its allow-list."
    if not caller.is_admin and caller.actor_id != state["sponsor_id"]:
        return "Only the member for whom the agent works, the machine's owner or an admin can change this allow-list."
    return None


async def show(caller: Caller, session_id: str) -> str:
    facts, state = await allow_lists.facts_of(caller, session_id), await sql.state(caller, session_id=session_id)
    allowed = allow_lists.of_session(facts)
    network: SessionNetwork = {
        "restricted": allowed is not None,
        "outside_text": facts["outside_text"],
        "repos": [repo["name"] for repo in allow_lists.restricting(facts)],
        "enforced": allowed is not None and state["is_sandboxed"],
        "allowed_hosts": allowed or [],
        "refused_hosts": [host for host in state["refused"] if allowed is not None and not hosts.covers(allowed, host)],
        "objection": _objection(caller, facts, state),
    }
    return orjson.dumps(network).decode()


async def _require_right(tx: Transaction, session: Row) -> Row:
    facts, state = await allow_lists.facts_of(tx, session["id"]), await sql.state(tx, session_id=session["id"])
    if allow_lists.of_session(facts) is None:
        raise Conflict("network_open", "This session has no allow-list: the internet is open to it.")
    if objection := _objection(tx, facts, state):
        raise Forbidden("not_owner", objection)
    found: Row = state
    return found


async def allow(tx: Transaction, session: Row, text: str) -> None:
    """Put a host on a locked session's allow-list. An agent that is at work, or was refused it, is told."""
    host, state = hosts.clean(text), await _require_right(tx, session)
    if not await sql.allow(tx, session_id=session["id"], host=host):
        return
    _announce(tx, "allowed", session["id"], session, host)
    was_refused = any(hosts.covers([host], each) for each in state["refused"])
    has_news = state["at_work"] or (was_refused and not state["is_closed"])
    if has_news and not access.refusal(tx, await access.load(tx, session["agent_id"])):
        news = f"You may now reach {host}. If you needed it, try again, and carry on with the task."
        await prompts.add(tx, session, "notice", news)
    elif state["at_work"]:
        queue.order(tx, "prompted", state)


async def disallow(tx: Transaction, session: Row, text: str) -> None:
    """Take a host that a member allowed off a locked session's allow-list."""
    host, state = hosts.clean(text), await _require_right(tx, session)
    if not await sql.disallow(tx, session_id=session["id"], host=host):
        detail = f"Nobody allowed {host} in this session. A repository's hosts change with `airside repo edit`."
        raise NotFound("host_not_found", detail)
    _announce(tx, "disallowed", session["id"], session, host)
    if state["at_work"]:
        queue.order(tx, "prompted", state)

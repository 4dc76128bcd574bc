"""An agent judges a request by the written policy. It can narrow what the fixed rules allow, never widen."""

import re

from airside_protocol.connectors import WAKE, Trigger
from airside_store import queries
from airside_store.agents import access
from airside_store.connectors import quoting
from airside_store.connectors.mandates import SCOPES
from airside_store.connectors.triggers import one_line
from airside_store.database import Row, Transaction
from airside_store.sessions import chats, prompts

sql = queries.load(__file__)

_VERDICT = re.compile(r"\W*(?:accept (answer|change|pull.request)|(decline))\b[\s:*`.]*(.*)", re.IGNORECASE)
_PROMPT = """\
Decide whether the team's policy accepts a request from outside. Do not do the work, and ask nothing.

## Policy

{policy}

## Request

{request}

## Your verdict

Make your last line `decline: REASON` or `accept SCOPE: REASON`, where SCOPE is the narrowest that will do \
of: {scopes}. Whoever asked may read the reason."""


async def start(tx: Transaction, connector: Row, seq: int, trigger: Trigger) -> None:
    """The session is private to the connector, so that it reaches nobody's inbox."""
    await access.require(tx, connector["triage_agent_id"])
    tx = tx.acting_as(connector["id"], "app", tx.member_id, tx.role)
    session = await chats.open_session(tx, connector["triage_agent_id"], "Triage", [], private=True)
    await sql.begin(tx, seq=seq, session_id=session["id"])
    request = f"{quoting.quote(trigger.title)}\n\n{quoting.message(trigger, with_context=True)}"
    scopes = ", ".join(SCOPES[: SCOPES.index(connector["scope"]) + 1])
    text = _PROMPT.format(policy=connector["policy"], request=request, scopes=scopes)
    await prompts.add(tx, session, "chat", text, priority="urgent")


async def finish(tx: Transaction, task_ids: list[str]) -> None:
    """Give the triggers that these ended tasks judged back to the pipeline, each with its agent's last words."""
    for connector_id in await sql.finish(tx, task_ids=task_ids):
        tx.after_commit(WAKE, connector_id[0].encode())


def read(verdict: str, widest: str) -> tuple[str | None, str]:
    """The scope, or None if the request is not accepted, and why."""
    last_line = one_line(verdict.strip().rpartition("\n")[2], 500)
    found = _VERDICT.fullmatch(last_line)
    if found is None:
        return None, f"Triage gave no verdict: {last_line}"
    if found[2]:
        return None, f"Triage declined it: {found[3]}"
    scope = re.sub(r"\W", "_", found[1].lower())
    return next(each for each in SCOPES if each in (scope, widest)), f"Triage accepted it: {found[3]}"

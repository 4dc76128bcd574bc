"""Evaluating stored triggers, in order. The outside service is asked first, so that no transaction waits on it."""

import contextlib

from airside_connectors.interface import Refused, Unavailable
from airside_connectors.link import StoredLink
from airside_protocol.connectors import Trigger
from airside_store.connectors import identities, triggers
from airside_store.connectors.evaluation import BY_PEOPLE, Evaluation, evaluate
from airside_store.database import Row

_BATCH = 50


async def _objection(link: StoredLink, trigger: Trigger) -> str | None:
    try:
        if trigger.sender.id.lower() in map(str.lower, link.connector["allow"]) or await link.adapter.may_ask(trigger):
            return None
        why = "has no write access" if link.connector["traits"]["forge"] else "is a stranger"
    except Refused as refusal:
        why = f"could not be checked ({triggers.one_line(str(refusal), 300)})"
    return f"{trigger.sender.id} {why}, and is neither on the allow-list nor linked to a member."


async def evaluate_some(link: StoredLink) -> float | None:
    rows = await triggers.pending(link.db, link.id, _BATCH)
    if not rows:
        return None
    evaluations, asked_in = [], set()
    members: dict[str, Row | None] = {}
    for row in rows:
        trigger = triggers.opened(link.db, row)
        sender, repo = trigger.sender, None
        objection: str | None = "Its sender was not checked."
        if trigger.addressed:
            asked_in.add(trigger.thread)
        if trigger.kind in BY_PEOPLE and not sender.bot and (row["has_issue"] or trigger.thread in asked_in):
            if sender.id not in members:
                members[sender.id] = await identities.linked(link.db, link.id, sender.id)
            objection = None if members[sender.id] else await _objection(link, trigger)
        if not objection and trigger.addressed and not row["has_issue"] and not link.connector["repo_id"]:
            with contextlib.suppress(Refused, Unavailable):
                repo = await link.adapter.suggest_repo(trigger)
        evaluations.append(Evaluation(row, trigger, members.get(sender.id), objection, repo))
    await evaluate(link.system, link.connector, evaluations, link.service.settings.public_url)
    return 0

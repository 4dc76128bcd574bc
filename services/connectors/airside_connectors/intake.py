"""Evaluating stored triggers, in order. The outside service is asked first, so that no transaction waits on it."""

import contextlib

from airside_connectors.interface import Refused, Unavailable
from airside_connectors.link import StoredLink
from airside_protocol.connectors import Trigger
from airside_store.connectors import evaluation, triggers
from airside_store.connectors.evaluation import Evaluation

_BATCH = 20


async def _objection(link: StoredLink, trigger: Trigger) -> str | None:
    try:
        if await evaluation.listed(link.db, link.connector, trigger) or await link.adapter.may_ask(trigger):
            return None
        why = "has no write access" if link.connector["traits"]["forge"] else "is a stranger"
    except Refused as refusal:
        why = f"could not be checked ({triggers.one_line(str(refusal), 300)})"
    return f"{trigger.sender.id} {why}, and is neither on the allow-list nor linked to a member."


async def evaluate_some(link: StoredLink) -> float | None:
    rows = await triggers.sql.pending(link.db, connector_id=link.id, most=_BATCH)
    if not rows:
        return None
    evaluations, asked_in = [], set()
    for row in rows:
        trigger = triggers.opened(link.db, row)
        if trigger.addressed:
            asked_in.add(trigger.thread)
        by_person = trigger.kind in ("message", "review", "stop") and not trigger.sender.bot
        matters = by_person and (row["has_issue"] or trigger.thread in asked_in)
        objection, repo = await _objection(link, trigger) if matters else "Its sender was not checked.", None
        if not objection and trigger.addressed and not row["has_issue"] and not link.connector["repo_id"]:
            with contextlib.suppress(Refused, Unavailable):
                repo = await link.adapter.suggest_repo(trigger)
        evaluations.append(Evaluation(link.connector, row, trigger, objection, repo, link.service.settings.public_url))
    async with link.system.write() as tx:
        in_triage = set()
        for each in evaluations:
            if each.trigger.thread not in in_triage and await each.run(tx) == "triaging":
                in_triage.add(each.trigger.thread)
    return 0

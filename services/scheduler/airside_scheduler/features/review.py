"""What follows an agent's last task on an issue: the reviewer's turn, or a comparison ready to be judged."""

from airside_chassis.service import Service
from airside_store.database import Row, Transaction
from airside_store.issues import records as issues
from airside_store.review import comparing, proposals, reviewers


async def _follow(tx: Transaction, events: list[Row]) -> None:
    ended = [event for event in events if event["data"].get("final")]
    concerned = await proposals.judged_by_others(tx, [event["issue_id"] for event in ended])
    for event in ended:
        system = tx.as_system(event["workspace_id"])
        if event["issue_id"] in concerned and (issue := await issues.lock_by_id(system, event["issue_id"])):
            await comparing.rival_ended(system, issue)
            if event["type"] == "task.completed":
                await reviewers.call_in(system, issue, event["subject_id"])


async def start(service: Service) -> None:
    await service.consume("review", ["task.completed", "task.failed"], _follow)

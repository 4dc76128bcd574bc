"""Pausing an autopilot that keeps failing."""

from airside_store import queries
from airside_store.database import Row, Transaction

sql = queries.load(__file__)

FAILURES = 3


async def task_failed(tx: Transaction, task: Row) -> None:
    if autopilot_id := await sql.autopilot_of(tx, session_id=task["session_id"]):
        await run_failed(tx, autopilot_id)


async def run_failed(tx: Transaction, autopilot_id: str) -> None:
    if paused := await sql.pause_if_failing(tx, id=autopilot_id, failures=FAILURES):
        system, title = tx.as_system(), f"The autopilot {paused['name']} is paused"
        system.emit("autopilot.updated", autopilot_id, name=paused["name"], fields=["paused"])
        body = f"{paused['pause_reason']} Fix the cause, then resume it."
        system.emit("notice", autopilot_id, to=paused["told"], title=title, body=body)

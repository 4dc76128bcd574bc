"""The server's deadlines, in seconds, and its other bounds. Each is measured by the database's clock."""

from pydantic import BaseModel, PositiveFloat, PositiveInt


class Clocks(BaseModel):
    heartbeat: PositiveFloat = 15
    lease: PositiveFloat = 45
    offer: PositiveFloat = 10
    acknowledgement: PositiveFloat = 10
    runtime_offline: PositiveFloat = 5 * 60
    failover: PositiveFloat = 5 * 60
    give_up: PositiveFloat = 24 * 60 * 60
    handover: PositiveFloat = 60
    """How long a task waits for the one that it replaces to save its work."""
    hosted_silence: PositiveFloat = 30 * 60
    retry_backoff: PositiveFloat = 5
    sweep: PositiveFloat = 2
    """How often deadlines are checked."""
    attempts: PositiveInt = 3
    automatic_wakes: PositiveInt = 8

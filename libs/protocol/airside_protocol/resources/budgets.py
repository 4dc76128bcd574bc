"""Budgets, and the usage that counts against them. A tick is 1e-10 USD, and days are in UTC."""

from typing import Annotated, Literal

from annotated_types import Interval
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Name, Reference, Time
from airside_protocol.resources.tasks import Usage

TICKS_PER_DOLLAR = 10**10

Per = Literal["task", "day", "week", "month"]
Grouping = Literal["day", "agent", "project"]
Amount = Annotated[int, Interval(ge=1, le=2**62)]


class UsageTotal(Usage):
    """`cost_ticks` is null if any of the cost is unknown. It is then at least `known_cost_ticks`."""

    known_cost_ticks: int
    unpriced_tokens: int
    unmetered: int
    """Tasks that completed without reporting any usage."""
    completed: int
    failed: int
    cancelled: int
    success_rate: float | None
    """Of the tasks that completed or failed, from 0 to 1."""
    mean_seconds: float | None
    """Of the tasks that completed."""


class UsageRow(UsageTotal):
    name: str | None
    """The day, the agent or the project. Null for work in no project."""


class UsageReport(TypedDict):
    by: Grouping
    since: str
    until: str
    total: UsageTotal
    rows: list[UsageRow]


class Spent(TypedDict):
    cost_ticks: int
    tokens: int
    estimated: bool
    """Whether some of it is counted at the assumed price."""
    percent: int
    since: str
    renews: str


class BudgetProject(TypedDict):
    id: str
    name: str


class Budget(TypedDict):
    """With no agent and no project, it covers the whole workspace."""

    id: str
    name: str
    per: Per
    agent: Actor | None
    project: BudgetProject | None
    cost_ticks: int | None
    tokens: int | None
    assumed_ticks_per_token: int
    spent: Spent | None
    """In the present period. Null for a budget per task."""
    created_at: Time


class BudgetFields(Input, total=False):
    per: Per
    agent: Reference | None
    project: Reference | None
    cost_ticks: Amount | None
    tokens: Amount | None
    assumed_ticks_per_token: Amount


class BudgetCreate(BudgetFields):
    name: Name


class BudgetPatch(BudgetFields, total=False):
    name: Name

"""Limit the money and tokens that agents spend."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from cyclopts import App, Parameter

from airside_cli import output
from airside_cli.arguments import clearable, given
from airside_cli.named import Named
from airside_cli.options import Json
from airside_protocol.problems import Problem

_COLUMNS: output.Columns = (
    "name",
    "per",
    "agent",
    "project",
    ("money", lambda budget: budget["cost_ticks"] and output.dollars(budget["cost_ticks"])),
    "tokens",
    ("used", lambda budget: (spent := budget["spent"]) and f"{spent['percent']}%{' (estimated)' * spent['estimated']}"),
    ("renews", lambda budget: budget["spent"] and budget["spent"]["renews"]),
)

command = App(name="budget", help=__doc__)
budgets = Named("budgets", "budget")
budgets.add_list_and_delete(command, _COLUMNS, "Tasks that waited for it go ahead.")


def _whole(text: str | None, option: str, scale: int = 1) -> int | None:
    if not text:
        return None
    amount = round(Decimal(text.lstrip("$")) * scale) if re.fullmatch(r"\$?[0-9]{0,15}\.?[0-9]{1,10}", text) else 0
    if not amount:
        raise Problem("invalid", f"{option} takes a number above zero, in digits with no commas.")
    return amount


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What a budget is created with, or changed to.

    Args:
        dollars: The limit in US dollars.
        tokens: The limit in tokens of every kind.
        per: What the limit is for. A month by default.
        agent: Count only this agent's work.
        project: Count only the work on this project's issues.
        assumed_price: The dollars at which a million tokens count when their price is unknown. 15 by default.
    """

    dollars: str | None = None
    tokens: str | None = None
    per: Literal["task", "day", "week", "month"] | None = None
    agent: str | None = None
    project: str | None = None
    assumed_price: str | None = None

    def request(self) -> Any:
        fields = clearable(agent=self.agent, project=self.project)
        if self.dollars is not None:
            fields["cost_ticks"] = _whole(self.dollars, "--dollars", 10**10)
        if self.tokens is not None:
            fields["tokens"] = _whole(self.tokens, "--tokens")
        price = _whole(self.assumed_price, "--assumed-price", 10**4)
        return fields | given(per=self.per, assumed_ticks_per_token=price)


NO_FIELDS = Fields()


@command.command
def create(name: str, /, *, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Create a budget. With no --agent and no --project, it covers the whole workspace."""
    budgets.create(fields.request() | {"name": name}, json)


@command.command
def edit(budget: str, /, *, name: str | None = None, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Change a budget. An empty value clears a field."""
    budgets.edit(budget, fields.request() | given(name=name), json)


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a budget."""
    output.details(budgets.get(name), json, _COLUMNS)

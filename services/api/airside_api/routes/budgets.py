"""Budgets and usage."""

from datetime import date
from typing import Literal

from fastapi import Response

from airside_api.callers import Admin, Colleague
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.budgets import Budget, BudgetCreate, BudgetPatch, Grouping, UsageReport
from airside_store.budgets import catalog, usage

router = make_router("budgets")


@router.get("/usage", response_model=UsageReport, responses={200: {"content": {"text/csv": {}}}})
async def show_usage(
    caller: Colleague,
    by: Grouping = "day",
    since: date | None = None,
    until: date | None = None,
    agent: str | None = None,
    project: str | None = None,
    format: Literal["json", "csv"] = "json",
) -> Response:
    """`since` and `until` are days in UTC, and both count. By default, the last 30 days."""
    report = await usage.report(caller, by, since, until, agent, project)
    if format == "json":
        return reply(report)
    headers = {"Content-Disposition": f"attachment; filename=usage-by-{by}.csv", "X-Content-Type-Options": "nosniff"}
    return Response(usage.as_csv(report), headers=headers, media_type="text/csv")


@router.get("/budgets", response_model=Page[Budget])
async def list_budgets(caller: Colleague, window: Paging) -> Response:
    return reply(await catalog.page(caller, window))


@router.post("/budgets", status_code=201, response_model=Budget)
async def create_budget(caller: Admin, body: BudgetCreate) -> Response:
    async with caller.write() as tx:
        return reply((await catalog.find(tx, await catalog.create(tx, body)))["resource"], 201)


@router.get("/budgets/{name}", response_model=Budget)
async def show_budget(caller: Colleague, name: str) -> Response:
    return reply((await catalog.find(caller, name))["resource"])


@router.patch("/budgets/{name}", response_model=Budget)
async def edit_budget(caller: Admin, name: str, body: BudgetPatch) -> Response:
    async with caller.write() as tx:
        budget = await catalog.find(tx, name)
        await catalog.update(tx, budget, body)
        return reply((await catalog.find(tx, budget["id"]))["resource"])


@router.delete("/budgets/{name}", status_code=204)
async def delete_budget(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.delete(tx, await catalog.find(tx, name))
    return no_content()

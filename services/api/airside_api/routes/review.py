"""Reviewing, comparing and merging agents' work."""

from fastapi import Request, Response

from airside_api.callers import Colleague, Member, service_of
from airside_api.routing import Paging, make_router, reply
from airside_chassis import landings
from airside_protocol.problems import Conflict
from airside_protocol.resources.base import Page
from airside_protocol.resources.review import (
    ChangedFile,
    CheckResult,
    Comparison,
    LeftOutPath,
    MergeCreate,
    MergeResult,
    Proposal,
    Review,
    ReviewCreate,
    Reviewer,
    ReviewerChoice,
    TakeInCreate,
    TakeInResult,
)
from airside_store.issues import records as issues
from airside_store.repos import catalog
from airside_store.review import comparing, feedback, left_out, merges, proposals, reviewers
from airside_store.sessions import records as sessions

router = make_router("review")


@router.get("/issues/{key}/proposals", response_model=Page[Proposal])
async def list_proposals(caller: Colleague, key: str) -> Response:
    """Each agent's work on the issue, the delegate's first."""
    return reply(await proposals.of_issue(caller, (await issues.find(caller, key))["id"]))


@router.post("/issues/{key}/compare", response_model=Page[Proposal])
async def compare_agents(caller: Member, key: str, body: Comparison) -> Response:
    """Give the issue to several agents at once. Its delegate, if it has one, is among them."""
    async with caller.write() as tx:
        issue = await issues.lock(tx, key)
        await comparing.start(tx, issue, body)
        return reply(await proposals.of_issue(tx, issue["id"]))


@router.post("/sessions/{id}/keep", response_model=Page[Proposal])
async def keep_session(caller: Member, id: str) -> Response:
    """End a comparison: this session's agent becomes the delegate, and the others stop."""
    async with caller.write() as tx:
        session = await sessions.lock(tx, await sessions.find(tx, id))
        await comparing.keep(tx, session)
        return reply(await proposals.of_issue(tx, session["issue_id"]))


@router.get("/sessions/{id}/diff", response_model=Page[ChangedFile])
async def list_changed_files(caller: Colleague, id: str, window: Paging, patches: bool = False) -> Response:
    """With `patches`, a page ends early once it holds 1 MiB."""
    return reply(await proposals.diff(caller, (await sessions.find(caller, id))["id"], window, patches))


@router.get("/sessions/{id}/checks", response_model=Page[CheckResult])
async def list_check_results(caller: Colleague, id: str, window: Paging) -> Response:
    """Every round of the attempt that delivered the diff."""
    return reply(await proposals.checks(caller, (await sessions.find(caller, id))["id"], window))


@router.get("/sessions/{id}/left-out", response_model=Page[LeftOutPath])
async def list_left_out(caller: Colleague, id: str, window: Paging) -> Response:
    """What the agent's worktrees hold that is not on its branches, by topmost path. The agent's own files are first."""
    return reply(await left_out.page(caller, (await sessions.find(caller, id))["id"], window))


@router.post("/sessions/{id}/take-in")
async def take_in(request: Request, caller: Member, id: str, body: TakeInCreate) -> TakeInResult:
    """Commit left-out files to the branch. Its checks then count as not run, and its approvals lapse."""
    session = await sessions.find(caller, id)
    repo, former_head, call = await left_out.prepare(caller, session, body)
    landing, parts = await landings.take_in(service_of(request), call, caller.actor_id)
    if not parts:
        raise Conflict(
            "machine_unreachable" if landing.outcome == "unreachable" else "take_in_declined", landing.message
        )
    async with caller.write() as tx:
        await left_out.record(tx, session, call, former_head, parts)
    delivery = parts[0].delivery
    return TakeInResult(repo=repo, branch=delivery.branch, head=delivery.head, message=landing.message)


@router.get("/sessions/{id}/reviews", response_model=Page[Review])
async def list_reviews(caller: Colleague, id: str, window: Paging) -> Response:
    return reply(await feedback.page(caller, (await sessions.find(caller, id))["id"], window))


@router.post("/sessions/{id}/reviews", status_code=201, response_model=Review)
async def submit_review(caller: Colleague, id: str, body: ReviewCreate) -> Response:
    async with caller.write() as tx:
        return reply(await feedback.submit(tx, await sessions.lock(tx, await sessions.find(tx, id)), body), 201)


@router.post("/sessions/{id}/merge")
async def merge_session(request: Request, caller: Member, id: str, body: MergeCreate) -> MergeResult:
    """Merge exactly the commit `head`. A conflict is refused as `merge_conflict`, and goes back to the agent."""
    session = await sessions.find(caller, id)
    branch, call = await merges.prepare(caller, session, body)
    landing = await landings.ask(service_of(request), call, member_id=caller.actor_id)
    if landing.outcome == "unreachable":
        raise Conflict("machine_unreachable", landing.message)
    if landing.outcome == "declined":
        raise Conflict("merge_declined", landing.message)
    if landing.outcome == "conflict":
        async with caller.write() as tx:
            problem = await merges.send_back(tx, session, landing.message)
        next_step = problem.detail if problem else "The agent has been asked to resolve it."
        files = ", ".join(landing.conflicts[:10])
        raise Conflict("merge_conflict", f"{branch['name']} conflicts with {landing.target} in {files}. {next_step}")
    target, commit = landing.target, landing.commit
    async with caller.write() as tx:
        await merges.record(tx, session["id"], call.repo_id, head=call.reviewed, target=target, commit=commit)
    return MergeResult(
        repo=branch["repo"], branch=branch["name"], target=target, commit=commit, message=landing.message
    )


@router.get("/repos/{name}/reviewer", response_model=Reviewer)
async def show_reviewer(caller: Colleague, name: str) -> Response:
    return reply(await reviewers.show(caller, (await catalog.find(caller, name))["id"]))


@router.put("/repos/{name}/reviewer", response_model=Reviewer)
async def choose_reviewer(caller: Member, name: str, body: ReviewerChoice) -> Response:
    """The agent that reads each delegate's branch before a person does."""
    async with caller.write() as tx:
        repo = await catalog.find(tx, name)
        await reviewers.choose(tx, repo, body["agent"])
        return reply(await reviewers.show(tx, repo["id"]))

"""Works out a session's allow-list, and puts it in what a daemon is given."""

from collections.abc import Iterable, Mapping
from typing import Any

from airside_protocol import remotes
from airside_protocol.briefs import AskPrompts, Brief, Claim, Prompts, RepoBrief
from airside_protocol.failures import AttemptFailed
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.network import outside_text

sql = queries.load(__file__)

_OTHER_HOSTS_OF_FORGES = {"github.com": ("api.github.com", "codeload.github.com", "*.githubusercontent.com")}

Repo = Mapping[str, Any] | Row


def _of_repos(repos: Iterable[Repo]) -> set[str]:
    """Return the hosts that these repositories list, with those of their forges."""
    found: set[str] = set()
    for repo in repos:
        forge = (remotes.identify(repo["url"] or repo["remote"] or "") or "").partition("/")[0].strip("[]")
        found.update(repo["allowed_hosts"], [forge] if forge else [], _OTHER_HOSTS_OF_FORGES.get(forge, ()))
    return found


def of_repo(repo: Repo) -> list[str] | None:
    """Return what a repository's setup may reach. None is the open internet."""
    return sorted(_of_repos([repo])) if repo["network"] == "restricted" else None


async def facts_of(caller: Caller, session_id: str) -> Row:
    facts: Row = await sql.facts(caller, session_id=session_id)
    return facts


def restricting(facts: Row) -> list[Repo]:
    """Return those of a session's repositories that ask for an allow-list."""
    return [repo for repo in facts["repos"] if repo["network"] == "restricted"]


def of_session(facts: Row) -> list[str] | None:
    """Return what a session's tasks may reach. None is the open internet."""
    if not (facts["outside_text"] or restricting(facts)):
        return None
    return sorted(_of_repos(facts["repos"]) | set(facts["allowed"]))


def _with_setup_held_to(hosts: list[str], repo: RepoBrief) -> RepoBrief:
    """A setup sees no outside text and serves other tasks too, so it stays open unless it may run an agent's code."""
    is_open = repo.allowed_hosts is None and not repo.start_from and not repo.base_branch
    return repo if is_open else repo.model_copy(update={"allowed_hosts": hosts})


async def add_to_brief(tx: Transaction, task: Row, machine: Row, claim: Claim, brief: Brief) -> Brief:
    """Return the brief with its allow-list, if it needs one. Call it last, so that it knows of all the brief's text."""
    facts = await facts_of(tx, task["session_id"])
    hosts = of_session(facts)
    if hosts is None:
        return brief
    if not claim.keeps_allow_lists:
        message = f"This task needs an allow-list of hosts, which the daemon on {machine['name']} is too old to keep."
        raise AttemptFailed("daemon_outdated", message)
    if facts["outside_text"] and task["issue_id"]:
        await outside_text.mark(tx, task["issue_id"])  # what came from its parent stays when it is moved
    repos = [_with_setup_held_to(hosts, repo) for repo in brief.repos]
    return brief.model_copy(update={"allowed_hosts": hosts, "repos": repos})


async def add_to_prompts(caller: Caller, task: Row, request: AskPrompts, prompts: Prompts) -> Prompts:
    """Return the prompts with the allow-list as it is now. An attempt that should have one, and has not, gets none."""
    hosts = of_session(await facts_of(caller, task["session_id"]))
    if hosts is None or request.restricted:
        return prompts.model_copy(update={"allowed_hosts": hosts})
    return prompts.model_copy(update={"pending": [], "withheld": bool(prompts.pending)})

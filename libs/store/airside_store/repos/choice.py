"""Which repositories an issue is worked on in."""

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.repos import suggestions

sql = queries.load(__file__)


def require_together(repos: list[Row]) -> None:
    """Refuse repositories that no one machine has."""
    homes = [set(repo["homes"]) for repo in repos if len(repos) > 1 and repo["homes"]]
    if homes and not set.intersection(*homes):
        detail = "These repositories are folders on different machines; add clones of all on one, or add one by URL."
        raise Problem("repos_apart", detail)


async def set_repos(tx: Transaction, issue_id: str, repos: list[Row]) -> None:
    require_together(repos)
    await sql.set_repos(tx, issue_id=issue_id, repo_ids=list({repo["id"] for repo in repos}))


async def settle(tx: Transaction, issue_id: str) -> list[str]:
    """Fix the issue's repository if it is plain which. If not, return the names to choose from, likeliest first."""
    choices: list[Row] = await sql.choices(tx, issue_id=issue_id)
    if not choices or choices[0]["tier"] == 1:
        return []
    repo_ids = [choice["id"] for choice in choices]
    if len(choices) > 1:
        ranked = await suggestions.rank(tx, issue_id, repo_ids)
        if (sure := suggestions.sure_of(ranked)) is None:
            return [suggestion.name for suggestion in ranked]
        repo_ids = [sure.id]
    await sql.set_repos(tx, issue_id=issue_id, repo_ids=repo_ids)
    tx.emit("issue.updated", issue_id, issue_id=issue_id, changes={})
    return []

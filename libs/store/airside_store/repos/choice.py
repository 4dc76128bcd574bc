"""Which repositories an issue is worked on in."""

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.repos import suggestions

sql = queries.load(__file__)


def require_together(repos: list[Row]) -> None:
    if len(repos) > 1 and len({repo["home_id"] for repo in repos} - {None}) > 1:
        raise Problem("repos_apart", "These repositories are folders on different machines; add one of them by URL.")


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

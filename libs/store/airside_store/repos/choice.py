"""Which repositories an issue is worked on in."""

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Row, Transaction

sql = queries.load(__file__)


async def set_repos(tx: Transaction, issue_id: str, repos: list[Row]) -> None:
    if len({repo["home_id"] for repo in repos} - {None}) > 1:
        raise Problem("repos_apart", "These repositories are folders on different machines; add one of them by URL.")
    await sql.set_repos(tx, issue_id=issue_id, repo_ids=list({repo["id"] for repo in repos}))


async def settle(tx: Transaction, issue_id: str) -> list[str]:
    """Fix the issue's repository if it is plain which. If not, return the names that a member must choose from."""
    choices: list[Row] = await sql.choices(tx, issue_id=issue_id)
    if not choices or choices[0]["tier"] == 1:
        return []
    if len(choices) > 1:
        return [choice["name"] for choice in choices]
    await set_repos(tx, issue_id, choices)
    tx.emit("issue.updated", issue_id, issue_id=issue_id, changes={})
    return []

"""Ranks repositories for an issue, by its words and by the past issues that were worked on in each."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from airside_store import queries
from airside_store.database import Caller

sql = queries.load(__file__)

_READ_CHARACTERS = 4000
_WORD = re.compile(r"[a-z][a-z0-9]{2,}|(?=([\u3400-\u9fff]{2}))")


@dataclass(frozen=True, slots=True)
class Suggestion:
    id: str
    name: str
    named: bool
    """Whether the issue's text has the repository's name in it."""
    confidence: float


def _words(text: str) -> set[str]:
    """Words, and pairs of Chinese characters."""
    return {match[1] or match[0] for match in _WORD.finditer(text.lower())}


async def rank(caller: Caller, issue_id: str, repo_ids: list[str] | None = None) -> list[Suggestion]:
    """Best first. A word counts for more the fewer repositories have seen it."""
    repos = await sql.histories(caller, issue_id=issue_id, repo_ids=repo_ids)
    text: str = await sql.text(caller, issue_id=issue_id, characters=_READ_CHARACTERS)
    words = _words(text)
    shared = [words & _words(" ".join([repo["name"], *repo["titles"]])) for repo in repos]
    spread = Counter(word for found in shared for word in found)
    named = [
        bool(re.search(rf"(?<![a-z0-9_-]){re.escape(r['name'].lower())}(?![a-z0-9_-])", text.lower())) for r in repos
    ]
    scores = [
        1 + 20 * is_named + 2 * sum(math.log(len(repos) / spread[word]) for word in found)
        for found, is_named in zip(shared, named, strict=True)
    ]
    ranked = [
        Suggestion(repo["id"], repo["name"], is_named, round(score / sum(scores), 3))
        for repo, is_named, score in zip(repos, named, scores, strict=True)
    ]
    return sorted(ranked, key=lambda suggestion: -suggestion.confidence)


def sure_of(ranked: list[Suggestion]) -> Suggestion | None:
    """Working in the wrong repository wastes a task, so only a name in the text, and no other, settles it."""
    named = [suggestion for suggestion in ranked if suggestion.named]
    return named[0] if len(named) == 1 and named[0] is ranked[0] else None

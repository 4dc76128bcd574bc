"""The names of a repository's branches and of Airside's hidden refs, and where they point."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

HEADS = "refs/heads/"
TAGS = "refs/tags/"
REMOTES = "refs/remotes/"
OWNERS = "refs/airside/sessions/"
CHECKPOINTS = "refs/airside/checkpoints/"
ATTEMPTS = "refs/airside/attempts/"


def owner_ref(session_id: str, branch: str) -> str:
    """Its name says whose the branch is, and it points at the commit that the work started from."""
    return f"{OWNERS}{session_id}/{branch}"


@dataclass
class Refs:
    tips: dict[str, str] = field(default_factory=dict)
    """The branches, and Airside's hidden refs."""
    head: str | None = None
    current: str | None = None
    """The branch that HEAD names."""
    checked_out: dict[str, Path] = field(default_factory=dict)
    cloned: dict[str, str] = field(default_factory=dict)
    """The branches, tags and remote-tracking refs of the checkout, or of a fresh clone. Only `look` lists them."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The symbolic refs among those, each with the ref that it names."""
    held: dict[str, str] = field(default_factory=dict)
    """The branches that stay in the mirror because they were not pushed, by their short names."""

    def branch(self, name: str | None) -> str | None:
        return self.tips.get(f"{HEADS}{name}") if name else None

    def start_of(self, branch: str) -> str | None:
        owners = (name for name in self.tips if name.startswith(OWNERS) and name.split("/", 4)[-1] == branch)
        return next((self.tips[name] for name in owners), None)

    def members(self) -> dict[str, str]:
        """Return the refs that every session may read: `cloned` without the sessions' branches."""
        owned = {name.split("/", 4)[-1] for name in self.tips if name.startswith(OWNERS)}

        def is_a_sessions(name: str) -> bool:
            branch = name.split("/", 3 if name.startswith(REMOTES) else 2)[-1]
            return not name.startswith(TAGS) and (branch in owned or branch.startswith("airside/"))

        return {name: tip for name, tip in self.cloned.items() if not is_a_sessions(name)}

    def free_name(self, wanted: str) -> str:
        """A valid name that no branch has or had, whatever the file system makes of case."""
        wanted = re.sub(r"[\0- ~^:?*\[\\\x7f]+|\.\.|@\{|(?<![^/])[./]|(\.lock|\.)(?![^/])|/$", "-", wanted)
        taken = {name.removeprefix(HEADS).casefold() for name in self.tips if name.startswith(HEADS)}
        if wanted.partition("/")[0].casefold() in taken:  # git cannot have both `airside` and `airside/…`
            wanted = wanted.replace("/", "-")
        taken |= {name.split("/", 4)[-1].casefold() for name in self.tips if name.startswith(OWNERS)}
        stem = wanted
        if (numbered := re.fullmatch(r"(.+)-\d+", wanted)) and numbered[1].casefold() in taken:
            stem = numbered[1]
        names = itertools.chain([wanted], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if name.casefold() not in taken)

"""What a worktree shows of the member's clone: its branches, tags and remotes, and nothing of other sessions."""

import re
from collections.abc import Mapping

from pydantic import Field

from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.mirror_git import promisor_names
from airside_daemon.worktrees.refs import HEADS, REMOTES, Refs
from airside_protocol.wire import Message

_SHOWN_SETTINGS = re.compile(r"remote\..+\.(url|fetch|partialclonefilter)|branch\..+\.(remote|merge)")


class CloneView(Message):
    refs: dict[str, str] = Field(default_factory=dict)
    aliases: dict[str, str] = Field(default_factory=dict)
    """Symbolic refs, such as `origin/HEAD`."""
    settings: dict[str, str] = Field(default_factory=dict)
    """The remotes, and which of their branches each local one follows."""
    shallow: str = ""
    """The commits at which a shallow clone's history ends."""


def view_of(refs: Refs, settings: Mapping[str, str], shallow: str, record: Record) -> CloneView:
    shown = refs.members()
    if record.target:
        shown[HEADS + record.target] = record.target_tip
    shown.pop(HEADS + record.branch, None)
    carried = {f"remote.{name}.promisor": "true" for name in promisor_names(settings)}
    for key, value in settings.items():
        section, _, rest = key.partition(".")
        if _SHOWN_SETTINGS.fullmatch(key) and (section == "remote" or HEADS + rest.rpartition(".")[0] in shown):
            is_address = key.endswith((".url", ".remote"))
            carried[key] = without_credentials(expanded(value, settings)) if is_address else value
    aliases = {name: ref for name, ref in refs.aliases.items() if name.startswith(REMOTES) and ref in shown}
    return CloneView(refs=shown, aliases=aliases, settings=carried, shallow=shallow)


def expanded(url: str, settings: Mapping[str, str]) -> str:
    """Apply the longest `url.<base>.insteadOf` that matches, as git does."""
    bases = {value: key[4:-10] for key, value in settings.items() if key.endswith(".insteadof")}
    prefix = max((prefix for prefix in bases if url.startswith(prefix)), key=len, default=None)
    return url if prefix is None else bases[prefix] + url.removeprefix(prefix)


def without_credentials(url: str) -> str:
    """Drop the password and the query. The user name goes too, since it may be a token, except for SSH."""
    parts = re.fullmatch(r"(.*?://)(?:([^/]*)@)?(.*)", url, re.DOTALL)
    if not parts or parts[1] == "file://":
        return url
    scheme, user, rest = parts.groups()
    login = f"{user.partition(':')[0]}@" if user and "ssh" in scheme else ""
    return scheme + login + rest.partition("?")[0]

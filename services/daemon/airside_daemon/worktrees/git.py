"""Runs git, cancellably, with no hooks, prompts or background work."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

from airside_chassis.home import is_disk_full
from airside_daemon import processes
from airside_protocol.failures import AttemptFailed, FailureCode

AIRSIDE_EMAIL = "airside@airside.invalid"
_QUIET = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_ACCESS_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_CONFIG_")


class GitFailed(AttemptFailed):
    def __init__(self, action: str, stderr: bytes, code: FailureCode = "prepare_failed") -> None:
        lines = [line for line in stderr.decode(errors="replace").splitlines() if line and not line.startswith("hint:")]
        self.reason = " ".join(lines[-6:])[-1000:]
        full = "No space left on device" in self.reason or "Disk quota exceeded" in self.reason
        if not full and is_disk_full():  # git does not always say so, or have room to
            full, self.reason = True, f"{self.reason} (the disk is full)".strip()
        super().__init__("disk_full" if full else code, f"{action}: {self.reason}")


def identity(role: str, name: str, email: str, date: str | None = None) -> dict[str, str]:
    return {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email, **({f"GIT_{role}_DATE": date} if date else {})}


def git_environment(env: Mapping[str, str], config: Mapping[str, str]) -> dict[str, str]:
    """Settings go by variables, which keeps a credential among them out of `ps`."""
    result = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    result = {
        **identity("AUTHOR", "Airside", AIRSIDE_EMAIL),
        **identity("COMMITTER", "Airside", AIRSIDE_EMAIL),
        **env,
    } | result
    count = int(result.get("GIT_CONFIG_COUNT") or 0)
    for key, value in {**_QUIET, **config}.items():
        result |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return result | {"GIT_CONFIG_COUNT": str(count)}


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    config: Mapping[str, str] = field(default_factory=dict)

    def using(self, config: Mapping[str, str] | None = None, **env: str) -> Self:
        return replace(self, env={**self.env, **env}, config={**self.config, **(config or {})})

    async def attempt(
        self, *args: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        own = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_ACCESS_VARIABLES)}
        env = git_environment({**own, **self.env}, self.config)
        return await processes.run(["git", *args], env=env, cwd=self.cwd, stdin=stdin, stdout=stdout)

    async def output(self, *args: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None) -> bytes:
        done = await self.attempt(*args, stdin=stdin, stdout=stdout)
        if done.returncode:
            raise GitFailed(f"`git {args[0]}` failed in {self.cwd}", done.stderr)
        return done.stdout

    async def __call__(self, *args: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None) -> str:
        return os.fsdecode(await self.output(*args, stdin=stdin, stdout=stdout)).removesuffix("\n")

    async def paths(self, command: str, *args: str) -> list[str]:
        return (await self(command, "-z", *args)).split("\0")[:-1]

    async def is_ancestor(self, older: str, newer: str) -> bool:
        return older == newer or (await self.attempt("merge-base", "--is-ancestor", older, newer)).returncode == 0

    async def commit(self, tree: str, parents: list[str], message: str) -> str:
        options = [option for parent in parents for option in ("-p", parent)]
        return await self("commit-tree", tree, *options, stdin=os.fsencode(message.rstrip().replace("\0", "") + "\n"))

    async def unpack(self, pack: IO[bytes], *options: str) -> None:
        """Store the pack that starts at this unbuffered file's position: loose if it is small, as a fetch would."""
        count = int.from_bytes(os.pread(pack.fileno(), 4, pack.tell() + 8))
        if count:
            await self(*(("unpack-objects", "-q") if count < 100 else ("index-pack", "--stdin")), *options, stdin=pack)


def write_git_folder(
    path: Path, head: str, settings: Mapping[str, str], files: Mapping[str, bytes], *, sha256: bool
) -> None:
    """What `git init` and `git config` would write, without a process for each."""
    for name in ("objects/info", "objects/pack", "refs/heads", "info", "hooks"):
        (path / name).mkdir(parents=True, exist_ok=True)
    versioned = {
        "core.repositoryformatversion": str(int(sha256)),
        **({"extensions.objectformat": "sha256"} if sha256 else {}),
    }
    own = {"config": config_text({**versioned, **settings}.items()), "HEAD.draft": lines([f"ref: refs/heads/{head}"])}
    for name, content in {**files, **own}.items():
        (path / name).unlink(missing_ok=True)  # ext4 sends a file that is overwritten to the disk at once
        (path / name).write_bytes(content)
    (path / "HEAD").unlink(missing_ok=True)
    (path / "HEAD.draft").rename(path / "HEAD")  # it marks the folder as made, so a full disk must not leave it empty


def config_text(entries: Iterable[tuple[str, str]]) -> bytes:
    """Return the content of a git config file, in the layout that git writes, since other tools read it too."""
    sections: dict[str, list[str]] = {}
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        header = f"[{section} {quoted(subsection)}]" if subsection else f"[{section}]"
        is_plain = re.fullmatch(r"[\w@%+=:,./*~-]+", value)
        sections.setdefault(header, []).append(f"\t{name} = {value if is_plain else quoted(value)}")
    return lines(line for header, settings in sections.items() for line in (header, *settings))


def config_entries(output: bytes) -> list[tuple[str, str]]:
    """Read the output of `git config -z --get-regexp`. A key with no value is true."""
    entries = (entry.partition("\n") for entry in os.fsdecode(output).split("\0")[:-1])
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "yes", "on", "1")


def lines(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\n" for item in items))


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that no reader finds half of it."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    draft.write_bytes(content)
    draft.replace(path)


def quoted(text: Path | str) -> str:
    """Quote a value for a config file, or a path for a list of them, which git would split at its colons."""
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def listed(paths: list[str], most: int = 5) -> str:
    """For a sentence. A name that is not valid UTF-8 could not be sent as it is."""
    shown = ", ".join(os.fsencode(path).decode(errors="replace") for path in paths[:most])
    return shown + (f" and {len(paths) - most:,} more" if len(paths) > most else "")

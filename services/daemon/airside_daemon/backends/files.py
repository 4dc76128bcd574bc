"""The files that a backend writes for its CLI, and what it remembers of a conversation between processes."""

import functools
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from airside_daemon.backends.interface import Image
from airside_daemon.backends.lines import Json
from airside_daemon.backends.usage import Spent
from airside_protocol.briefs import McpServer

_PLACED = "# Placed by Airside, and never committed.\n*\n"


class Memory(BaseModel):
    model_config = ConfigDict(defer_build=True)

    resume_id: str | None = None
    totals: Spent = Spent()
    """The CLI's last running totals, which it will report again after a resume."""
    instructions: str | None = None
    """What the conversation was last told, for a CLI that keeps its first instructions."""
    todos: dict[str, Json] = {}
    """For a CLI that reports only the changes to its to-do list."""
    failed_resumes: int = 0

    @classmethod
    def load(cls, path: Path, resume_id: str | None) -> "Memory":
        try:
            memory = cls.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            return cls(resume_id=resume_id)
        return memory if resume_id and memory.resume_id == resume_id else cls(resume_id=resume_id)


def write_file(path: Path, content: bytes) -> Path:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=functools.partial(os.open, mode=0o600)) as file:
        file.write(content)
    return path


def mcp_settings(servers: Mapping[str, McpServer]) -> Json:
    """The `mcpServers` table in the form that most CLIs share."""
    return {
        name: {"type": "http", "url": server.url, "headers": server.headers}
        if server.url
        else {"type": "stdio", "command": server.command, "args": server.args, "env": server.env}
        for name, server in servers.items()
    }


def image_blocks(images: Sequence[Image]) -> list[Json]:
    """Return the images as MCP's content blocks, which ACP and pi share."""
    return [{"type": "image", "mimeType": image.media_type, "data": image.encoded()} for image in images]


def has_room(root: Path, inner: str) -> bool:
    """False if the repository or the agent has put a file or a link in the way."""
    steps = [root / step for step in (Path(inner), *Path(inner).parents[:-1])]
    return not any(step.is_symlink() or step.is_file() for step in steps)


def copy_skills(skills: Sequence[Path], folder: Path) -> Path:
    """Into a folder that is Airside's own."""
    shutil.rmtree(folder, ignore_errors=True)
    for skill in skills:
        shutil.copytree(skill, folder / skill.name, symlinks=True)
    return folder


def plant_skills(skills: Sequence[Path], folder: Path) -> None:
    """Into a worktree, leaving the repository's own alone. Each ignores itself, so git never adds it."""
    for mark in list(folder.glob("*/.gitignore")):
        if not mark.parent.is_symlink() and mark.is_file() and mark.read_bytes() == _PLACED.encode():
            shutil.rmtree(mark.parent)
    for skill in skills:
        target = folder / skill.name
        if not target.exists() and not target.is_symlink():
            target.mkdir(parents=True)
            (target / ".gitignore").write_text(_PLACED)
            shutil.copytree(skill, target, symlinks=True, dirs_exist_ok=True, ignore=lambda *_: [".gitignore"])

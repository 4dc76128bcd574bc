"""Packing the skills in a folder, a zip archive or a git repository for upload."""

import io
import subprocess
import tempfile
import zipfile
from pathlib import Path

from airside_cli.arguments import is_url
from airside_protocol import limits
from airside_protocol.problems import Problem, TooLarge


def pack(source: str, subfolder: str = "") -> bytes:
    if not is_url(source):
        path = Path(source, subfolder).expanduser().resolve(strict=True)
        if path.name.lower() == "skill.md":
            path = path.parent
        return _zip(path) if path.is_dir() else _within_limit([path])[0].read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, source.rstrip("/").rpartition("/")[2].removesuffix(".git") or "skill").resolve()
        done = subprocess.run(["git", "clone", "-q", "--depth=1", "--", source, clone], capture_output=True, text=True)
        if done.returncode:
            raise Problem("clone_failed", f"git could not clone {source}: {' '.join(done.stderr.split())}")
        folder = (clone / subfolder).resolve()
        if not folder.is_relative_to(clone) or not folder.is_dir():
            raise Problem("invalid_skill", f"{source} has no folder {subfolder}.")
        return _zip(folder)


def _within_limit(files: list[Path]) -> list[Path]:
    if sum(file.stat().st_size for file in files) > limits.SKILL_BYTES:
        raise TooLarge("too_large", "An import of skills is at most 20 MiB; name one skill's folder.")
    return files


def _zip(root: Path) -> bytes:
    """Only the skills' own files. A link is left out, since it could point at any file of the member's."""
    files = [
        path
        for path in root.rglob("*")
        if path.is_file() and not path.is_symlink() and ".git" not in path.relative_to(root).parts
    ]
    folders = {file.parent for file in files if file.name.lower() == "skill.md"}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in _within_limit([file for file in files if not folders.isdisjoint(file.parents)]):
            archive.write(file, file.relative_to(root.parent))
    return packed.getvalue()

"""A session's diff, file by file, read from disk so that a huge one costs little memory."""

import asyncio
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Literal, NamedTuple

from airside_daemon.worktrees.git import Git
from airside_protocol.limits import KIB, MIB
from airside_protocol.reports import Changes, FileChange, LeftOut

FILE_PATCH_BYTES = 256 * KIB
ALL_PATCHES_BYTES = 16 * MIB
_PART_BYTES = 512 * KIB
_STATUSES: dict[str, Literal["added", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}
_MARKERS = {b"+<<<<<<< ", b"+>>>>>>> "}


class Diff(NamedTuple):
    files: list[FileChange]
    with_conflict_markers: list[str]
    """The files that gained such lines, be it from a conflict or as an example of one."""

    def parts(self, repo_id: str, left_out: Sequence[LeftOut] = ()) -> list[Changes]:
        """Split the diff and the list of what was left out into reports that each fit in a message."""
        parts, size = [Changes(repo_id=repo_id, files=[])], 0
        for item in (*self.files, *left_out):
            if size > _PART_BYTES:
                parts.append(Changes(repo_id=repo_id, files=[]))
                size = 0
            if isinstance(item, FileChange):
                parts[-1].files.append(item)
                size += len(item.patch.encode()) + len(item.path) + 200
            elif isinstance(item, LeftOut):
                parts[-1].left_out.append(item)
                size += len(item.model_dump_json().encode())
        return parts


def _lines(output: IO[bytes]) -> Iterator[bytes]:
    """Overlong lines are cut, just past what a patch may hold."""
    while line := output.readline(FILE_PATCH_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = output.readline(MIB)


def _parse(output: IO[bytes]) -> Diff:
    listing = b""
    while b"\0\0" not in listing and (chunk := output.read(MIB)):
        listing += chunk
    listing = listing.partition(b"\0\0")[0]
    output.seek(len(listing) + 2)
    fields = iter(listing.decode(errors="replace").split("\0") if listing else ())
    files = []
    for summary in fields:
        letter = summary.split()[-1][0]
        old_path = next(fields) if letter == "R" else None
        files.append(FileChange(path=next(fields), old_path=old_path, status=_STATUSES.get(letter, "modified")))

    marked, room, lines = [], ALL_PATCHES_BYTES, _lines(output)
    header = next(lines, b"")
    for file in files:
        patch, markers, in_hunk = bytearray(header), set(), False
        additions = deletions = 0
        truncated = False
        for line in lines:
            if line.startswith(b"diff --git "):
                if line != header:  # a file that changed its type has two sections
                    header = line
                    break
                in_hunk = False
            elif not in_hunk:
                in_hunk = line.startswith(b"@@")
                file.binary |= line.startswith(b"Binary files ")
            elif line.startswith(b"+"):
                additions += 1
                if line[:9] in _MARKERS:
                    markers.add(line[:9])
            elif line.startswith(b"-"):
                deletions += 1
            truncated = truncated or len(patch) + len(line) > min(FILE_PATCH_BYTES, room)
            if not truncated:
                patch += line
        room -= len(patch)
        file.additions, file.deletions, file.truncated = additions, deletions, truncated
        file.patch = patch.decode(errors="replace").replace("\0", "\ufffd")
        if markers == _MARKERS:
            marked.append(file.path)
    return Diff(files, marked)


async def diff(mirror: Git, base: str, head: str) -> Diff:
    if base == head:
        return Diff([], [])
    with tempfile.TemporaryFile(dir=mirror.cwd) as output:
        await mirror("diff-tree", "-r", "-M", "-z", "--patch-with-raw", base, head, stdout=output)
        output.seek(0)
        return await asyncio.to_thread(_parse, output)

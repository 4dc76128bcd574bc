"""Hands a sandbox its settings and variables through a file that is in no folder, and so stays out of `ps`."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator

_CLOSE_ON_EXEC = 1


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


@contextlib.contextmanager
def memory_file(content: bytes) -> Iterator[int]:
    """Yield its descriptor. Python builds for old systems, such as conda-forge's, lack `os.memfd_create`."""
    with os.fdopen(_libc().memfd_create(b"sandbox", _CLOSE_ON_EXEC), "w+b") as file:
        file.write(content)
        file.seek(0)
        yield file.fileno()

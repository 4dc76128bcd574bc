"""Finds the TCP sockets that listen, from Linux's own tables. psutil would look at every process's files."""

from pathlib import Path

_LISTEN_STATE = "0A"


def listeners(pid: int | str = "self") -> dict[str, int]:
    """Return the port of each listener in this process's network, by the name that a descriptor's link has for it."""
    tables = Path(f"/proc/{pid}/net").glob("tcp*")
    rows = (line.split() for table in tables for line in table.read_text().splitlines())
    return {f"socket:[{row[9]}]": int(row[1].partition(":")[2], 16) for row in rows if row[3] == _LISTEN_STATE}


def listening_ports() -> set[int]:
    return set(listeners().values())

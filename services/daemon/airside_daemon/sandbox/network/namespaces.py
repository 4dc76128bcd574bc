"""Network namespaces, each with a loopback of its own. pasta joins one to the network, as an ordinary program.

Making one takes longer than starting an agent, so one whose task has ended is kept for the next.
"""

import asyncio
import json
import os
import platform
import re
import shutil
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from airside_chassis import conda
from airside_chassis.home import home, write_private
from airside_daemon.sandbox import bubblewrap
from airside_daemon.sandbox.network import reach
from airside_daemon.sandbox.view import Network
from airside_protocol.problems import Problem

_KEEPER = Path(__file__).with_name("keeper.py")
_INTERFACE, _ADDRESS, _GATEWAY, _GATEWAY_MAC = "eth0", "198.19.255.2", "198.19.255.1", "9a:55:9a:55:9a:55"
_PASTA_OPTIONS = (
    "--config-net", "--quiet", "--ipv4-only", "--no-map-gw", "--no-dhcp", "--ns-ifname", _INTERFACE,
    "--address", _ADDRESS, "--netmask", "30", "--gateway", _GATEWAY, "--mac-addr", _GATEWAY_MAC,
    "--dns-forward", _GATEWAY, "--tcp-ports", "none", "--udp-ports", "none", "--tcp-ns", "none", "--udp-ns", "none",
)  # fmt: skip
_SECONDS = 20
_IDLE_SECONDS = 600

_idle: list["Namespace"] = []


def _surroundings() -> object:
    """A namespace is fenced for the machine's addresses, and uses its name server, as they were when it was made."""
    resolver = Path("/etc/resolv.conf")
    return home(), reach.machine_addresses(), resolver.read_text() if resolver.exists() else ""


class Namespace:
    def __init__(self, program: str, *, wants_out: bool) -> None:
        """Start its keeper. Root needs no user namespace, and its agents would have every right in one."""
        self.wants_out, self.surroundings, self.idle_since = wants_out, _surroundings(), 0.0
        self.leads_out = False
        self.fault: str | None = None
        """Why it does not lead out, although that is wanted."""
        self._line, theirs = socket.socketpair()
        self._line.settimeout(_SECONDS)
        rights = ("--cap-drop", "ALL", "--cap-add", "CAP_NET_ADMIN", *(("--unshare-user",) if os.geteuid() else ()))
        argv = [program, "--unshare-net", *rights, "--dev-bind", "/", "/", sys.executable, "-I", "-S", str(_KEEPER)]
        with theirs:
            self._keeper = subprocess.Popen(
                argv, env={}, cwd="/", stdin=theirs.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                start_new_session=True,
            )  # fmt: skip
        self._pid: int = struct.unpack("I", self._answer(4))[0]

    @classmethod
    async def take(cls, *, wants_out: bool) -> Self:
        """Return one that no task uses. It may not lead out even if that is wanted, on a machine where pasta fails."""
        surroundings = _surroundings()
        for namespace in list(_idle):
            if namespace.surroundings != surroundings or namespace._keeper.poll() is not None:
                namespace.discard()
            elif namespace.wants_out == wants_out and isinstance(namespace, cls):
                _idle.remove(namespace)
                return namespace
        program = await bubblewrap.locate()
        namespace = await asyncio.to_thread(cls, program, wants_out=wants_out)
        if wants_out:
            try:
                await asyncio.to_thread(namespace._lead_out, await _pasta())
            except (OSError, subprocess.SubprocessError, Problem) as error:
                namespace.discard()
                namespace = await asyncio.to_thread(cls, program, wants_out=True)
                namespace.fault = str(error)
        return namespace

    def give_back(self) -> None:
        """Call it once all of the task's processes are gone."""
        self.idle_since = time.monotonic()
        _idle.append(self)
        asyncio.get_running_loop().call_later(_IDLE_SECONDS + 1, _discard_unused)

    def discard(self) -> None:
        """The keeper ends with its socket, and pasta with the namespace."""
        if self in _idle:
            _idle.remove(self)
        self._line.close()
        with self._keeper:
            self._keeper.wait()

    @property
    def network(self) -> Network:
        enter = ("--user", "--preserve-credentials") if os.geteuid() else ()
        return Network(
            enter=(bubblewrap.nsenter(), f"--target={self._pid}", "--net", *enter), resolver=_resolver_file()
        )

    def socket(self, family: socket.AddressFamily) -> socket.socket:
        """Make a TCP socket inside it, for the daemon to listen on."""
        self._order(family=int(family))
        _, descriptors, *_ = socket.recv_fds(self._line, 1, 1)
        if not descriptors:
            raise OSError("The task's network has gone.")
        return socket.socket(fileno=descriptors[0])

    def _order(self, **order: object) -> None:
        self._line.sendall(json.dumps(order).encode() + b"\n")

    def _answer(self, size: int) -> bytes:
        if not (answer := self._line.recv(size)):
            raise OSError(self._keeper.communicate()[1].decode(errors="replace").strip()[-500:])
        return answer

    def _lead_out(self, pasta: str) -> None:
        as_root = ("--runas", "0:0", "--netns-only", "--netns", f"/proc/{self._pid}/ns/net")
        argv = [pasta, *_PASTA_OPTIONS, *([str(self._pid)] if os.geteuid() else as_root)]
        done = subprocess.run(argv, env={}, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
        if done.returncode:
            raise OSError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        own = [
            str(address) for address in reach.machine_addresses() if address.version == 4 and not address.is_loopback
        ]
        closed = [str(network) for network in reach.OFF_LIMITS if network.version == 4]
        self._order(interface=_INTERFACE, gateway=_GATEWAY, gateway_mac=_GATEWAY_MAC, closed=closed, own=own)
        self._answer(1)
        self.leads_out = True


def _discard_unused() -> None:
    for namespace in [each for each in _idle if time.monotonic() - each.idle_since > _IDLE_SECONDS]:
        namespace.discard()


async def _pasta() -> str:
    """Return our own build, whose options are known. Where conda-forge has none, the system's must do."""
    if platform.machine() != "x86_64" and (found := shutil.which("pasta")):
        return found
    return str(await conda.install("passt", ["passt"]) / "bin/pasta")


def _resolver_file() -> Path:
    """Write the machine's `resolv.conf` with the gateway as its name server, since the real one may be on loopback."""
    real, ours = Path("/etc/resolv.conf"), home() / "daemon/resolv.conf"
    kept = re.findall(r"(?m)^(?:search|domain|options)\s.*\n", real.read_text() + "\n") if real.exists() else []
    text = "".join([f"nameserver {_GATEWAY}\n", *kept])
    if not ours.exists() or ours.read_text() != text:
        write_private(ours, text)
    return ours

"""Keeps a network namespace alive, and acts in it for the daemon. It runs as a script, on the standard library alone.

It reads one JSON order on each line of its socket, and answers each with a byte. It ends when the socket closes.
"""

import json
import os
import socket
import struct

# From <linux/netlink.h>, <linux/rtnetlink.h> and <linux/neighbour.h>.
_NEW_ROUTE, _NEW_NEIGHBOUR = 24, 28
_REPLACE_AND_CONFIRM = 0x1 | 0x4 | 0x100 | 0x400
_MAIN_TABLE, _LOCAL_TABLE = 254, 255
_LOCAL, _PROHIBIT = 2, 8
_STATIC, _HOST_SCOPE, _PERMANENT = 4, 254, 0x80
_DESTINATION, _HARDWARE_ADDRESS, _INTERFACE = 1, 2, 4


def _tell_kernel(kind: int, body: bytes, attributes: dict[int, bytes]) -> None:
    for code, value in attributes.items():
        body += struct.pack("HH", 4 + len(value), code) + value + bytes(-len(value) % 4)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(struct.pack("IHHII", 16 + len(body), kind, _REPLACE_AND_CONFIRM, 0, 0) + body)
        if error := struct.unpack_from("i", kernel.recv(4096), 16)[0]:
            raise OSError(-error, os.strerror(-error))


def _add_route(network: str, table: int, kind: int) -> None:
    address, _, length = network.partition("/")
    scope = _HOST_SCOPE if kind == _LOCAL else 0
    route = struct.pack("8BI", socket.AF_INET, int(length or 32), 0, 0, table, _STATIC, scope, kind, 0)
    loopback = {_INTERFACE: struct.pack("I", 1)} if kind == _LOCAL else {}
    _tell_kernel(_NEW_ROUTE, route, {_DESTINATION: socket.inet_aton(address), **loopback})


def _fence(interface: str, gateway: str, gateway_mac: str, closed: list[str], own: list[str]) -> None:
    """Let nothing out to the `closed` networks, and make the machine's `own` addresses lead to this namespace."""
    for network in (*closed, *own):
        _add_route(network, _MAIN_TABLE, _PROHIBIT)
    for address in own:
        _add_route(address, _LOCAL_TABLE, _LOCAL)
    # A socket that is bound to the interface passes over a closed route and looks for the address next door.
    # So the gateway is made the only neighbour, and no other is ever looked for.
    neighbour = struct.pack("BxxxiHBB", socket.AF_INET, socket.if_nametoindex(interface), _PERMANENT, 0, 0)
    hardware = bytes.fromhex(gateway_mac.replace(":", ""))
    _tell_kernel(_NEW_NEIGHBOUR, neighbour, {_DESTINATION: socket.inet_aton(gateway), _HARDWARE_ADDRESS: hardware})
    with open(f"/proc/sys/net/ipv4/neigh/{interface}/mcast_solicit", "w") as setting:  # noqa: PTH123 (starts sooner)
        setting.write("0")


def main() -> None:
    line = socket.socket(fileno=0)
    line.sendall(struct.pack("I", os.getpid()))
    for order in map(json.loads, line.makefile()):
        if "family" in order:
            with socket.socket(order["family"]) as made:
                socket.send_fds(line, [b"."], [made.fileno()])
        else:
            _fence(**order)
            line.sendall(b".")


if __name__ == "__main__":
    main()

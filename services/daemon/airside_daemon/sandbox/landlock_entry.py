"""Confines this process as a plan says, and then becomes the program. It runs as a script, on the standard library.

Its arguments are the descriptor of the plan, and the program's own.
"""

import contextlib
import ctypes
import errno
import json
import os
import signal
import stat
import struct
import sys

# From <linux/landlock.h>. Each version of the interface knows more kinds of access, in the next bits.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_RULE, _PORT_RULE = 1, 2
_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _MAKE_DEVICES = 1 << 0, 1 << 1, 1 << 2, 1 << 3, 1 << 6 | 1 << 11
_TRUNCATE, _CONTROL_DEVICE, _CONNECT_SOCKET = 1 << 14, 1 << 15, 1 << 16
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONTROL_DEVICE | _CONNECT_SOCKET
_REMOVE_FOLDER, _MOVE = 1 << 4, 1 << 13
_ACCESS = {
    "read": _EXECUTE | _READ_FILE | _LIST,
    "write": ~_MAKE_DEVICES,
    "write, but keep its folders": ~(_MAKE_DEVICES | _REMOVE_FOLDER | _MOVE),
    "write, but not list": ~(_MAKE_DEVICES | _LIST),
}
_CONNECT_TCP, _ABSTRACT_SOCKETS_AND_SIGNALS = 1 << 1, 0b11

# From <linux/prctl.h>, <linux/seccomp.h>, <linux/filter.h> and <linux/audit.h>.
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EACCES
_MACHINES = {"x86_64": (0xC000003E, 41, 53, 44, 46, 307), "aarch64": (0xC00000B7, 198, 199, 206, 211, 269)}
"""Each one's audit code, and its numbers for `socket`, `socketpair`, `sendto`, `sendmsg` and `sendmmsg`."""
_IO_URING_SETUP, _OTHER_ABI, _FAST_OPEN = 425, 0x40000000, 0x20000000
_UNIX, _INET, _INET6, _STREAM, _DATAGRAM, _TCP = 1, 2, 10, 1, 2, 6

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    result: int = _libc[function](*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _restrict(version: int, rules: list[tuple[str, str]], ports: set[int] | None) -> None:
    known = (_CONNECT_SOCKET if version >= 9 else _CONTROL_DEVICE if version >= 5 else _TRUNCATE) * 2 - 1
    network = _CONNECT_TCP if ports is not None and version >= 4 else 0
    handled = struct.pack("QQQ", known, network, _ABSTRACT_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for access, path in rules:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            place = os.open(path, os.O_PATH)
            allowed = _ACCESS[access] & known & (~0 if stat.S_ISDIR(os.fstat(place).st_mode) else _FOR_FILES)
            _call("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", allowed, place), 0)
            os.close(place)
    add_rule, arguments = _libc.syscall, [ctypes.c_long(each) for each in (_ADD_RULE, ruleset, _PORT_RULE)]
    for port in ports or () if network else ():  # a rule that fails leaves its port closed
        add_rule(*arguments, struct.pack("QQ", _CONNECT_TCP, port), None)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _filter_sockets(*, unix: bool, only_tcp: bool) -> None:
    """Refuse the sockets that Landlock cannot guard: multipath TCP, and unless allowed, Unix ones and UDP."""
    audit_code, socket, socket_pair, send_to, send, send_many = _MACHINES[os.uname().machine]
    number, machine, family, kind, third, fourth = 0, 4, 16, 24, 32, 40  # places in `seccomp_data`
    # Each step is an instruction, its operand, and the labels to go to if it holds and if not.
    steps: list[tuple[int, int, str, str] | str] = [
        (_LOAD, machine, "", ""), (_IF_EQUAL, audit_code, "", "refuse"),
        (_LOAD, number, "", ""), (_IF_AT_LEAST, _OTHER_ABI, "refuse", ""), (_IF_EQUAL, _IO_URING_SETUP, "refuse", ""),
        (_IF_EQUAL, send_to, "sendto", ""), (_IF_EQUAL, send_many, "sendto", ""), (_IF_EQUAL, send, "sendmsg", ""),
        (_IF_EQUAL, socket, "socket", ""), (_IF_EQUAL, socket_pair, "", "allow"),
        # One of a pair of datagram sockets can still send to any path.
        (_LOAD, kind, "", ""), (_AND, 0xF, "", ""), (_IF_EQUAL, _DATAGRAM, "allow" if unix else "refuse", "allow"),
        # TCP Fast Open connects by sending, which Landlock does not see.
        "sendmsg", (_LOAD, third, "", ""), (_IF_ANY_BIT, _FAST_OPEN, "refuse", "allow"),
        "sendto", (_LOAD, fourth, "", ""), (_IF_ANY_BIT, _FAST_OPEN, "refuse", "allow"),
        "socket",
        (_LOAD, family, "", ""), (_IF_EQUAL, _UNIX, "allow" if unix else "refuse", ""),
        (_IF_EQUAL, _INET, "internet", ""), (_IF_EQUAL, _INET6, "", "allow"),
        "internet",
        (_LOAD, kind, "", ""), (_AND, 0xF, "", ""), (_IF_EQUAL, _STREAM, "", "refuse" if only_tcp else "allow"),
        (_LOAD, third, "", ""), (_IF_EQUAL, 0, "allow", ""), (_IF_EQUAL, _TCP, "allow", "refuse"),
        "allow", (_RETURN, _ALLOW, "", ""),
        "refuse", (_RETURN, _REFUSE, "", ""),
    ]  # fmt: skip
    labels: dict[str, int] = {}
    instructions: list[tuple[int, int, str, str]] = []
    for step in steps:
        if isinstance(step, str):
            labels[step] = len(instructions)
        else:
            instructions.append(step)
    code = b"".join(
        struct.pack("HBBI", operation, *(labels[label] - index - 1 if label else 0 for label in jumps), operand)
        for index, (operation, operand, *jumps) in enumerate(instructions)
    )
    program = ctypes.create_string_buffer(code)
    _call("prctl", _SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(instructions), ctypes.addressof(program)))


def _drop_capabilities() -> None:
    """Root would get them back on starting a program, but for the rule of no new privileges."""
    _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def main() -> None:
    with os.fdopen(int(sys.argv[1])) as file:
        plan = json.load(file)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    version, only, closed = plan["version"], plan["only_ports"], plan["closed_ports"]
    ports = set(only) if only is not None else set(range(2**16)) - set(closed) if closed else None
    _restrict(version, plan["rules"], ports)
    _filter_sockets(unix=version >= 9, only_tcp=only is not None)
    _drop_capabilities()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    marks = {name: value for name, value in os.environ.items() if name.startswith("AIRSIDE_")}
    os.execvpe(sys.argv[2], sys.argv[2:], plan["env"] | marks)


if __name__ == "__main__":
    main()

"""The macOS sandbox. It cannot mount, so HOME names the session's home, where links lead to the shared paths."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from airside_chassis.home import home
from airside_daemon.sandbox.session_home import link_shown_paths
from airside_daemon.sandbox.view import View, user_home

NAME = "Seatbelt"
MOUNTS = False

# The last rule that matches decides.
_RULES = """(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath "/dev"))
(deny file-read-data (subpath "/Users") (subpath "/Volumes") (subpath "/private/tmp")
  (subpath "/private/var/folders") (subpath (param "USER_HOME")) (subpath (param "AIRSIDE_HOME")))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
"""


async def locate() -> str:
    return "/usr/bin/sandbox-exec"


def lacks() -> list[str]:
    return [
        "Tasks share the machine's loopback, so they reach its services and each other's ports.",
        "Environments are cloned, and have none of your own caches.",
    ]


async def has_layers() -> bool:
    return False


@contextlib.contextmanager
def command(
    program: str, view: View, argv: Sequence[str], env: Mapping[str, str], cwd: Path
) -> Iterator[dict[str, Any]]:
    """Paths are passed as parameters, so that none is ever read as part of the profile."""
    real_home = user_home()
    parameters = {"USER_HOME": real_home, "AIRSIDE_HOME": home()}
    rules = [_RULES]
    for index, path in enumerate(view.read):
        parameters[f"READ_{index}"] = path
        rules.append(f'(allow file-read* (subpath (param "READ_{index}")))')
    for index, path in enumerate([*view.write, *filter(None, (view.home, view.tmp))]):
        parameters[f"WRITE_{index}"] = path
        rules.append(f'(allow file-read* file-write* (subpath (param "WRITE_{index}")))')
        rules.append(f'(deny file-write-unlink (literal (param "WRITE_{index}")))')
        rules.append(f'(allow network-outbound (remote unix-socket (subpath (param "WRITE_{index}"))))')
    if view.network is None or view.network.only_ports is not None:
        rules.append("(deny network-outbound (remote ip))")
        ports = view.network.only_ports or () if view.network else ()
        rules += [f'(allow network-outbound (remote ip "localhost:{port}"))' for port in ports]
    link_shown_paths(view)
    definitions = [f"-D{name}={path.resolve()}" for name, path in parameters.items()]
    yield {
        "argv": [program, *definitions, "-p", "\n".join(rules), *argv],
        "env": {**env, "HOME": str(view.home or cwd), "TMPDIR": str(view.tmp or cwd)},
        "cwd": cwd,
    }

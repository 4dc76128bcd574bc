"""Builds the web app into the wheel. `python hatch_build.py ARGUMENTS` runs npm for it with the same Node."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent
OLDEST_NODE = (20, 19)


def has_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    version = subprocess.run(["node", "-p", "process.versions.node"], capture_output=True, text=True).stdout
    return bool(version) and tuple(map(int, version.split(".")[:2])) >= OLDEST_NODE


def npm(*arguments: str) -> None:
    path = [str(Path(sys.executable).parent), *os.get_exec_path()]
    if not has_node():
        sys.path[:0] = [str(ROOT / "libs/chassis"), str(ROOT / "libs/protocol")]
        from airside_chassis import conda

        path.insert(0, str(asyncio.run(conda.install("node", ["nodejs 24.*"])) / "bin"))
    env = os.environ | {"PATH": os.pathsep.join(path)}
    subprocess.run(["npm", *arguments], cwd=ROOT / "apps/web", env=env, check=True)


class WebApp(BuildHookInterface[Any]):
    @property
    def is_built(self) -> bool:
        return (ROOT / "PKG-INFO").exists()  # a source distribution brings it along

    def dependencies(self) -> list[str]:
        return [] if self.is_built or has_node() else ["py-rattler>=0.30,<0.31", "platformdirs"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable" and not self.is_built:
            npm("ci", "--no-audit", "--no-fund")
            npm("run", "build")


if __name__ == "__main__":
    try:
        npm(*sys.argv[1:])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)

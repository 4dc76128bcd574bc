"""Programs from conda-forge, installed once into the cache that all homes share."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import stat
import sys
from pathlib import Path

from airside_chassis.home import cache
from airside_protocol.problems import Problem

SYSTEM_CACHE = Path("/var/cache/airside")


def _programs() -> Path:
    """PostgreSQL refuses to run as root, so root's programs must lie where another user can reach them."""
    folder = cache()
    if os.geteuid() == 0 and not all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents)):
        folder = SYSTEM_CACHE
    return folder / "programs"


def prefix(name: str, specs: list[str]) -> Path:
    """Where `install` puts these packages. Other specs get another folder, so an upgrade disturbs nothing running."""
    return _programs() / f"{name}-{hashlib.sha256(' '.join(sorted(specs)).encode()).hexdigest()[:8]}"


def is_installed(name: str, specs: list[str]) -> bool:
    return (prefix(name, specs) / ".complete").exists()


async def install(name: str, specs: list[str]) -> Path:
    """Install packages such as `nodejs 24.*`, and return the folder that holds their `bin`. Offline once installed."""
    target = prefix(name, specs)
    if is_installed(name, specs):
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".lock").open("w") as lock:
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
        if not is_installed(name, specs):
            shutil.rmtree(target, ignore_errors=True)  # what an interrupted install left
            await _download(specs, target)
            (target / ".complete").touch()
    return target


async def _download(specs: list[str], target: Path) -> None:
    import rattler

    channel = os.environ.get("AIRSIDE_CONDA_CHANNEL") or "conda-forge"
    downloads, progress = target.parent / "downloads", sys.stderr.isatty()
    try:
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=progress),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, target, cache_dir=downloads / "packages", show_progress=progress)
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise Problem(
            "install_failed",
            f"Could not install {', '.join(specs)} from {channel} ({cause}): "
            "check the network, or name a mirror in AIRSIDE_CONDA_CHANNEL.",
        ) from error

"""The programs that these tests need, installed into Airside's cache at first use."""

import asyncio
import fcntl
import subprocess
import tempfile
from pathlib import Path

from airside_chassis import conda
from airside_chassis.home import cache

ROOT = Path(__file__).parents[2]
CHART = ROOT / "infra/helm/airside"
_KUBERNETES = ("kubernetes", ["kubernetes-helm 4.*", "kubernetes-server 1.34.*", "etcd"])
_CONDA = {
    "helm": _KUBERNETES,
    "kube-apiserver": _KUBERNETES,
    "etcd": _KUBERNETES,
    "docker-compose": ("compose", ["docker-compose 5.*"]),
    "actionlint": ("actionlint", ["actionlint", "shellcheck"]),
}


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done


def tool(name):
    if name in _CONDA:
        return asyncio.run(conda.install(*_CONDA[name])) / "bin" / name
    return _prometheus() / name


def _prometheus():
    """conda-forge's has no promtool. The distribution's is unpacked, which needs no root and starts no service."""
    programs = cache() / "prometheus"
    with programs.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not programs.exists():
            with tempfile.TemporaryDirectory(dir=cache()) as scratch:
                Path(scratch, "partial").mkdir()
                apt = ["apt-get", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
                run(*apt, "update")
                for package in ("prometheus", "promtool"):  # newer distributions split them
                    if not Path(scratch, "usr/bin/promtool").exists():
                        run(*apt, "download", package, cwd=scratch)
                        run("dpkg", "--extract", next(Path(scratch).glob(f"{package}_*.deb")), scratch)
                Path(scratch, "usr/bin").rename(programs)
    return programs

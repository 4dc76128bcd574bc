"""A scratch Airside to measure, and one way to print figures."""

import contextlib
import statistics
import tempfile
from pathlib import Path

import psutil

from tests.support.stack import Stack, plain_path


@contextlib.contextmanager
def running_stack(env=None, args=()):
    """A real `airside up` with default settings, in a home that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="airside-benchmark-") as scratch:
        stack = Stack(Path(scratch, "stack"), plain_path(Path(scratch, "bin")), env, args)
        try:
            yield stack.up()
        finally:
            stack.down()


def percentile(samples, share):
    return sorted(samples)[min(len(samples) - 1, int(share * len(samples)))]


def show_times(name, seconds):
    median, tail = 1000 * statistics.median(seconds), 1000 * percentile(seconds, 0.95)
    print(f"{name:62} median {median:8.1f} ms   p95 {tail:8.1f} ms   n={len(seconds)}", flush=True)


def show(name, value, unit=""):
    print(f"{name:62} {value:15,.0f} {unit}", flush=True)


def cpu_seconds(pids):
    """Of these processes and their descendants, living or dead."""
    processes = {each for pid in pids for each in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True))}
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total

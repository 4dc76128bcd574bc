"""Tells the machine's owner which sandbox is in force, and what it lacks."""

from airside_daemon.sandbox import confinement
from airside_daemon.sandbox.network.namespaces import Namespace


async def describe() -> tuple[str, list[str]]:
    """Return the sandbox's name, and a sentence for each of its shortcomings on this machine."""
    kind = await confinement.chosen()
    shortcomings = [f"{name} does not start here: {reason}" for name, reason in confinement.passed_over.items()]
    if kind.MOUNTS:
        namespace = await Namespace.take(wants_out=True)
        if namespace.fault:
            shortcomings.append(
                f"Only programs that obey HTTPS_PROXY reach the network. pasta failed: {namespace.fault}"
            )
        namespace.give_back()
    return kind.NAME, [*shortcomings, *kind.lacks()]

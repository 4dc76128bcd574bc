"""Chooses the driver for a descriptor."""

from airside_daemon.backends.acp import AcpDriver
from airside_daemon.backends.claude import ClaudeDriver, ScriptedDriver
from airside_daemon.backends.codex import CodexDriver
from airside_daemon.backends.driver import Driver
from airside_daemon.backends.interface import Emit, Launch
from airside_daemon.backends.oneshot import OneshotDriver
from airside_daemon.backends.pi import PiDriver
from airside_daemon.descriptors.schema import SCRIPTED, Descriptor, Family

_DRIVERS: dict[Family, type[Driver]] = {
    "claude": ClaudeDriver,
    "codex": CodexDriver,
    "acp": AcpDriver,
    "pi": PiDriver,
    "oneshot": OneshotDriver,
}


def create_backend(descriptor: Descriptor, launch: Launch, emit: Emit) -> Driver:
    driver = ScriptedDriver if descriptor.executable == SCRIPTED else _DRIVERS[descriptor.family]
    return driver(descriptor, launch, emit)

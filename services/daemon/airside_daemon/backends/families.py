"""Chooses the driver for a descriptor."""

from airside_daemon.backends.claude import ClaudeDriver, ScriptedDriver
from airside_daemon.backends.driver import Driver
from airside_daemon.backends.interface import Emit, Launch
from airside_daemon.descriptors.schema import SCRIPTED, Descriptor, Family

_DRIVERS: dict[Family, type[Driver]] = {
    "claude": ClaudeDriver,
}


def create_backend(descriptor: Descriptor, launch: Launch, emit: Emit) -> Driver:
    driver = ScriptedDriver if descriptor.executable == SCRIPTED else _DRIVERS[descriptor.family]
    return driver(descriptor, launch, emit)

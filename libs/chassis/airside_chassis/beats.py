"""Timers that end on a beat of the clock. Work that falls together wakes a process once, and can share a query."""

import time

_SLACK_SECONDS = 0.01
"""A timer may fire just before its beat, and must not then fire again on it."""


def on_the_beat(seconds: float, beat: float) -> float:
    """A wait of about so many seconds, cut short by less than one beat."""
    return seconds - (time.time() + _SLACK_SECONDS) % min(seconds, beat) + _SLACK_SECONDS

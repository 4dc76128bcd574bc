"""Brings the machine owner's set-up of an agent CLI into a session: instructions, hooks, servers and the sign-in."""

from airside_daemon.owner_setup.furnishing import Furnishing
from airside_daemon.owner_setup.plan import Difference, Plan, Task
from airside_daemon.owner_setup.planning import left_behind, plan_setup

__all__ = ["Difference", "Furnishing", "Plan", "Task", "left_behind", "plan_setup"]

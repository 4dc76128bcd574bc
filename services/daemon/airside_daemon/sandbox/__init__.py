"""Confines agents, setup commands and checks to their session's own files."""

from airside_daemon.sandbox.launcher import Launcher, Outcome, Sandbox
from airside_daemon.sandbox.terminal import Terminal
from airside_daemon.sandbox.view import Access

__all__ = ["Access", "Launcher", "Outcome", "Sandbox", "Terminal"]

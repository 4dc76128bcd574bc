"""Warm environments: what a repository's setup makes, built once and shared by its sessions."""

from airside_daemon.environments.providing import provide

__all__ = ["provide"]

"""Drives agent CLIs: one backend for each protocol family."""

"""Runs agent CLIs in worktrees. Talks to NATS and REST, never to the database."""

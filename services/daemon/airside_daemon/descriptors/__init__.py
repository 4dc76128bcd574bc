"""The kinds of agent CLI, as data."""

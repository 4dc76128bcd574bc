"""The `airside` command."""

"""The subcommands of `airside issue`. As in `commands`, each module is one, and is imported when it is called."""

"""Create, assign, read and change issues."""

from cyclopts import App

from airside_cli.discovery import add_commands

command = App(name="issue", help=__doc__)
add_commands(command, "issue_commands")

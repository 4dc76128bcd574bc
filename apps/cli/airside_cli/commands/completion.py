"""Print a script that completes commands and options in your shell."""

from typing import Literal

from airside_cli import output, running
from airside_cli.options import Json


def command(shell: Literal["bash", "zsh", "fish", "powershell"], /, *, json: Json = False) -> None:
    """Print a script that completes commands and options in your shell. Save it where the shell looks for those.

    For bash: airside completion bash > ~/.local/share/bash-completion/completions/airside
    """
    script = running.build().generate_completion(shell=shell)
    output.result({"shell": shell, "script": script}, json, script)

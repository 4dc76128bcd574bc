"""Runs a command, and turns every error into one sentence."""

import gc
import io
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from airside_cli import help, output
from airside_cli.discovery import add_commands
from airside_protocol.problems import Problem


def _version() -> str:
    from importlib.metadata import version

    return version("airside")


def build() -> App:
    """A command's module is imported only when it is called, which keeps start-up quick."""
    app = App(
        name="airside",
        help=help.ABOUT,
        version=_version,
        help_formatter=help.Formatter(),
        help_format="plaintext",
        default_parameter=Parameter(negative_iterable=(), negative_none=()),
    )
    add_commands(app, "commands")
    return app


def run(words: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if words[:1] == ["--json"]:
        words = [*words[1:], "--json"]
    try:
        command, arguments, _ = build().parse_args(words, exit_on_error=False, print_error=False)
        gc.freeze()  # so that no collection walks the modules, not even the one at exit
        gc.enable()
        status = command(*arguments.args, **arguments.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        output.note(f"{' '.join(str(error).split())} See --help.")
        status = 2
    except Problem as problem:
        output.note(problem.detail)
        status = 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except OSError as error:
        output.note(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        status = 1
    except EOFError:
        output.note("The input ended before there was an answer.")
        status = 1
    except KeyboardInterrupt:
        status = 130
    return status if isinstance(status, int) else 0

"""The `airside` program."""

import gc
import signal
import sys


def main() -> None:
    gc.disable()  # until the command is loaded: imports make many objects and free none
    words = sys.argv[1:]
    if words in ([], ["--help"], ["-h"]):
        from airside_cli.help import overview

        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        print(overview(), end="")
    else:
        from airside_cli.running import run

        sys.exit(run(words))

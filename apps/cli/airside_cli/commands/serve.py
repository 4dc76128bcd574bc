"""Run one or more of the server's services in this process."""

import importlib
from typing import Annotated, Literal, get_args

from cyclopts import Parameter

Name = Literal["api", "scheduler", "notifier", "connectors"]


def command(*services: Name | Literal["all"], migrate: Annotated[bool, Parameter(negative=())] = False) -> None:
    """Run one or more of the server's services in this process. Settings come from AIRSIDE_* variables.

    Args:
        services: Which to run.
        migrate: Bring the database's schema up to date first.
    """
    import gc

    import uvloop

    gc.disable()  # start-up makes many objects and frees none
    from airside_chassis import logs, service, settings

    chosen = settings.read(settings.Settings)
    logs.configure_logs(chosen.log_level)
    names = get_args(Name) if "all" in services or not services else dict.fromkeys(services)
    setups = {name: importlib.import_module(f"airside_{name}.service").setup for name in names}
    uvloop.run(service.serve(chosen, setups, migrate))

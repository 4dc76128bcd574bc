"""Run one or more of the server's services in this process."""

import importlib
from typing import Annotated, Literal, get_args

from cyclopts import Parameter

Name = Literal["api", "scheduler", "notifier", "connectors"]


def command(
    *services: Name | Literal["all", "backups"], migrate: Annotated[bool, Parameter(negative=())] = False
) -> None:
    """Run one or more of the server's services in this process. Settings come from AIRSIDE_* variables.

    Args:
        services: Which to run. `all` is all but `backups`, which needs a folder that lasts.
        migrate: Bring the database's schema up to date first.
    """
    import gc

    import uvloop

    gc.disable()  # start-up makes many objects and frees none
    from airside_chassis import logs, service, settings

    chosen = settings.read(settings.Settings)
    logs.configure_logs(chosen.log_level)
    names = [name for name in get_args(Name) if name in services or "all" in services or not services]
    modules = {name: f"airside_{name}.service" for name in names}
    if "backups" in services:
        modules["backups"] = "airside_cli.backups.service"
    setups = {name: importlib.import_module(module).setup for name, module in modules.items()}
    uvloop.run(service.serve(chosen, setups, migrate))

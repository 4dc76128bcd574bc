"""One module or folder for each kind of connector, imported on first use."""

import importlib
import pkgutil
from typing import Any

from airside_connectors.interface import Adapter
from airside_protocol.problems import Problem


def kinds() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(__path__) if not found.name.startswith("_")]


def load(kind: str) -> type[Adapter[Any]]:
    if kind not in kinds():
        raise Problem("unknown_kind", f"There is no kind of connector called '{kind}'; choose {', '.join(kinds())}.")
    adapter: type[Adapter[Any]] = importlib.import_module(f"{__name__}.{kind}").adapter
    return adapter

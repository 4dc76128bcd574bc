"""Loads the built-in descriptors, and those that a machine's owner adds."""

import functools
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from airside_daemon.descriptors.schema import Descriptor

OWN_FILE = "runtimes.toml"


class Catalog(NamedTuple):
    descriptors: dict[str, Descriptor]
    problems: list[str]
    """What is wrong in the owner's file. Its other entries still count."""


def _describe(kind: str, table: Any, known: dict[str, Descriptor]) -> Descriptor:
    if not isinstance(table, dict):
        raise ValueError(f"must be a table, beginning with the line [{kind}]")
    fields = dict(table)
    base = fields.pop("extends", kind if kind in known else None)
    if base is not None and str(base) not in known:
        raise ValueError(f"extends the unknown kind {base!r}")
    inherited = dict(known[base]) if base else {}
    if base != kind:  # another program, which has been neither named nor tested
        inherited |= {"name": kind, "tested": False, "install": None}
    if base and isinstance(fields.get("setup"), dict):
        fields["setup"] = dict(known[base].setup) | fields["setup"]
    return Descriptor.model_validate({**inherited, **fields, "kind": kind})


@functools.cache
def _built_in() -> dict[str, Descriptor]:
    known: dict[str, Descriptor] = {}
    for kind, table in tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8")).items():
        known[kind] = _describe(kind, table, known)
    return known


def load_catalog(home: Path) -> Catalog:
    catalog = Catalog(dict(_built_in()), [])
    path = home / OWN_FILE
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return catalog
    except (OSError, ValueError) as error:
        return catalog._replace(problems=[f"{path} cannot be read as TOML in UTF-8: {error}"])
    for kind, table in tables.items():
        try:
            catalog.descriptors[kind] = _describe(kind, table, catalog.descriptors)
        except ValidationError as error:
            details = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            catalog.problems.append(f"{path}: [{kind}] {details}")
        except ValueError as error:
            catalog.problems.append(f"{path}: [{kind}] {error}")
    return catalog

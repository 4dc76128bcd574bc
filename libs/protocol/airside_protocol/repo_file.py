"""`airside.toml`, the settings that a repository keeps at the root of its target branch."""

import re
import tomllib
from pathlib import PurePosixPath

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from airside_protocol.problems import Problem

NAME = "airside.toml"


def clean_folder(folder: str | None) -> str | None:
    """Return a folder inside a repository in its plain spelling, or None for the root. Refuse one that leads out."""
    path = PurePosixPath(folder or "")
    if re.search(r"^(/|~/|[A-Za-z]:/)|[\\\x00-\x1f]", folder or "") or {"..", ".git"} & set(map(str.lower, path.parts)):
        detail = f"{folder!r} is not a folder inside the repository; write it from the root, such as packages/web."
        raise Problem("invalid", detail)
    return str(path) if path.parts else None


class RepoFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    setup: str | None = None
    checks: list[str] = []
    run: str | None = None
    folder: str | None = None
    copy_ignored: list[str] = []

    _clean_folder = field_validator("folder")(clean_folder)


def parse(content: bytes) -> RepoFile:
    """Read the file's content, or raise a `Problem` that names the mistake."""
    try:
        return RepoFile.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Problem("invalid", f"`{fault['loc'][0]}` in {NAME} is not valid: {fault['msg']}.") from None
    except ValueError as error:
        raise Problem("invalid", f"{NAME} is not valid TOML: {error}.") from None

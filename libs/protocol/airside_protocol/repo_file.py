"""`airside.toml`, the settings that a repository keeps at the root of its target branch."""

import re
import tomllib
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from airside_protocol.problems import Problem
from airside_protocol.resources.base import Line

NAME = "airside.toml"

_Text = Annotated[Line, Field(pattern=r"^[^\x00]*$")]
_Texts = Annotated[list[_Text], Field(max_length=50)]


def clean_folder(folder: str | None) -> str | None:
    """Return a folder inside a repository in its plain spelling, or None for the root. Refuse one that leads out."""
    path = PurePosixPath(folder or "")
    if re.search(r"^(/|~/|[A-Za-z]:/)|[\\\x00-\x1f]", folder or "") or {"..", ".git"} & set(map(str.lower, path.parts)):
        detail = f"{folder!r} is not a folder inside the repository; write it from the root, such as packages/web."
        raise Problem("invalid", detail)
    return str(path) if path.parts else None


class RepoFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    setup: _Text | None = None
    checks: _Texts = []
    run: _Text | None = None
    folder: _Text | None = None
    copy_ignored: _Texts = []

    _clean_folder = field_validator("folder")(clean_folder)


def parse(content: bytes) -> RepoFile:
    """Read the file's content, or raise a `Problem` that names the mistake."""
    try:
        return RepoFile.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        is_unknown = fault["type"] == "extra_forbidden"
        cause = f"the settings are {', '.join(RepoFile.model_fields)}" if is_unknown else fault["msg"]
        raise Problem("invalid", f"`{fault['loc'][0]}` in {NAME} is not valid: {cause}.") from None
    except Problem as problem:
        raise Problem("invalid", f"`folder` in {NAME} is not valid: {problem.detail}") from None
    except UnicodeDecodeError:
        raise Problem("invalid", f"{NAME} is not UTF-8 text; save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Problem("invalid", f"{NAME} is not valid TOML: {error}.") from None

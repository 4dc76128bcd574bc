"""`airside.toml`, the settings that a repository keeps at the root of its target branch."""

import tomllib

from pydantic import BaseModel, ConfigDict, ValidationError

from airside_protocol.problems import Problem

NAME = "airside.toml"


class RepoFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    setup: str | None = None
    checks: list[str] = []
    run: str | None = None
    folder: str | None = None
    copy_ignored: list[str] = []


def parse(content: bytes) -> RepoFile:
    """Read the file's content, or raise a `Problem` that names the mistake."""
    try:
        return RepoFile.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Problem("invalid", f"`{fault['loc'][0]}` in {NAME} is not valid: {fault['msg']}.") from None
    except ValueError as error:
        raise Problem("invalid", f"{NAME} is not valid TOML: {error}.") from None

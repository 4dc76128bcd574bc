"""A daemon's settings: flags, then `AIRSIDE_DAEMON_*` variables, then what an earlier run remembered."""

import json
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from airside_chassis.home import home, write_private
from airside_daemon.sandbox.network.reach import endpoints_in
from airside_protocol.problems import Problem


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _server_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give the address that you open in a browser, such as https://airside.example.com")
    return parts.geturl().rstrip("/")


def _bearer(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("copy it exactly as `airside machine add` printed it")
    return token


def _service(address: str) -> str:
    if not endpoints_in([address]):
        raise ValueError(f"give a host with its port, such as localhost:5432, and not {address}")
    return address


Service = Annotated[str, AfterValidator(_service)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AIRSIDE_DAEMON_", env_ignore_empty=True, validate_default=False)

    url: Annotated[str, AfterValidator(_server_address)] = ""
    token: Annotated[str, AfterValidator(_bearer)] = Field("", repr=False)
    ca_file: AbsolutePath | None = None
    slots: int = Field(4, ge=1, le=10_000)
    labels: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    sandbox: bool = True
    sandbox_read: Annotated[list[AbsolutePath], NoDecode, BeforeValidator(_split)] = []
    sandbox_write: Annotated[list[AbsolutePath], NoDecode, BeforeValidator(_split)] = []
    sandbox_hosts: Annotated[list[Service], NoDecode, BeforeValidator(_split)] = []
    task_memory_gib: PositiveFloat | None = None
    task_processes: int = Field(1024, ge=16)
    log_level: str = Field("info", pattern="^(debug|info|warning|error)$")

    request_seconds: PositiveFloat = 5
    prepare_seconds: PositiveFloat = 10 * 60
    handshake_seconds: PositiveFloat = 30
    thread_seconds: PositiveFloat = 60
    first_output_seconds: PositiveFloat = 60
    inactive_seconds: PositiveFloat = 30 * 60
    tool_seconds: PositiveFloat = 2 * 60 * 60
    interrupt_seconds: PositiveFloat = 2
    park_seconds: PositiveFloat = 10 * 60
    background_seconds: PositiveFloat = 30 * 60
    check_seconds: PositiveFloat = 30 * 60
    check_rounds: int = Field(3, ge=1)
    checkpoint_seconds: PositiveFloat = 2 * 60
    worktree_days: PositiveFloat = 14
    worktree_gib: PositiveFloat = 20


def state_folder() -> Path:
    return home() / "daemon"


def _remembered_file() -> Path:
    return state_folder() / "settings.json"


def remembered() -> dict[str, Any]:
    try:
        return dict(json.loads(_remembered_file().read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise Problem("invalid", f"{_remembered_file()} is not a JSON object ({error}); fix or delete it.") from None


def remember(values: dict[str, Any]) -> None:
    earlier = remembered()
    if earlier | values != earlier:
        write_private(_remembered_file(), json.dumps(earlier | values, indent=2, default=str) + "\n")


def load_settings(flags: dict[str, Any]) -> Settings:
    try:
        given = Settings(**flags).model_dump(exclude_unset=True)
        earlier = {name: value for name, value in remembered().items() if name in Settings.model_fields}
        if given.get("url", earlier.get("url")) != earlier.get("url"):
            earlier.pop("token", None)  # a token goes only to the server that issued it
        settings = Settings(**earlier | given)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        raise Problem("invalid", f"The daemon's setting `{fault['loc'][0]}` is not valid: {reason}.") from None
    if not (settings.url and settings.token):
        raise Problem(
            "invalid",
            "A daemon needs `--url URL --token TOKEN` the first time. `airside machine add NAME` prints a token.",
        )
    return settings

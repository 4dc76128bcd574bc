"""The services' settings, read from `AIRSIDE_*` variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from airside_protocol.problems import Problem
from airside_store.clocks import Clocks

T = TypeVar("T")


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Listed = Annotated[list[T], NoDecode, BeforeValidator(_split)]


class Environment(BaseSettings):
    """A feature with settings of its own subclasses this."""

    model_config = SettingsConfigDict(env_prefix="AIRSIDE_", env_nested_delimiter="__", env_ignore_empty=True)


class StoreSettings(Environment):
    database_url: SecretStr
    database_connections: int = Field(10, ge=3)
    secret_key: SecretStr = Field(min_length=16)
    clocks: Clocks = Clocks()


class NatsSettings(Environment):
    nats_url: SecretStr
    secret_key: SecretStr = Field(min_length=16)


def _origin(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]\S*", url):
        raise ValueError("give the address that you open in a browser, such as https://airside.example.com")
    return url.rstrip("/")


class SiteSettings(Environment):
    public_url: Annotated[str, AfterValidator(_origin)] = "http://127.0.0.1:7420"


class Settings(StoreSettings, NatsSettings, SiteSettings):
    nats_websocket_url: str = ""
    redis_url: SecretStr
    host: str = "127.0.0.1"
    port: int = 7420
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_port: int | None = Field(None, ge=1, le=65535)
    traces_per_second: float = Field(10, gt=0)
    trusted_proxies: Listed[IPvAnyNetwork] = []
    drain_seconds: float = Field(0, ge=0)
    """How long to go on serving after SIGTERM while not ready, so that a load balancer can turn away first."""


S = TypeVar("S", bound=Environment)


def read(kind: type[S]) -> S:
    """A variable beats a file of the same name, in lower case, in `AIRSIDE_SECRETS_DIR`."""
    folder = os.environ.get("AIRSIDE_SECRETS_DIR") or None
    if folder and not Path(folder).is_dir():
        raise Problem("bad_setting", f"Check the setting AIRSIDE_SECRETS_DIR: there is no folder {folder}.")
    try:
        return kind(_secrets_dir=folder)
    except ValidationError as error:
        first = error.errors()[0]
        name = "AIRSIDE_" + "__".join(part for part in first["loc"] if isinstance(part, str)).upper()
        reason = first["msg"].removeprefix("Value error, ").lower()
        raise Problem("bad_setting", f"Check the setting {name}: {reason}.") from None

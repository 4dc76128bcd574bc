"""The services' settings, read from `AIRSIDE_*` variables."""

from typing import Literal, TypeVar

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from airside_protocol.problems import Problem
from airside_store.clocks import Clocks


class Environment(BaseSettings):
    """A feature with settings of its own subclasses this."""

    model_config = SettingsConfigDict(env_prefix="AIRSIDE_", env_nested_delimiter="__", env_ignore_empty=True)


class StoreSettings(Environment):
    database_url: SecretStr
    database_connections: int = Field(10, ge=3)
    secret_key: SecretStr = Field(min_length=16)
    clocks: Clocks = Clocks()


class Settings(StoreSettings):
    nats_url: SecretStr
    nats_websocket_url: str = ""
    redis_url: SecretStr
    public_url: str = "http://127.0.0.1:7420"
    host: str = "127.0.0.1"
    port: int = 7420
    log_level: Literal["debug", "info", "warning", "error"] = "info"


S = TypeVar("S", bound=Environment)


def read(kind: type[S]) -> S:
    try:
        return kind()
    except ValidationError as error:
        first = error.errors()[0]
        name = "AIRSIDE_" + "__".join(map(str, first["loc"])).upper()
        raise Problem("bad_setting", f"Check the setting {name}: {first['msg'].lower()}.") from None

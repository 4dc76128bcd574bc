"""Tokens are stored hashed, and secrets encrypted."""

import base64
import hmac
import secrets
from typing import Any

import orjson
from cryptography.fernet import Fernet, InvalidToken

from airside_protocol.problems import Conflict


def new_token(prefix: str) -> str:
    return prefix + secrets.token_hex(24)


def new_webhook_secret() -> str:
    """In the form that Standard Webhooks gives it."""
    return "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()


class Unreadable(Conflict):
    pass


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._fernet = Fernet(base64.urlsafe_b64encode(hmac.digest(secret_key.encode(), b"vault", "sha256")))

    def seal(self, value: Any) -> bytes:
        return self._fernet.encrypt(orjson.dumps(value))

    def open(self, sealed: bytes) -> Any:
        try:
            return orjson.loads(self._fernet.decrypt(sealed))
        except InvalidToken:
            detail = "A stored secret was encrypted with another key; set AIRSIDE_SECRET_KEY to the original one."
            raise Unreadable("wrong_secret_key", detail) from None

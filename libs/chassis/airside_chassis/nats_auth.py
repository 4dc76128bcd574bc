"""NATS configuration and auth callout: services use a password, and each machine gets only its own subjects."""

import base64
import binascii
import hmac
import json
import time
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from airside_protocol import limits, subjects

SERVICE_USER = "airside"
CALLOUT_SUBJECT = "$SYS.REQ.USER.AUTH"
_ACCOUNT_KEY_PREFIX = b"\x00"


def _signing_key(secret_key: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hmac.digest(secret_key.encode(), b"nats-issuer", "sha256"))


def issuer(secret_key: str) -> str:
    """The public account nkey by which NATS checks our answers."""
    raw = _ACCOUNT_KEY_PREFIX + _signing_key(secret_key).public_key().public_bytes_raw()
    return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode()


def server_config(secret_key: str, password: str, listen: str, websocket_listen: str) -> str:
    return f"""listen: "{listen}"
max_payload: {limits.NATS_MESSAGE_BYTES}
websocket {{ listen: "{websocket_listen}", no_tls: true }}
authorization {{
  timeout: 5
  users: [ {{ user: {SERVICE_USER}, password: {json.dumps(password)}, allowed_connection_types: [ "STANDARD" ] }} ]
  auth_callout {{ issuer: "{issuer(secret_key)}", auth_users: [ {SERVICE_USER} ] }}
}}
"""


def _encode(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _jwt(secret_key: str, claims: dict[str, Any]) -> bytes:
    header = {"typ": "JWT", "alg": "ed25519-nkey"}
    claims = {**claims, "iss": issuer(secret_key), "iat": int(time.time())}
    signed = b".".join(_encode(json.dumps(part).encode()) for part in (header, claims))
    return signed + b"." + _encode(_signing_key(secret_key).sign(signed))


def read_callout(request: bytes) -> dict[str, Any]:
    """Only the NATS server can publish on the callout's subject, so its signature needs no check."""
    callout: dict[str, Any] = json.loads(base64.urlsafe_b64decode(request.split(b".")[1] + b"=="))["nats"]
    return callout


def answer_callout(secret_key: str, callout: dict[str, Any], machine_id: str | None) -> bytes:
    verdict = {"error": "unknown token"}
    if machine_id:
        rights = {
            "pub": {"allow": [f"up.{machine_id}.*"]},
            "sub": {"allow": [f"down.{machine_id}.>", f"{subjects.inbox(machine_id)}.>"]},
            "resp": {"max": 1, "ttl": 600 * 10**9},  # to answer the services' calls
            "subs": -1,
            "data": -1,
            "payload": -1,
        }
        user = {"sub": callout["user_nkey"], "aud": "$G", "nats": {**rights, "type": "user", "version": 2}}
        verdict = {"jwt": _jwt(secret_key, user).decode()}
    response = {**verdict, "type": "authorization_response", "version": 2}
    return _jwt(secret_key, {"sub": callout["user_nkey"], "aud": callout["server_id"]["id"], "nats": response})

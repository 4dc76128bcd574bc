"""Linear's GraphQL API, as an OAuth app whose tokens rotate."""

import time
from collections.abc import Mapping
from typing import Any

from pydantic import SecretStr

from airside_connectors.interface import Answer, Link, Refused, Settings, Unavailable, setting

_RESERVE = 0.25
_AUTHORIZE = "An admin must run `airside connector authorize`."


class LinearSettings(Settings):
    client_id: str = setting("Client ID", "客户端 ID")
    client_secret: SecretStr = setting("Client secret", "客户端密钥")
    webhook_secret: SecretStr | None = setting("Webhook secret", "Webhook 密钥", None)
    members_may_ask: bool = setting("Every member but guests may ask", "访客以外的所有成员均可发起请求", False)
    api_url: str = setting("API address", "API 地址", "https://api.linear.app")


class Api:
    def __init__(self, settings: LinearSettings, link: Link) -> None:
        self._settings, self._link = settings, link
        self._url = settings.api_url.rstrip("/")
        self._tokens: dict[str, Any] = {}
        self.is_scarce = False
        """What is left of the rate limit is for questions, results and polling."""

    async def run(self, operation: str, **variables: Any) -> Any:
        body = {"query": operation, "variables": variables}
        rejected = None
        for _ in range(2):
            token = await self._token(rejected)
            headers = {"Authorization": f"Bearer {token}"}
            answer = await self._link.request("POST", f"{self._url}/graphql", json=body, headers=headers)
            if answer.status != 401 and "authentication error" not in _error_types(answer):
                return self._read(answer)
            rejected = token
        raise Unavailable(f"Linear does not accept Airside's token. {_AUTHORIZE}")

    def _read(self, answer: Answer) -> Any:
        self.is_scarce = any(_share_left(answer.headers, limit) < _RESERVE for limit in ("requests", "complexity"))
        result, types = answer.json(), _error_types(answer)
        if "ratelimited" in types:
            # The bucket refills all the time, so its reset is an upper bound.
            reset = float(answer.headers.get("x-ratelimit-requests-reset", "inf")) / 1000
            raise Unavailable("Linear's rate limit was reached.", min(max(reset - time.time(), 1), 30))
        if result.get("errors") or not result.get("data"):
            error = (result.get("errors") or [{}])[0]
            reason = error.get("extensions", {}).get("userPresentableMessage") or error.get("message", answer.status)
            is_final = types & {"invalid input", "forbidden", "user error", "graphql error", "feature not accessible"}
            raise (Refused if is_final else Unavailable)(f"Linear answered: {reason}")
        return result["data"]

    async def _token(self, rejected: str | None) -> str:
        def is_good(tokens: dict[str, Any]) -> bool:
            return bool(tokens) and tokens["access"] != rejected and time.time() < tokens["renew_at"]

        if not is_good(self._tokens):
            async with self._link.tokens() as tokens:
                if not tokens:
                    raise Unavailable(f"Linear has not granted access yet. {_AUTHORIZE}")
                if not is_good(tokens):  # unless another replica has just renewed them
                    tokens |= await self._grant(grant_type="refresh_token", refresh_token=tokens["refresh"])
            self._tokens = tokens
        return str(self._tokens["access"])

    async def authorize(self, code: str, redirect_uri: str) -> None:
        async with self._link.tokens() as tokens:
            tokens |= await self._grant(grant_type="authorization_code", code=code, redirect_uri=redirect_uri)
        self._tokens = tokens

    async def _grant(self, **form: str) -> dict[str, Any]:
        form |= {"client_id": self._settings.client_id}
        form |= {"client_secret": self._settings.client_secret.get_secret_value()}
        answer = await self._link.request("POST", f"{self._url}/oauth/token", data=form)
        grant = answer.json()
        if answer.status != 200:
            raise Unavailable(f"Linear gave no token ({grant.get('error', answer.status)}). {_AUTHORIZE}")
        renew_at = time.time() + 0.9 * grant["expires_in"]
        return {"access": grant["access_token"], "refresh": grant["refresh_token"], "renew_at": renew_at}


def _error_types(answer: Answer) -> set[str]:
    """The SDK reads `type`, and the docs `code`."""
    found = [error.get("extensions", {}) for error in answer.json().get("errors") or ()]
    return {str(each.get(key)).lower().replace("_", " ") for each in found for key in ("type", "code")}


def _share_left(headers: Mapping[str, str], limit: str) -> float:
    remaining, whole = (float(headers.get(f"x-ratelimit-{limit}-{part}", 1)) for part in ("remaining", "limit"))
    return remaining / max(whole, 1)

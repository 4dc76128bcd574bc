"""What the api asks of any replica: to check settings, test a connection, verify a webhook or finish OAuth."""

import functools
from typing import Any

import pydantic

from airside_chassis.service import Service
from airside_connectors import adapters
from airside_connectors.forge import Forge
from airside_connectors.interface import MALFORMED, Adapter, Refused, Unavailable, Unverified, Webhook
from airside_connectors.link import StoredLink
from airside_connectors.runner import describe
from airside_protocol.problems import Problem, Unauthenticated
from airside_store.connectors import catalog


def _traits(kind: type[Adapter[Any]]) -> dict[str, bool]:
    offers = {"webhooks": "receive", "listens": "listen", "oauth": "authorize_url"}
    traits = {trait: getattr(kind, method) is not getattr(Adapter, method) for trait, method in offers.items()}
    return traits | {"forge": issubclass(kind, Forge), "streams": kind.progress_seconds is not None}


@functools.cache
def _kinds() -> list[dict[str, Any]]:
    found = {name: adapters.load(name) for name in adapters.kinds()}
    return [
        {"kind": name, "title": kind.title, "settings": kind.settings_type.model_json_schema(), **_traits(kind)}
        for name, kind in found.items()
    ]


class Calls:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._links: dict[str, StoredLink] = {}

    async def _adapter(self, connector_id: str) -> Adapter[Any]:
        connector, link = await catalog.load(self._service.db, connector_id), self._links.get(connector_id)
        if link is None or link.connector["version"] != connector["version"]:
            link = self._links[connector_id] = StoredLink(self._service, connector)
        return link.adapter

    async def kinds(self) -> list[dict[str, Any]]:
        return _kinds()

    async def check(self, kind: str, settings: dict[str, Any], before: dict[str, Any] | None) -> dict[str, Any]:
        adapter = adapters.load(kind)
        given = {name: value for name, value in ((before or {}) | settings).items() if value not in (None, "")}
        try:
            checked = adapter.settings_type(**given)
        except pydantic.ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'settings'}: {e['msg']}" for e in error.errors())
            raise Problem("invalid", f"{faults}. `airside connector kinds {kind}` lists the settings.") from None
        # A secret must not follow a new address, and threads are known by numbers that another repository reuses.
        for name, value in adapter.settings_type(**before) if before else ():
            if (name.endswith("url") or name == "repository") and value != getattr(checked, name):
                raise Problem("invalid", f"A connector's {name} cannot be changed; add another connector.")
        shown = {name: value for name, value in checked if not isinstance(value, pydantic.SecretStr)}
        return {"settings": given, "shown": shown, "traits": _traits(adapter)}

    async def test(self, id: str) -> dict[str, Any]:
        adapter = await self._adapter(id)
        try:
            return {"ok": True, "message": await adapter.test()}
        except Exception as error:
            return {"ok": False, "message": describe(error)}

    async def receive(self, id: str, headers: dict[str, str], body: bytes) -> dict[str, Any] | None:
        try:
            return await (await self._adapter(id)).receive(Webhook(headers, body))
        except Unverified as error:
            raise Unauthenticated("bad_signature", str(error) or "The webhook could not be verified.") from None
        except MALFORMED:
            raise Problem("invalid", "The webhook's body is not the JSON that was expected.", 400) from None

    async def authorize_url(self, id: str, redirect_uri: str, state: str) -> str:
        return (await self._adapter(id)).authorize_url(redirect_uri, state)

    async def authorized(self, id: str, code: str, redirect_uri: str) -> None:
        await (await self._adapter(id)).authorized(code, redirect_uri)

    async def answer(self, name: str, arguments: dict[str, Any]) -> Any:
        try:
            return await getattr(self, name)(**arguments)
        except (Refused, Unavailable) as error:
            raise Problem("connector_failed", str(error), 409) from None

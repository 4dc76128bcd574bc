"""Signing in through an OpenID Connect provider."""

import functools
import re
import time
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import SecretStr

from airside_api import callers, entrance
from airside_api.callers import service_of
from airside_api.routing import API, make_router
from airside_chassis import settings
from airside_chassis.service import Service
from airside_protocol.problems import NotFound, Problem, Unauthenticated
from airside_protocol.resources.accounts import OidcStart, Redirect, SignInMethods
from airside_store import constraints
from airside_store.accounts import audit, identities, invitations, tokens, users

log = structlog.get_logger()
router = make_router("sign-in", prefix=API)

_COOKIE = "airside_oidc"
_SECONDS = 10 * 60
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,500}")


class OidcSettings(settings.Environment):
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_name: str = "single sign-on"
    oidc_domains: settings.Listed[str] = []  # noqa: RUF012
    """Someone with a verified email at one of them joins the first workspace uninvited."""


class Provider:
    def __init__(self, chosen: OidcSettings, public_url: str) -> None:
        if not chosen.oidc_client_id:
            raise Problem("bad_setting", "AIRSIDE_OIDC_ISSUER is set, so set AIRSIDE_OIDC_CLIENT_ID too.")
        self._chosen, self.name = chosen, chosen.oidc_name
        self._callback = f"{public_url}{API}/oidc/callback"
        self.domains = [domain.lower() for domain in chosen.oidc_domains]

    @functools.cached_property
    def _client(self) -> Any:
        from authlib.integrations.starlette_client import OAuth  # slow to import

        return OAuth().register(
            "provider",
            client_id=self._chosen.oidc_client_id,
            client_secret=self._chosen.oidc_client_secret.get_secret_value() or None,
            server_metadata_url=f"{self._chosen.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": 10},
        )

    async def begin(self) -> dict[str, Any]:
        """The `url` to visit, and the `state`, `nonce` and `code_verifier` to keep."""
        try:
            return dict(await self._client.create_authorization_url(self._callback))
        except Exception as error:
            raise self._failure(error) from None

    async def claims(self, code: str, flow: dict[str, Any]) -> identities.Claims:
        try:
            token = await self._client.fetch_access_token(
                self._callback, code=code, code_verifier=flow["code_verifier"]
            )
            claims = token["userinfo"] = await self._client.parse_id_token(token, flow["nonce"])
            if "email" not in claims and "userinfo_endpoint" in self._client.server_metadata:
                return {**await self._client.userinfo(token=token), **claims}
            return dict(claims)
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Problem:
        """Whatever the network or the provider does wrong, the person gets one answer and the operator the cause."""
        log.warning("oidc failed", reason=repr(error))
        return Problem("oidc_failed", f"Signing in with {self.name} failed; the server's log says why.", 502)


async def start(service: Service, app: FastAPI) -> None:
    chosen = settings.read(OidcSettings)
    app.state.oidc = Provider(chosen, service.settings.public_url) if chosen.oidc_issuer else None


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.oidc
    if provider is None:
        raise NotFound("oidc_off", "This server has no OIDC provider; its operator can set AIRSIDE_OIDC_ISSUER.")
    return provider


@router.get("/sign-in-methods")
async def list_sign_in_methods(request: Request) -> SignInMethods:
    return {"oidc": request.app.state.oidc and request.app.state.oidc.name}


@router.post("/oidc/start", response_model=Redirect)
async def start_oidc(request: Request, body: OidcStart) -> Response:
    """Where to send the browser. A cookie ties the provider's answer to this browser."""
    provider, db, user_id = _provider(request), service_of(request).db, None
    callers.require_same_origin(request)
    if body.get("connect"):
        user = await callers.user(request)
        tokens.Rights.of(user).require_full()
        user_id = user["user_id"]
    if invitation := body.get("invitation"):
        await invitations.preview(db, invitation)
    flow = await provider.begin()
    response = JSONResponse({"url": flow.pop("url")})
    path = body["next"] if _OWN_PATH.fullmatch(body.get("next", "")) else "/"
    flow |= {"next": path, "invitation": invitation, "user_id": user_id, "until": time.time() + _SECONDS}
    entrance.set_cookie(request, response, _COOKIE, db.vault.seal(flow).decode(), _SECONDS)
    return response


def _flow(request: Request, state: str) -> dict[str, Any]:
    try:
        flow: dict[str, Any] = service_of(request).db.vault.open(request.cookies.get(_COOKIE, "").encode())
        if flow["state"] == state and flow["until"] > time.time():
            return flow
    except (Problem, LookupError, TypeError):
        pass
    raise Unauthenticated("oidc_failed", "This browser did not start that sign-in, or it has expired.")


async def _finish(request: Request, code: str, state: str) -> Response:
    provider, flow, db = _provider(request), _flow(request, state), service_of(request).db
    claims = await provider.claims(code, flow)
    response = RedirectResponse(flow["next"], 303)
    try:
        async with users.write(db) as tx:
            if flow["user_id"]:
                await identities.connect(tx, flow["user_id"], claims)
            else:
                user_id = await identities.user_for(tx, claims, flow["invitation"], provider.domains)
                await entrance.admit_browser(request, response, tx, tokens.Rights(user_id), "oidc")
    except (Problem, *constraints.REFUSALS) as error:
        problem = await constraints.explain(db, error)
        address = entrance.address_of(request)
        await audit.failed_sign_in(db, flow["user_id"], method="oidc", reason=problem.code, address=address)
        raise problem from None
    return response


@router.get("/oidc/callback", status_code=303, response_class=Response)
async def finish_oidc(request: Request, code: str = "", state: str = "") -> Response:
    """The provider sends the browser here. A failure goes on to `/sign-in?error=CODE`."""
    try:
        response = await _finish(request, code, state)
    except Problem as problem:
        response = RedirectResponse(f"/sign-in?error={problem.code}", 303)
    response.delete_cookie(_COOKIE, path=API)
    return response

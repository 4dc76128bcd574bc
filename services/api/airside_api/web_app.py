"""Serves the built web app at every address that the API does not claim."""

from pathlib import Path

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

BUILD = Path(__file__).parent / "static"

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; worker-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
COMPRESSED_SUFFIXES = {"br": ".br", "gzip": ".gz"}


class WebApp(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        if path.startswith("assets/"):
            response = await self._asset(path, scope)
        elif not (BUILD / "index.html").exists():
            response = PlainTextResponse("The web app is not built. Run `npm ci && npm run build` in apps/web.", 503)
        else:
            is_file = path in {file.name for file in BUILD.iterdir()}
            response = await super().get_response(path if is_file else "index.html", scope)
            response.headers["Cache-Control"] = "no-cache"
        response.headers.update(SECURITY_HEADERS)
        return response

    async def _asset(self, path: str, scope: Scope) -> Response:
        """An asset's name holds its hash, and the build compresses each script and style sheet."""
        accepted = {coding.strip() for coding in Headers(scope=scope).get("accept-encoding", "").split(",")}
        coding = next((coding for coding in COMPRESSED_SUFFIXES if coding in accepted), None)
        if coding and path.endswith((".js", ".css")):
            response = await super().get_response(path + COMPRESSED_SUFFIXES[coding], scope)
            response.headers["Content-Encoding"] = coding
        else:
            response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        response.headers["Vary"] = "Accept-Encoding"
        return response

    async def check_config(self) -> None:
        """The API also runs in a checkout that has no build."""


def mount(app: FastAPI) -> None:
    web_app = WebApp(directory=BUILD, check_dir=False)
    not_found = app.router.default

    async def unclaimed(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and scope["path"].split("/")[1] != "api"
        await (web_app if is_page else not_found)(scope, receive, send)

    # The router's last resort rather than a catch-all route, so that the API keeps its own 404 and 405 answers.
    app.router.default = unclaimed

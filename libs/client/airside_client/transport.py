"""Requests, retries and errors."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from airside_protocol import limits
from airside_protocol.problems import Problem

# Repeating a POST is safe, because each carries an Idempotency-Key.
_RETRY = urllib3.Retry(
    total=3, connect=1, backoff_factor=0.2, status_forcelist=(502, 503), allowed_methods=None,
    raise_on_status=False, respect_retry_after_header=False, redirect=False,
)  # fmt: skip


def segment(name: object) -> str:
    """A name as one segment of a path."""
    return quote(str(name), safe="").replace(".", "%2E")


class Transport:
    """A path is relative to the workspace, or, if it starts with a slash, to `/api/v1`."""

    def __init__(self, url: str, token: str, workspace: str = "main", *, timeout: float = 120) -> None:
        self.url, self.token, self.workspace = url.rstrip("/"), token.strip(), workspace
        self._pool = urllib3.PoolManager(maxsize=16, timeout=urllib3.Timeout(connect=10, read=timeout))

    def address(self, path: str, **query: Any) -> str:
        prefix = "" if path.startswith("/") else f"/workspaces/{segment(self.workspace)}/"
        given = {name: value for name, value in query.items() if value is not None}
        return f"{self.url}/api/v1{prefix}{path}" + (f"?{urlencode(given, doseq=True)}" if given else "")

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        headers: Mapping[str, str] | None = None,
        stream: bool = False,
        **query: Any,
    ) -> urllib3.BaseHTTPResponse:
        """`body` is bytes, a file, or a value to send as JSON. An error status raises `Problem`."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if method == "POST" and self.token:
            sent["Idempotency-Key"] = os.urandom(16).hex()
        if isinstance(body, dict | list):
            body, sent["Content-Type"] = json.dumps(body).encode(), "application/json"
        try:
            response = self._pool.request(
                method, self.address(path, **query), body=body, headers=sent | dict(headers or {}),
                retries=_RETRY, redirect=False, preload_content=not stream,
            )  # fmt: skip
        except urllib3.exceptions.HTTPError as error:
            raise self._unreachable(getattr(error, "reason", error)) from None
        if response.status < 300:
            return response
        if response.headers.get("content-type") != "application/problem+json":
            raise self._unexpected(response)
        problem = response.json()
        raise Problem(problem["code"], problem["detail"], response.status)

    def _unexpected(self, response: urllib3.BaseHTTPResponse) -> Problem:
        detail = f"{self.url} answered {response.status}, but not as Airside does; check the URL."
        return Problem("unexpected_reply", detail, response.status)

    def _unreachable(self, cause: object) -> Problem:
        if isinstance(cause, urllib3.exceptions.SSLError):
            return Problem("unreachable", f"TLS with {self.url} failed ({cause}); check its certificate.", 503)
        detail = f"Airside is not answering at {self.url}; start it with `airside up`, or check AIRSIDE_URL."
        return Problem("unreachable", detail, 503)

    def _call(self, method: str, path: str, body: Any, query: dict[str, Any]) -> Any:
        response = self.send(method, path, body, **query)
        try:
            return response.json() if response.data else None
        except ValueError:
            raise self._unexpected(response) from None

    def get(self, path: str, /, **query: Any) -> Any:
        return self._call("GET", path, None, query)

    def post(self, path: str, body: Any = None, /, **query: Any) -> Any:
        return self._call("POST", path, body, query)

    def put(self, path: str, body: Any = None, /, **query: Any) -> Any:
        return self._call("PUT", path, body, query)

    def patch(self, path: str, body: Any, /, **query: Any) -> Any:
        return self._call("PATCH", path, body, query)

    def delete(self, path: str, /, **query: Any) -> Any:
        return self._call("DELETE", path, None, query)

    def each(self, path: str, /, **query: Any) -> Iterator[Any]:
        """Every row of a list, page by page."""
        query = {"limit": limits.PAGE_ROWS, **query}
        while True:
            page = self.get(path, **query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def all(self, path: str, /, **query: Any) -> list[Any]:
        return list(self.each(path, **query))

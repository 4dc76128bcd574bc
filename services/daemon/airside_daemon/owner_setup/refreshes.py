"""Decides what may leave a session's copy of a sign-in: new tokens for an entry that the owner already has."""

import base64
import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from airside_daemon.owner_setup.documents import children, descendants

_TOKEN = re.compile(r"[\w.+/=-][\w.~+/=:|-]{0,16383}", re.A)
"""No CLI takes such a word for a command, a variable, a file or a list of addresses."""
_DUE_SECONDS = 300
"""How long before a token expires the CLIs refresh it."""
_FIRST_MILLISECONDS = 10**11


def take_refreshes(real: Any, given: Any, found: Any, refreshed: re.Pattern[str]) -> None:
    """Copy into `real` the refreshes that turned `given` into `found`. An entry that changed in `real` too stays."""
    for current, old, new in _entries(real, given, found):
        fields = [key for key, value in old.items() if refreshed.fullmatch(str(key)) and not children(value)]
        changes = {key: new[key] for key in fields if key in new and new[key] != old[key]}
        untouched = all(key in current and current[key] == old[key] for key in fields)
        if untouched and all(_may_replace(old[key], value) for key, value in changes.items()):
            current.update(changes)


def _entries(*versions: Any) -> Iterator[tuple[Any, ...]]:
    """Yield each table that all the versions have, as it is in each."""
    if all(isinstance(version, dict) for version in versions):
        yield versions
        for key in list(versions[0]):
            yield from _entries(*(version.get(key) for version in versions))


def _may_replace(old: Any, new: Any) -> bool:
    if isinstance(old, str):
        same_account = isinstance(new, str) and _claims(old).get("sub") == _claims(new).get("sub")
        return same_account and bool(_TOKEN.fullmatch(new))
    return type(old) in (int, float) and type(new) in (int, float) and 0 < new < 2**63


def _claims(token: str) -> dict[str, Any]:
    """Return what a JSON Web Token says, and nothing for any other text."""
    with contextlib.suppress(ValueError, IndexError):
        if isinstance(claims := json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")), dict):
            return claims
    return {}


def is_due(sign_in: Any) -> bool:
    """Tell whether a CLI that starts with this sign-in will refresh it at once."""
    for spot in descendants(sign_in):
        expiry = spot.value if re.fullmatch(r"expires(_?at)?|expiry_date", str(spot.key), re.I) else None
        if spot.key == "access_token" and isinstance(spot.value, str):
            expiry = _claims(spot.value).get("exp")
        if isinstance(expiry, int | float) and expiry > 0:
            seconds = expiry / 1000 if expiry > _FIRST_MILLISECONDS else expiry
            if seconds < time.time() + _DUE_SECONDS:
                return True
    return False

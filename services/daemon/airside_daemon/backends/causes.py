"""Tells from a provider's status and a CLI's words why a turn failed."""

import re

from airside_protocol.failures import FailureCode

_STATUS = r"(?:status|code|error|http|^)\W{0,4}"

# In order: an exhausted quota and a full context arrive under statuses that otherwise mean something else.
_WORDS_OVER_STATUS: dict[FailureCode, str] = {
    "quota_exhausted": r"insufficient.?quota|exceeded your current quota|usage.?limit|spend.?limit|credit balance"
    r"|hit your \w* ?limit|(?:out of|add|add more) credits|billing.error|insufficient (?:balance|credits)|daily quota",
    "context_full": r"context.?(?:window|length|limit).{0,20}exceed|prompt is too long|maximum context length"
    r"|exceeds? the context|context.overflow|input token count.{0,30}exceeds",
}
_WORDS: dict[FailureCode, str] = {
    "signed_out": rf"{_STATUS}401\b|unauthori[sz]ed|authenticat\w+.?(?:error|failed|required)|not (?:logged|signed) in"
    r"|(?:invalid|incorrect|missing|no) (?:x-)?api.?key|api key (?:is )?(?:not valid|missing)|run /login"
    r"|token has expired|failed to resolve provider",
    "rate_limited": rf"{_STATUS}429\b|rate.?limit|too many requests|resource.exhausted",
    "provider_unavailable": rf"{_STATUS}5\d\d\b|overloaded|internal.?server.?error|service unavailable|bad gateway"
    r"|connection.?(?:error|refused|reset|failed)|unable to connect|econn(?:refused|reset)|enotfound|fetch failed"
    r"|stream.?disconnected|request timed out|network error",
    "disk_full": r"no space left on device|enospc",
}
_STATUSES: dict[int, FailureCode] = {
    401: "signed_out",
    402: "quota_exhausted",
    408: "provider_unavailable",
    429: "rate_limited",
}


def _named(message: str, words: dict[FailureCode, str]) -> FailureCode | None:
    return next((code for code, pattern in words.items() if re.search(pattern, message, re.I | re.M)), None)


def cause_of(message: str, status: object = None) -> FailureCode | None:
    by_status = None
    if isinstance(status, int):
        by_status = "provider_unavailable" if status >= 500 else _STATUSES.get(status)
    return _named(message, _WORDS_OVER_STATUS) or by_status or _named(message, _WORDS)

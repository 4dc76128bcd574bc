"""Decides which parts of a variable, an address or a command line have to be masked."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, unquote_plus

SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)(_|$)"
    r"|(^|_)(PASS|PW|PAT|PIN|SK|SALT)(_|$)|_PWD$",
    re.I,
)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|enabled|disabled|\W*|\d", re.I)
_ORDINARY = re.compile(
    r"dev(elopment)?|prod(uction)?|test(ing)?|stag(e|ing)|local(host)?|preview|sandbox|release|default|auto|always|never"
    r"|trace|debug|verbose|info|warn(ing)?|error|critical|silent|quiet|strict|required?|low|medium|high|main|master"
    r"|latest|stable|json|text|https?|file|memory|console|public|private|root|admin|user|password|secret|example"
    r"|postgres(ql)?|mysql|sqlite3?|redis|smtp|database|utf-?8|[a-z]{2}[_-][a-z]{2}(\.utf-?8)?|[a-z]{2}-[a-z]+-\d"
    r"|v?\d{1,5}(\.\d{1,3}){0,3}|/(api|mcp|sse|v\d)(/(api|mcp|sse|v\d))*/?",
    re.I,
)
_ADDRESS = re.compile(
    r"[a-z][\w+.:-]*://(?:(?P<user>[^\s/:@]*)(?::(?P<password>[^\s/]*))?@)?(?P<host>[^\s/?#;]*)"
    r"(?P<path>[^\s?#;]*)(?P<query>\S*)",
    re.I,
)
_SHORTEST = 4
_LONG = 8
_TOKEN_LENGTH = 16


def of_variable(name: str, value: str) -> Iterator[str]:
    """Yield what to mask of a value that a member entered: all of it, unless that would garble ordinary text."""
    value = value.strip()
    if _SWITCH.fullmatch(value):
        return
    is_named = bool(SECRET_NAME.search(name.replace("-", "_")))
    if len(value) >= _SHORTEST and (not _ORDINARY.fullmatch(value) or (is_named and value.isdigit())):
        yield value
        yield from _inside(value)
    elif is_named:  # a password such as `postgres` is hidden where it stands beside its name
        yield f"{name}={value}"


def of_env_file(name: str, value: str) -> Iterator[str]:
    """Yield what to mask of a `.env` file's value. Most of these are settings, so plain ones are left alone."""
    if not SECRET_NAME.search(name):
        is_plain_address = _ADDRESS.fullmatch(value) and not any(of_address(value))
        is_short_word = len(value) < _LONG and not (re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
        if is_plain_address or is_short_word or re.fullmatch(r"[.~]{0,2}(/[a-z_.-]+)+/?", value):
            return
    yield from of_variable(name, value)


def of_address(address: str) -> Iterator[str]:
    """Yield an address's credentials, the values of its query, and the steps of its path that are no plain words."""
    if not (parts := _ADDRESS.fullmatch(address)):
        return
    named = [("password", unquote(parts["password"] or ""))]
    if parts["user"] and (not parts["password"] or len(parts["user"]) >= _TOKEN_LENGTH):
        named.append(("", unquote(parts["user"])))
    for step in parts["path"].split("/"):
        if len(step) >= _TOKEN_LENGTH or (len(step) >= _LONG and not re.fullmatch(r"[a-z_.-]+", step)):
            named.append(("", step))
    for pair in re.split("[?#&;]", parts["query"]):
        name, _, value = pair.partition("=") if "=" in pair else ("", "", pair)
        named += [("password" if name == "pwd" else name, spelled) for spelled in {value, unquote_plus(value)}]
    for name, value in named:
        yield from of_variable(name, value)


def of_arguments(arguments: Iterable[str]) -> Iterator[str]:
    """Yield the secrets on a server's command line: in addresses, after a telling option, or shaped like a token."""
    option = ""
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals or "://" in name:
            name, value = option, argument
        option = argument if argument.startswith("-") and not equals else ""
        is_token = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\w[\w+=-]{15,}", value)
        if not option and (is_token or SECRET_NAME.search(name.replace("-", "_"))):
            yield from of_variable(name, value)
        else:
            yield from _inside(value)


def _inside(value: str) -> Iterator[str]:
    """Yield the parts that may be printed alone: an address's secrets, a key's lines, the token after `Bearer`."""
    words = re.split(r"""[\s"',]+|\\n""", value)
    for word in words:
        if "://" in word:
            yield from of_address(word)
        elif len(words) > 1 and len(word) >= _TOKEN_LENGTH and re.fullmatch(r"(?=.*\d)[\w+/=.~-]+", word):
            yield word

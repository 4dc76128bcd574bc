"""One spelling for each git remote, so that two clones of it can be recognised."""

import posixpath
import re

_URL = re.compile(r"[A-Za-z][\w+.-]*://(?:[^/]*@)?(?P<host>[\w.-]+|\[[\w:.]+\])(?::\d*)?/(?P<path>[^?#]*).*")
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[\w.-]+|\[[\w:.]+\])[:/](?!:|//)(?P<path>.*)")

# Forges whose SSH and HTTPS addresses differ by more than the scheme.
_RESPELLINGS = (
    (r"^(?:ssh\.|altssh\.|www\.)(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"/_git/", "/"),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket Data Center
)


def identify(remote: str) -> str | None:
    """Return a remote as `host/path` or as an absolute path, with no credentials. None if it is neither.

    What it returns is returned unchanged when given again.
    """
    remote = remote.strip().removeprefix("file://")
    if remote.startswith("/"):
        return posixpath.normpath(remote).removesuffix("/.git")
    parts = (_URL if "://" in remote else _SCP).fullmatch(remote)
    if parts is None or parts["host"].startswith("."):
        return None
    path = parts["path"].lower().strip("/").removesuffix(".git").rstrip("/")
    identity = f"{parts['host'].lower()}/{path}"
    for pattern, spelling in _RESPELLINGS:
        identity = re.sub(pattern, spelling, identity)
    return identity if path else None

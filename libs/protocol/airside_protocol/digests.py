"""How a token is hashed. A daemon sends the digest of a task's token, which the server later looks up."""

import hashlib


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()

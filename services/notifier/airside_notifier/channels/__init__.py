"""One module for each channel, imported on first use. Its `send` returns the receiver's status, or raises."""

from dataclasses import dataclass
from typing import Any

import orjson

from airside_chassis.notices import NoticeSettings


class Undelivered(Exception):
    """`final` if trying again cannot help, and `gone` if the endpoint itself is no more."""

    def __init__(self, reason: str, status: int | None = None, *, final: bool = False, gone: bool = False) -> None:
        super().__init__(reason)
        self.status, self.final, self.gone = status, final or gone, gone


@dataclass(frozen=True, slots=True)
class Parcel:
    id: str
    """The same in every attempt."""
    address: str
    secret: Any
    payload: str
    settings: NoticeSettings

    def as_message(self) -> dict[str, str]:
        """A notice's `title`, `body` and `url`."""
        notice = orjson.loads(self.payload)
        title = " ".join(f"{notice['issue'] or ''} {notice['title']}".split()) or "Airside"
        body = ": ".join(filter(None, (notice["summary"], notice["body"])))
        return {"title": title, "body": body, "url": self.settings.public_url + notice["path"]}

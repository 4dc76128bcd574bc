"""Web push: encrypted for one browser, and signed with the server's VAPID key."""

import time
from urllib.parse import urlsplit

import orjson
from py_vapid import Vapid  # type: ignore[import-untyped]
from pywebpush import WebPusher  # type: ignore[import-untyped]

from airside_notifier.channels import Parcel
from airside_notifier.channels.posting import post

_DAY = 24 * 60 * 60
_TITLE_CHARACTERS, _BODY_CHARACTERS = 120, 400  # a push service need take no more than 4,096 bytes


async def send(parcel: Parcel) -> int:
    # A repeat replaces the first copy: at the push service by its Topic, and on the screen by its tag.
    tag = parcel.id.replace("-", "")
    message = parcel.as_message()
    message |= {"title": message["title"][:_TITLE_CHARACTERS], "body": message["body"][:_BODY_CHARACTERS], "tag": tag}
    body = WebPusher({"endpoint": parcel.address, "keys": parcel.secret}).encode(orjson.dumps(message), "aes128gcm")
    service, own = urlsplit(parcel.address), urlsplit(parcel.settings.public_url)
    claims = {
        "aud": f"{service.scheme}://{service.netloc}",
        "sub": f"https://{own.hostname}",
        "exp": int(time.time()) + _DAY // 2,
    }
    headers = Vapid(parcel.settings.push_key, {"no-strict": True}).sign(claims)
    headers |= {"Content-Encoding": "aes128gcm", "TTL": str(_DAY), "Topic": tag}
    return await post(parcel, body["body"], headers, gone=[404, 410])

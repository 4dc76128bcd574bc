"""A POST that is signed as Standard Webhooks specifies."""

from datetime import UTC, datetime

from standardwebhooks import Webhook

from airside_notifier.channels import Parcel
from airside_notifier.channels.posting import post


async def send(parcel: Parcel) -> int:
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": parcel.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(parcel.secret).sign(parcel.id, now, parcel.payload),
    }
    return await post(parcel, parcel.payload.encode(), headers, gone=[410])

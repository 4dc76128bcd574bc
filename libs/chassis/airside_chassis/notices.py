"""Settings for what leaves the server, which the api checks and the notifier obeys."""

import hmac
from functools import cached_property
from typing import Annotated

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import AnyUrl, Field, IPvAnyNetwork, PositiveFloat, SecretStr, UrlConstraints

from airside_chassis.settings import Listed, SiteSettings


class NoticeSettings(SiteSettings):
    secret_key: SecretStr
    outbound_allow: Listed[IPvAnyNetwork] = []  # noqa: RUF012
    smtp_url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps"], host_required=True)] | None = Field(
        None, repr=False
    )
    mail_from: str = Field("Airside <airside@localhost>", pattern=r"^[^\r\n]+@[^\r\n]+$")
    delivery_timeout: PositiveFloat = 15
    delivery_retries: Listed[PositiveFloat] = [5, 60, 300, 1800, 7200, 18000, 36000, 36000]  # noqa: RUF012

    @cached_property
    def push_key(self) -> ec.EllipticCurvePrivateKey:
        """Derived, so that every replica has the same one and a backup needs nothing more."""
        seed = hmac.digest(self.secret_key.get_secret_value().encode(), b"web push", "sha256")
        return ec.derive_private_key(int.from_bytes(seed[:31]) + 1, ec.SECP256R1())

    @property
    def push_public_key(self) -> bytes:
        point = serialization.PublicFormat.UncompressedPoint
        return self.push_key.public_key().public_bytes(serialization.Encoding.X962, point)

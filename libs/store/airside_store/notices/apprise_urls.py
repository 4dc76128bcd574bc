"""The Apprise URLs that a member may give."""

import logging
from typing import Any

from airside_protocol.problems import Problem

SCHEMES = frozenset(
    "apprise apprises bark barks chanify dingtalk discord feishu form forms gchat gotify gotifys hassio hassios ifttt "  # noqa: SIM905
    "join json jsons lark line matrix matrixs mmost mmosts nctalk nctalks ntfy ntfys opsgenie pagerduty pbul pover "
    "pushdeer pushdeers pushplus rocket rockets schan signal signals slack tgram twilio webex wecombot whatsapp "
    "workflow workflows wxpusher wxteams xml xmls zulip".split()
)
"""Those that only speak HTTP. Others reach the server's own desktop, devices, logs or programs."""


def load(url: str) -> Any:
    """The Apprise service for a URL, unable to read files or follow redirects. Slow, as it imports Apprise."""
    if url.partition("://")[0].lower() not in SCHEMES:
        raise Problem("scheme_refused", f"An Apprise URL's scheme must be one of: {', '.join(sorted(SCHEMES))}.")
    import apprise

    logging.getLogger("apprise").propagate = False  # it logs parts of URLs, which are secrets
    asset = apprise.AppriseAsset(allow_path="", allow_url="", async_mode=False, app_id="Airside", app_desc="Airside")
    service = apprise.Apprise.instantiate(url, asset=asset)
    if service is None:
        raise Problem("invalid", "Apprise cannot read that URL; check it against Apprise's page for the service.")
    service.redirects = False
    return service

"""Plain-text mail through the operator's SMTP server."""

import hashlib
from email.message import EmailMessage
from email.utils import formatdate
from urllib.parse import unquote

import aiosmtplib

from airside_notifier.channels import Parcel, Undelivered


def _compose(parcel: Parcel) -> EmailMessage:
    notice, mail = parcel.as_message(), EmailMessage()
    mail["From"], mail["To"], mail["Date"] = parcel.settings.mail_from, parcel.address, formatdate(usegmt=True)
    mail["Subject"] = notice["title"].replace("=?", "= ?")  # or it would be decoded as an encoded word
    domain = mail["From"].addresses[0].domain
    mail["Message-ID"] = f"<{parcel.id}@{domain}>"
    mail["References"] = f"<{hashlib.sha256(notice['url'].encode()).hexdigest()[:32]}@{domain}>"  # a thread per page
    mail["Auto-Submitted"] = "auto-generated"
    footer = "Choose what Airside mails you in its settings, or with `airside notify set`."
    mail.set_content(f"{notice['body']}\n\n{notice['url']}\n\n-- \n{footer}\n", cte="quoted-printable")
    return mail


async def send(parcel: Parcel) -> None:
    server = parcel.settings.smtp_url
    if server is None:
        raise Undelivered("The notifier has no AIRSIDE_SMTP_URL.")
    implicit_tls = server.scheme == "smtps"
    try:
        await aiosmtplib.send(
            _compose(parcel),
            recipients=[parcel.address],
            hostname=(server.host or "").strip("[]"),
            port=server.port,
            username=server.username and unquote(server.username),
            password=server.password and unquote(server.password),
            use_tls=implicit_tls,
            start_tls=True if server.password and not implicit_tls else None,  # a password never travels in the clear
        )
    except aiosmtplib.SMTPRecipientsRefused as error:
        refusal = error.recipients[0]
        reason = f"The mail server refused the address: {refusal.message}"
        raise Undelivered(reason, refusal.code, final=refusal.code >= 500) from None
    except aiosmtplib.SMTPException as error:
        raise Undelivered(f"The mail server failed: {error.message}", getattr(error, "code", None)) from None

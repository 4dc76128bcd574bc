"""Signing in to the mail server."""

import asyncio
import json
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from airside_chassis.notices import NoticeSettings
from airside_cli.stack.ports import free_port
from airside_notifier.channels import Parcel, Undelivered, email

NOTICE = json.dumps({"issue": None, "title": "Hello", "summary": "", "body": "", "path": "/main/inbox"})


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate for localhost that this process trusts."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day, pem = datetime.now(UTC), timedelta(days=1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "server.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def send(scheme, logins, **security):
    def authenticate(_server, _session, _envelope, _mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    port = free_port()
    options = {"authenticator": authenticate, "auth_require_tls": False, "server_hostname": "mail", **security}
    server = Controller(Sink(), hostname="127.0.0.1", port=port, ready_timeout=60, **options)
    server.start()
    try:
        settings = NoticeSettings(secret_key="key", smtp_url=f"{scheme}://me%40example.com:p%2Fw@localhost:{port}")
        asyncio.run(email.send(Parcel("id", "ann@example.com", None, NOTICE, settings)))
    finally:
        server.stop()


@pytest.mark.parametrize(("scheme", "option"), [("smtp", "tls_context"), ("smtps", "ssl_context")])
def test_it_signs_in_over_tls(tls, scheme, option):
    send(scheme, logins := [], **{option: tls})
    assert logins == [(b"me@example.com", b"p/w")]


def test_a_password_is_never_sent_in_the_clear():
    with pytest.raises(Undelivered, match="STARTTLS"):
        send("smtp", logins := [])
    assert logins == []

"""Webhooks, email, web push and Apprise, each against a server on loopback."""

import asyncio
import base64
import email
import email.policy
import json
import os

import http_ece
import pytest
from aiosmtpd.controller import Controller
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid
from standardwebhooks import Webhook, WebhookVerificationError

from airside_cli.stack.ports import free_port
from airside_protocol.problems import Problem
from airside_store.notices import deliveries, webhooks
from tests.support.members import add_member
from tests.support.notices import emit, member_id, settle, transaction
from tests.support.receiver import Receiver
from tests.support.stack import wait_for


class Mailbox:
    def __init__(self):
        self.mail, self.replies, self.port = [], {}, free_port()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        envelope.rcpt_tos.append(address)
        return (self.replies.get(address) or ["250 OK"]).pop(0)

    async def handle_DATA(self, _server, _session, envelope):
        self.mail.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def of(self, address):
        return [message for message in self.mail if message["To"] == address]


@pytest.fixture(scope="module")
def mailbox():
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, ready_timeout=60, server_hostname="mail")
    server.start()
    yield mailbox
    server.stop()


@pytest.fixture(scope="module")
def sender(new_module_stack, mailbox):
    env = {
        "AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1",
        "AIRSIDE_SMTP_URL": f"smtp://127.0.0.1:{mailbox.port}",
        "AIRSIDE_MAIL_FROM": "Board <board@example.com>",
        "AIRSIDE_DELIVERY_RETRIES": "0.05, 0.05",
        "AIRSIDE_DELIVERY_TIMEOUT": 90,
        "AIRSIDE_CLOCKS__SWEEP": 0.2,
    }
    return new_module_stack(env, ["--no-daemon"])


@pytest.fixture
def team(sender):
    return sender.new_workspace()


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def finished(client, path, count=1):
    """The log, oldest first, once it has that many deliveries and none is pending."""

    def log():
        rows = client.all(f"{path}/deliveries")[::-1]
        return len(rows) >= count and all(row["state"] != "pending" for row in rows) and rows

    return wait_for(log)


def statuses(delivery):
    return [attempt["status"] for attempt in delivery["attempts"]]


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def browser(endpoint):
    """A subscription, and the function that opens what is pushed to it."""
    key, auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
    point = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    keys = {"p256dh": base64url(point), "auth": base64url(auth)}
    subscription = {"endpoint": endpoint, "expirationTime": None, "keys": keys}
    return subscription, lambda body: json.loads(http_ece.decrypt(body, private_key=key, auth_secret=auth))


def test_a_webhook_is_signed_retried_and_logged(team, receiver):
    receiver.statuses["/hook"] = [500, 307]
    secret = team.json("webhook", "add", "CI", f"{receiver.url}/hook", "--event", "issue.created")["secret"]
    issue = team.client.issues.create({"title": "你好"})
    team.client.issues.comment(issue["key"], "Not followed")

    (delivery,) = finished(team.client, "webhooks/ci")
    assert (delivery["state"], statuses(delivery)) == ("delivered", [500, 307, 200])
    assert [request.path for request in receiver.requests] == ["/hook"] * 3
    for request in receiver.requests:
        sent = Webhook(secret).verify(request.body, request.headers)
        assert (sent["type"], sent["data"]["issue"]["title"]) == ("issue.created", "你好")
        assert request.headers["webhook-id"] == delivery["id"]
    assert secret not in json.dumps(team.client.all("webhooks"))

    rotated = team.json("webhook", "rotate", "ci")["secret"]
    team.cli("webhook", "retry", "ci", delivery["id"][:8])
    again = receiver.wait("/hook", 4)[3]
    assert Webhook(rotated).verify(again.body, again.headers) == sent
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(again.body, again.headers)
    assert "issue.created" in team.cli("webhook", "log", "ci").stdout


def test_a_webhook_gives_up_and_one_that_is_gone_is_disabled(team, receiver):
    receiver.statuses = {"/down": [503] * 9, "/gone": [410]}
    for name in ("down", "gone"):
        team.client.post("webhooks", {"name": name, "url": f"{receiver.url}/{name}", "events": ["task.*"]})
        team.client.post(f"webhooks/{name}/test")
    (down,), (gone,) = finished(team.client, "webhooks/down"), finished(team.client, "webhooks/gone")
    assert (down["state"], statuses(down), statuses(gone)) == ("failed", [503] * 3, [410])
    assert wait_for(lambda: team.client.all("inbox"))[0]["title"] == "Webhook gone was disabled"
    assert not team.client.get("webhooks/gone")["enabled"]


def test_a_webhook_carries_nothing_private_and_a_stalled_one_delays_no_other(team, sender, receiver):
    me = member_id(team.client)
    receiver.statuses["/stalled"] = ["hold"] * 100
    team.client.post("webhooks", {"name": "stalled", "url": f"{receiver.url}/stalled"})
    team.client.post("webhooks", {"name": "all", "url": f"{receiver.url}/all"})

    async def write():
        async with transaction(sender, team.slug) as tx:
            for _ in range(70):
                tx.emit("sample.seen")
            tx.emit("session.prompted", private_to=me)
            tx.emit("notice", to=[me], title="Private")
            tx.emit("activity.created", first=1, last=1)

    asyncio.run(write())
    sender.client.issues.create({"title": "In another workspace"})
    settle(sender)
    finished(team.client, "webhooks/all", 71)
    assert sorted(request.json()["type"] for request in receiver.at("/all")) == ["sample.seen"] * 70 + [
        "webhook.created"
    ]
    assert len(receiver.at("/stalled")) < 8


def test_a_feature_can_queue_its_own_payload_for_one_endpoint(team, sender, receiver):
    async def write():
        async with transaction(sender, team.slug) as tx:
            fields = {"name": "hosted agent", "url": f"http://localhost:{receiver.server_port}/agent"}
            endpoint_id, secret = await webhooks.create(tx, fields, [], follows_events=False)
            await deliveries.queue(tx, endpoint_id, "session.created", {"prompt": "Go"})
            return secret

    secret = asyncio.run(write())
    (request,) = receiver.wait("/agent")
    assert Webhook(secret).verify(request.body, request.headers)["data"] == {"prompt": "Go"}
    assert team.client.all("webhooks") == []


def test_email_carries_what_the_member_chose_and_text_stays_text(team, sender, mailbox):
    address = f"ann-{team.slug}@example.com"
    ann = add_member(team, "Ann", email=address, password="a long enough password")
    assert ann.get("notifications")["email_address"] == address
    mailbox.replies[address] = ["451 Try later"]
    title = "Bcc: x@example.com =?utf-8?q?=0AX-Injected:_1?= 修复"
    key = team.client.issues.create({"title": title, "to": "Ann"})["key"]
    team.client.issues.comment(key, "Not mailed by default")
    settle(sender)
    ann.patch("notifications", {"email": ["comment"]})
    team.client.issues.comment(key, "@Ann is no longer mailed for this")
    team.client.issues.comment(key, "Mailed\n.\n你好")
    settle(sender)

    assigned, comment = finished(ann, "notifications", 2)
    assert (statuses(assigned), assigned["state"]) == ([451, None], "delivered")
    mail = {message["Message-ID"]: message for message in mailbox.of(address)}
    assert len(mailbox.of(address)) == 2
    first, second = (mail[f"<{delivery['id']}@example.com>"] for delivery in (assigned, comment))
    assert first["Subject"] == f"{key} {title.replace('=?', '= ?')}"
    assert "X-Injected" not in first
    assert first["References"] == second["References"]
    text = second.get_content().replace("\r\n", "\n")
    assert f"commented: Mailed\n.\n你好\n\n{sender.url}/{team.slug}/issues/{key}\n" in text


def test_web_push_is_encrypted_for_the_browser_and_a_lapsed_one_is_forgotten(team, receiver):
    client, (subscription, decrypt) = team.client, browser(f"{receiver.url}/push")
    receiver.statuses["/lapsed"] = [410]
    for each in (subscription, subscription, browser(f"{receiver.url}/lapsed")[0]):
        client.post("push-subscriptions", each)
    emit(team, "notice", to=[member_id(client)], title="😀" * 600, body="😀" * 600)

    (request,) = receiver.wait("/push")
    message = decrypt(request.body)
    assert len(request.body) <= 4096
    assert (message["body"], message["url"]) == ("😀" * 400, f"{team.url}/{team.slug}/inbox")
    assert message["tag"] == request.headers["topic"]
    assert Vapid.verify(request.headers["authorization"])
    assert request.headers["authorization"].endswith(f"k={client.get('push-key')['public_key']}")
    wait_for(lambda: client.get("notifications")["browsers"] == 1)
    client.delete("push-subscriptions", endpoint=subscription["endpoint"])
    assert client.get("notifications")["browsers"] == 0
    with pytest.raises(Problem, match="p256dh is a P-256 point"):
        client.post("push-subscriptions", subscription | {"keys": {"p256dh": "AAAA", "auth": "é"}})


def test_apprise_delivers_without_following_a_redirect_or_showing_its_url(team, receiver):
    receiver.statuses["/hunter2"] = [307]
    url = f"json://127.0.0.1:{receiver.server_port}/hunter2?redirect=yes"
    shown = team.json("notify", "set", "--apprise-url", url, "--email", "none")
    assert (shown["apprise_service"], shown["email"]) == ("JSON", [])
    team.cli("notify", "test")
    (delivery,) = finished(team.client, "notifications")
    assert delivery["state"] == "delivered"
    assert [(request.path, request.json()["title"]) for request in receiver.requests] == [
        ("/hunter2", "Test notice")
    ] * 2
    assert "hunter2" not in json.dumps([shown, delivery]) + team.stack.logs()
    assert team.client.patch("notifications", {"apprise_url": None})["apprise_service"] is None


def test_by_default_no_channel_reaches_loopback_by_address_or_by_name(workspace, receiver):
    client, by_name = workspace.client, f"localhost:{receiver.server_port}"
    assert "AIRSIDE_OUTBOUND_ALLOW" in workspace.refusal("webhook", "add", "direct", receiver.url)
    with pytest.raises(Problem, match="AIRSIDE_OUTBOUND_ALLOW"):
        client.post("push-subscriptions", browser(receiver.url)[0])

    client.post("webhooks", {"name": "named", "url": f"http://{by_name}/", "events": ["task.failed"]})
    client.post("webhooks/named/test")
    client.post("push-subscriptions", browser(f"http://{by_name}/")[0])
    client.patch("notifications", {"apprise_url": f"json://{by_name}/"})
    client.post("notifications/test")
    for delivery in finished(client, "webhooks/named") + finished(client, "notifications", 2):
        (attempt,) = delivery["attempts"]
        assert "AIRSIDE_OUTBOUND_ALLOW" in attempt["error"]
    assert receiver.requests == []


def test_a_notifier_that_dies_in_the_middle_loses_and_doubles_nothing(team, sender, receiver):
    owner, ann = team.client, add_member(team, "Ann")
    key = ann.issues.create({"title": "Watched"})["key"]
    receiver.statuses["/hook"] = ["hold"]
    owner.post("webhooks", {"name": "hook", "url": f"{receiver.url}/hook", "events": ["comment.created"]})
    owner.issues.comment(key, "0")
    (held,) = receiver.wait("/hook")
    wait_for(lambda: len(ann.all("inbox")) == 1)

    async def kill_while_it_writes_notices():
        async with transaction(sender, team.slug) as tx:
            await tx.connection.execute("lock table notices in share mode")
            for number in (1, 2, 3):
                owner.issues.comment(key, str(number))
            wait_for(lambda: sum(d["state"] == "delivered" for d in owner.all("webhooks/hook/deliveries")) == 3)
            wait_for(lambda: sender.sql("select from pg_locks where relation = 'notices'::regclass and not granted"))
            sender.kill("server")

    asyncio.run(kill_while_it_writes_notices())
    sender.sql("update deliveries set due_at = now() where id = $1", held.headers["webhook-id"])  # its claim runs out
    requests = receiver.wait("/hook", 5)
    settle(sender)
    wait_for(lambda: sender.cli("status", check=False).returncode == 0)
    assert [notice["body"] for notice in ann.all("inbox")] == ["3", "2", "1", "0"]
    assert len(finished(owner, "webhooks/hook")) == len({request.headers["webhook-id"] for request in requests}) == 4
    assert (requests[4].headers["webhook-id"], requests[4].body) == (held.headers["webhook-id"], held.body)

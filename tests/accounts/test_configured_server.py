"""What needs a server of its own: OIDC against a provider process, debug logs, and a Redis to lose."""

import os
import signal
import uuid

import httpx
import pytest
import redis

from airside_client import Client
from tests.support import oidc_provider
from tests.support.members import add_member, new_email, refusal, secret_of
from tests.support.stack import wait_for

PASSWORD = "correct horse battery"


@pytest.fixture(scope="module")
def issuer():
    with oidc_provider.running() as url:
        yield url


@pytest.fixture(scope="module")
def server(new_module_stack, issuer):
    settings = {
        "AIRSIDE_OIDC_ISSUER": issuer,
        "AIRSIDE_OIDC_CLIENT_ID": "airside",
        "AIRSIDE_OIDC_CLIENT_SECRET": "not a secret",
        "AIRSIDE_OIDC_NAME": "Example ID",
        "AIRSIDE_OIDC_DOMAINS": "Staff.example.com",
        "AIRSIDE_WORKSPACE_CREATORS": "everyone",
        "AIRSIDE_LOG_LEVEL": "debug",
    }
    stack = new_module_stack(env=settings, args=["--no-daemon"])
    wait_for(lambda: oidc_provider.answers(issuer))
    return stack


@pytest.fixture
def new_browser(server):
    return lambda: httpx.Client(base_url=f"{server.url}/api/v1", timeout=60)


@pytest.fixture
def person(issuer):
    def at_provider(email, verified=True):
        subject, claims = uuid.uuid4().hex, {"name": "Sam Lee", "email": email, "email_verified": verified}
        httpx.put(f"{issuer}/users/{subject}", json=claims, timeout=60).raise_for_status()
        return subject

    return at_provider


def callback_for(browser, subject, **start):
    url = browser.post("/oidc/start", json=start).json()["url"]
    return httpx.post(url, data={"sub": subject}, timeout=60).headers["location"]


def sign_in(browser, subject, **start):
    """The page at which the browser ends up."""
    return browser.get(callback_for(browser, subject, **start)).headers["location"]


def test_oidc_takes_an_invitation_and_then_signs_the_same_person_in(server, new_browser, person):
    email, first, second = new_email(), new_browser(), new_browser()
    subject = person(email)
    assert first.get("/sign-in-methods").json() == {"oidc": "Example ID"}
    assert sign_in(first, subject) == "/sign-in?error=not_invited"

    invitation = secret_of(server.client.post("invitations", {"role": "admin"}))
    assert sign_in(first, subject, invitation=invitation, next="/main/inbox") == "/main/inbox"
    me = first.get("/me").json()
    assert (me["name"], me["email"], me["workspaces"][0]["role"]) == ("Sam Lee", email, "admin")

    assert sign_in(second, subject, next="//example.org") == "/"
    assert second.get("/me").json() == me


def test_a_verified_email_at_an_open_domain_needs_no_invitation(new_browser, person):
    browser = new_browser()
    assert sign_in(browser, person("sam@staff.example.com", verified=False)) == "/sign-in?error=not_invited"
    assert sign_in(browser, person("sam@staff.example.com")) == "/"
    assert [(w["slug"], w["role"]) for w in browser.get("/me").json()["workspaces"]] == [("main", "member")]


def test_oidc_joins_an_existing_account_only_from_inside_it(server, new_browser, person):
    mo, subject = add_member(server, "Mo", email="mo@staff.example.com"), person("mo@staff.example.com")
    inside, outside = new_browser(), new_browser()
    assert sign_in(outside, subject) == "/sign-in?error=email_taken"
    inside.post("/sign-in", json={"link": secret_of(mo.post("/sign-in-links"))})
    assert sign_in(inside, subject, connect=True) == "/"
    assert sign_in(outside, subject) == "/"
    assert outside.get("/me").json()["name"] == "Mo"


def test_the_providers_answer_works_only_in_the_browser_that_asked(new_browser, person):
    subject, asker, other = person("kim@staff.example.com"), new_browser(), new_browser()
    callback = callback_for(asker, subject)
    assert other.get(callback).headers["location"] == "/sign-in?error=oidc_failed"
    callback_for(other, subject)
    assert other.get(callback).headers["location"] == "/sign-in?error=oidc_failed"
    assert other.get("/me").status_code == 401


def test_an_operator_can_let_everyone_create_workspaces(server):
    assert add_member(server, "Pia").post("/workspaces", {"slug": "hers"})["slug"] == "hers"


def test_no_password_reaches_a_log(server, new_browser):
    marker, email, browser = "marker-3f9c1e-password", new_email(), new_browser()
    mo = add_member(server, "Marked", email=email, password=PASSWORD)
    answers = [
        browser.post("/sign-in", json={"email": email, "password": marker}),
        browser.post("/sign-in", json={"email": marker, "password": marker}),
        browser.post("/sign-in", json={"email": [email], "password": marker}),
        browser.post("/sign-in", json={"email": f"{marker}\0", "password": marker}),
        browser.post("/sign-in", content=f'{{"password": "{marker}"', headers={"Content-Type": "application/json"}),
    ]
    assert [answer.status_code for answer in answers] == [401, 401, 422, 422, 400]
    assert refusal(mo.patch, "/me", {"password": marker, "current_password": marker}) == "wrong_password"

    def failures():
        return [entry["subject"] for entry in server.client.all("audit", type="sign_in.failed")[:3]]

    wait_for(lambda: failures() == ["Marked", None, "Marked"])
    logs = [path.read_text(errors="replace") for path in (server.home / "logs").iterdir()]
    assert any("password refused" in log for log in logs)
    assert marker not in "".join([*logs, *(answer.text for answer in answers), str(server.client.all("audit"))])


def test_guessing_is_limited_and_losing_redis_lets_no_one_in(server):
    nobody, target, bystander = Client(server.url, ""), new_email(), new_email()
    for email in (target, bystander):
        add_member(server, email, email=email, password=PASSWORD)
    wait_for(lambda: refusal(nobody.post, "/sign-in", {"email": target, "password": "guess"}) == "rate_limited")

    with redis.Redis.from_url(server.server_env["AIRSIDE_REDIS_URL"]) as shared:
        assert shared.keys("LIMITS*")
        shared.flushall()
    assert refusal(nobody.post, "/sign-in", {"email": target, "password": PASSWORD}) == "rate_limited"

    pid = server.pids()["redis"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert refusal(nobody.post, "/sign-in", {"email": target, "password": PASSWORD}) == "rate_limited"
        assert refusal(nobody.post, "/sign-in", {"email": bystander, "password": "guess"}) == "wrong_password"
        assert nobody.post("/sign-in", {"email": bystander, "password": PASSWORD})["workspace"] == "main"
    finally:
        os.kill(pid, signal.SIGCONT)

"""OAuth apps, driven by Authlib's client as a third party would drive them."""

from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from authlib.integrations.httpx_client import OAuth2Client

from airside_client import Client
from tests.support.members import add_member, app_client, ask_for_tokens, refusal

CALLBACK = "https://app.example.com/back?from=airside"
VERIFIER = "v" * 50


@pytest.fixture
def app(workspace):
    return workspace.client.post("apps", {"name": "Robot", "redirect_uris": [CALLBACK, "http://127.0.0.1/back"]})


def consent_path(app, **options):
    options = {"redirect_uri": CALLBACK, "code_challenge_method": "S256"} | options
    with OAuth2Client(app["client_id"], **options) as oauth:
        url, _ = oauth.create_authorization_url("/oauth/consent", state="a&b", code_verifier=VERIFIER, actor="app")
    return url


def trade_for(member, app, **options):
    back = member.post(consent_path(app, **options), {"allow": True})["url"]
    [code] = parse_qs(urlsplit(back).query)["code"]
    redirect_uri = options.get("redirect_uri", CALLBACK)
    return {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": redirect_uri}


def acting(workspace, tokens):
    return Client(workspace.url, tokens["access_token"], workspace.slug)


def test_an_authorised_app_acts_under_its_own_name_refreshes_and_revokes(workspace, app):
    mo = add_member(workspace, "Mo")
    server = httpx.get(f"{workspace.url}/.well-known/oauth-authorization-server", timeout=60).json()
    assert mo.get(consent_path(app))["scopes"] == ["read", "write"]
    back = mo.post(consent_path(app), {"allow": True})["url"]
    assert back.startswith(f"{CALLBACK}&code=")

    with OAuth2Client(app["client_id"], app["client_secret"], redirect_uri=CALLBACK, state="a&b", timeout=60) as oauth:
        first = oauth.fetch_token(server["token_endpoint"], authorization_response=back, code_verifier=VERIFIER)
        robot = acting(workspace, oauth.refresh_token(server["token_endpoint"], first["refresh_token"]))
        comment = robot.issues.comment(robot.issues.create({"title": "From outside"})["key"], "Hello.")
        assert comment["author"] == {"id": app["id"], "type": "app", "name": "Robot"}
        assert [authorized["name"] for authorized in mo.all("authorizations")] == ["Robot"]
        assert refusal(robot.get, "/workspaces/main/issues") == "workspace_not_found"
        oauth.revoke_token(server["revocation_endpoint"], oauth.token["refresh_token"]).raise_for_status()
    assert refusal(robot.get, "issues") == "invalid_token"


def test_consent_is_refused_for_a_foreign_redirect_no_pkce_a_wider_scope_or_an_outsider(stack, workspace, app):
    owner, outsider = workspace.client, add_member(stack.new_workspace(), "Olga")
    for uri in (CALLBACK + "x", "https://app.example.com.example.org/back", "http://127.0.0.1:1@example.org/back"):
        assert refusal(owner.post, consent_path(app, redirect_uri=uri), {"allow": True}) == "invalid_request"
    assert refusal(owner.get, consent_path(app, code_challenge_method=None)) == "invalid"
    assert refusal(owner.get, consent_path(app, scope="admin")) == "invalid_scope"
    assert refusal(outsider.post, consent_path(app), {"allow": True}) == "access_denied"
    assert owner.post(consent_path(app), {"allow": False})["url"] == f"{CALLBACK}&error=access_denied&state=a%26b"
    for uri in ("javascript:alert(1)", "http://example.com/back", "https://example.com/#back"):
        assert refusal(owner.post, "apps", {"name": "Bad", "redirect_uris": [uri]}) == "invalid"


def test_a_code_needs_its_verifier_its_redirect_and_its_client(workspace, app):
    owner, trade = workspace.client, trade_for(workspace.client, app)
    for client, change, error in [
        (app, {"code_verifier": "w" * 50}, "invalid_grant"),
        (app, {"redirect_uri": "http://127.0.0.1/back"}, "invalid_grant"),
        (app, {"client_secret": ""}, "invalid_client"),
        (app, {"grant_type": "password"}, "unsupported_grant_type"),
        (owner.post("apps", {"name": "Other"}), {}, "invalid_grant"),
    ]:
        assert ask_for_tokens(owner, client, **trade | change).json()["error"] == error
    assert ask_for_tokens(owner, app, **trade).is_success


@pytest.mark.parametrize("reused", ["code", "refresh token"])
def test_a_second_use_ends_the_whole_grant(workspace, app, reused):
    owner, trade = workspace.client, trade_for(workspace.client, app)
    tokens = ask_for_tokens(owner, app, **trade).json()
    refresh = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    robot = acting(workspace, ask_for_tokens(owner, app, **refresh).json())
    assert robot.issues.all() == []
    assert ask_for_tokens(owner, app, **trade if reused == "code" else refresh).json()["error"] == "invalid_grant"
    assert refusal(robot.get, "issues") == "invalid_token"


def test_a_public_app_chooses_its_port_and_keeps_to_its_scope_until_withdrawn(workspace):
    mo = add_member(workspace, "Mo")
    app = workspace.client.post("apps", {"name": "Desk", "public": True, "redirect_uris": ["http://127.0.0.1/back"]})
    assert ask_for_tokens(mo, app, grant_type="client_credentials").json()["error"] == "unauthorized_client"
    trade = trade_for(mo, app, scope="read", redirect_uri="http://127.0.0.1:5151/back")
    desk = acting(workspace, ask_for_tokens(mo, app, **trade).json())
    assert refusal(desk.issues.create, {"title": "No"}) == "missing_scope"
    mo.delete("authorizations/desk")
    assert refusal(desk.get, "issues") == "invalid_token"


def test_a_new_secret_a_narrower_scope_and_deletion_each_end_an_apps_tokens(workspace, app):
    owner, robot = workspace.client, app_client(workspace.client, app)
    renewed = owner.post("apps/robot/secret")
    assert refusal(robot.get, "issues") == "invalid_token"
    assert ask_for_tokens(owner, app, grant_type="client_credentials").status_code == 401
    for end in (lambda: owner.patch("apps/robot", {"scopes": ["read"]}), lambda: owner.delete("apps/robot")):
        robot = app_client(owner, renewed)
        assert robot.issues.all() == []
        end()
        assert refusal(robot.get, "issues") == "invalid_token"
    assert ask_for_tokens(owner, renewed, grant_type="client_credentials").status_code == 401

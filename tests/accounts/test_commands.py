"""The account commands, as typed at a terminal."""

import re
import subprocess

from airside_client import Client
from tests.support.members import add_member, new_email, refusal, signed_in_as

PASSWORD = "correct horse battery"


def test_someone_joins_by_link_signs_out_and_signs_in_by_password(workspace, terminal):
    email, link = new_email(), workspace.json("member", "invite", "--role", "admin")["url"]
    assert terminal.json("login", link, "--name", "Ada", "--email", email, input=f"{PASSWORD}\r\n")["name"] == "Ada"
    assert terminal.json("workspace", "edit", "--name", "Hangar")["slug"] == workspace.slug

    terminal.cli("logout")
    assert "not signed in" in terminal.refusal("member", "list")
    assert "password is wrong" in terminal.refusal("login", workspace.url, "--email", email, input="wrong\n")
    terminal.cli("login", workspace.url, "--email", email, input=f"{PASSWORD}\n")

    token = terminal.json("token", "create", "ci", "--scope", "read", "--days", "never")
    assert (token["scopes"], token["expires_at"]) == (["read"], None)
    assert len(Client(workspace.url, token["token"]).all("/tokens")) == 2
    assert re.search(r"Ada +token.revoked +airside on ", terminal.cli("audit").stdout)


def test_an_admin_manages_members_and_apps(workspace):
    mo = add_member(workspace, "Mo")
    assert "Only an owner or an admin" in workspace.refusal("member", "invite", env=signed_in_as(mo))
    assert workspace.json("member", "role", "mo", "admin")["role"] == "admin"
    assert workspace.json("app", "create", "Robot", "--scope", "read")["client_secret"]
    workspace.cli("member", "remove", "mo")
    assert refusal(mo.get, "/me") == "invalid_token"


def test_the_operator_resets_anyones_password(stack, workspace, terminal):
    email = new_email()
    add_member(workspace, "Mo", email=email)
    link = stack.json("setup", "--reset", email)["url"]
    assert terminal.json("login", link, input=f"{PASSWORD}\n")["has_password"]


def test_bash_completes_commands(terminal):
    script = terminal.cli("completion", "bash").stdout
    tab = 'complete -p airside >&2 && COMP_WORDS=(airside member inv) COMP_CWORD=2 && _airside; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash"], input=f"{script}\n{tab}", capture_output=True, text=True, env=terminal.env)
    assert sorted(done.stdout.split()) == ["invitations", "invite"]


def test_a_public_url_that_would_make_broken_links_is_refused(terminal):
    refusal = terminal.refusal("setup", env={"AIRSIDE_PUBLIC_URL": "airside.example.com"})
    assert "AIRSIDE_PUBLIC_URL" in refusal and "https://" in refusal

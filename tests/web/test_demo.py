"""`airside demo`, and axe on every screen of the workspace that it makes."""

import pytest

from tests.support.stack import Terminal, git
from tests.web.accessibility import serious_findings
from tests.web.chromium import PHONE
from tests.web.demo import running_demo, screens
from tests.web.finding import button, field

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory, tools_path):
    real_settings = {"AIRSIDE_DATABASE_URL": "postgresql://127.0.0.1:9/real"}
    return Terminal(tmp_path_factory.mktemp("newcomer"), tools_path, real_settings)


@pytest.fixture(scope="module")
def demo(newcomer):
    with running_demo(newcomer) as client:
        yield client
    assert not list(newcomer.home.iterdir())


def test_the_demo_finishes_a_task_among_plain_samples_in_a_home_of_its_own(demo, newcomer):
    [finished] = [task for task in demo.tasks.all() if task["issue"] and task["status"] == "completed"]
    assert "math.ceil" in git(newcomer.home / "demo/parcel", "show", f"{finished['branch']}:parcel/rates.py")
    assert len(demo.issues.all()) > 200
    assert {member["name"].split()[-1] for member in demo.all("members")} == {"Sample"}
    assert {(agent["name"].split()[0], agent["runtime"]) for agent in demo.agents.all()} == {("Scripted", "scripted")}
    assert [path.name for path in newcomer.home.iterdir()] == ["demo"]


def test_axe_finds_nothing_serious_on_any_screen(visit, demo):
    page, findings = visit(demo), []
    for name, (path, text) in screens(demo).items():
        page.evaluate("(path) => history.pushState(null, '', '/main' + path)", path)
        page.get_by_text(text).first.wait_for()
        findings += [f"{name}: {finding}" for finding in serious_findings(page)]
    assert not findings, "\n".join(findings)


def test_axe_finds_nothing_serious_in_dialogs_and_pickers(visit, demo):
    page = visit(demo, "/issues/AIR-1")
    field(page, "Title").wait_for()
    for keys in ("Control+k", "c", "a", "?"):
        page.keyboard.press(keys)
        page.get_by_role("dialog").wait_for()
        assert serious_findings(page) == [], keys
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="detached")
    field(page, "Write a comment").press_sequentially("@")
    page.get_by_role("listbox").wait_for()
    assert serious_findings(page) == []
    for name in ("Issue actions", "Due date"):
        button(page, name).click()
        assert serious_findings(page) == [], name
        page.keyboard.press("Escape")


def test_axe_finds_nothing_serious_on_a_phone_or_a_first_run(visit, demo, client):
    for page, text in [(visit(demo, **PHONE), "How long"), (visit(client), "Machine name")]:
        page.get_by_text(text).wait_for()
        assert serious_findings(page) == []

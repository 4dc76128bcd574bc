"""The alerts, the dashboards, the Dockerfile and the workflow, each under its own checker."""

import os
import re
import sys
from pathlib import Path

import pytest

from infra.observability import boards
from tests.ops.tools import ROOT, run, tool

FOLDER = ROOT / "infra/observability"


def test_each_alert_fires_and_has_its_paragraph():
    run(tool("promtool"), "check", "config", FOLDER / "prometheus.yml")
    run(tool("promtool"), "test", "rules", FOLDER / "alerts.test.yml")
    alerts = set(re.findall(r"alert: (\w+)", (FOLDER / "alerts.yml").read_text()))
    assert alerts == set(re.findall(r"- alertname: (\w+)", (FOLDER / "alerts.test.yml").read_text()))
    assert alerts == set(re.findall(r"^\*\*(Airside\w+)", (ROOT / "docs/observability.md").read_text(), re.M))


@pytest.mark.parametrize("name", boards.BOARDS)
def test_the_dashboards_are_what_the_sdk_generates(name):
    assert (boards.FOLDER / f"{name}.json").read_text() == boards.render(name)


def test_the_dockerfile_is_clean_and_both_images_drop_root():
    run(Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile")
    images = re.findall(r"^FROM base AS (\w+)\n(?:(?!FROM).*\n)*?USER (\d+)", (ROOT / "Dockerfile").read_text(), re.M)
    assert dict(images) == {"server": "10001", "daemon": "10001"}


def test_the_workflow_is_valid():
    actionlint = tool("actionlint")
    with_shellcheck = {"PATH": f"{actionlint.parent}{os.pathsep}{os.defpath}"}
    assert run(actionlint, ROOT / ".github/workflows/ci.yml", env=with_shellcheck).stdout == ""

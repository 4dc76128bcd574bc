"""`repo add` proposes checks and a run command from the project's files, and applies none unasked."""

import json
import os
import pty
import shlex

import pytest

from airside_cli.project_files import Commands, propose


def package(**scripts):
    return json.dumps({"scripts": scripts})


VITE = package(dev="vite", lint="eslint .", test="vitest", build="vite build")


@pytest.mark.parametrize(
    ("files", "checks", "run"),
    [
        ({"package.json": VITE}, ["npm run lint", "npm test"], "npm run dev -- --port $PORT"),
        (
            {"package.json": "\ufeff" + VITE, "../pnpm-lock.yaml": ""},
            ["pnpm lint", "pnpm test"],
            "pnpm dev --port $PORT",
        ),
        ({"package.json": package(check="tsc", start="node ."), "yarn.lock": ""}, ["yarn run check"], "yarn start"),
        ({"package.json": package(test="x"), "../package.json": '{"packageManager": "bun@1"}'}, ["bun run test"], None),
        ({"package.json": package(test='echo "Error: no test specified" && exit 1', lint="eslint --fix .")}, [], None),
        ({"package.json": package(test="jest --watchAll=false", check="tsc --watch")}, ["npm test"], None),
        ({"package.json": '{"scripts": ["test"]}'}, [], None),
        ({"package.json": "{", "go.mod": ""}, ["go vet ./...", "go test ./..."], None),
        ({"go.mod": "", "main.go": 'os.Getenv("PORT")'}, ["go vet ./...", "go test ./..."], "go run ."),
        (
            {"pyproject.toml": '[dependency-groups]\ndev = ["pytest>=8"]\n[tool.ruff]\n[tool.mypy]', "uv.lock": ""},
            ["uv run ruff check", "uv run mypy .", "uv run pytest"],
            None,
        ),
        ({"manage.py": ""}, ["python manage.py test"], "python manage.py runserver $PORT"),
        ({"Cargo.toml": "", "Procfile": "web: ./serve $PORT\r\n"}, ["cargo test"], "./serve $PORT"),
        ({"pom.xml": "", "mvnw": ""}, ["./mvnw --batch-mode verify"], None),
        ({"Makefile": "lint test: deps\n\tx\ndev:\n\tx $(PORT)", "go.mod": ""}, ["make lint", "make test"], "make dev"),
        ({"Makefile": "test := 1\ncheck: FLAGS = 2\n.PHONY: lint\n"}, [], None),
    ],
)
def test_commands_follow_from_the_projects_files(tmp_path, files, checks, run):
    (tmp_path / "app").mkdir()
    for name, text in files.items():
        (tmp_path / "app" / name).write_text(text, encoding="utf-8")
    assert propose(tmp_path, "app") == Commands(checks, run)


def test_proposals_come_with_the_command_that_accepts_them(workspace, make_repo):
    path = make_repo({"package.json": VITE, "pnpm-lock.yaml": ""}, "my shop")
    accept = shlex.split(workspace.cli("repo", "add", path).stderr.splitlines()[-1])
    assert [(repo["checks"], repo["run"]) for repo in workspace.client.repos.all()] == [([], None)]
    repo = workspace.json(*accept[1:])
    assert (repo["checks"], repo["run"]) == (["pnpm lint", "pnpm test"], "pnpm dev --port $PORT")
    assert workspace.cli("repo", "add", path).stderr == ""


@pytest.mark.parametrize(("answer", "checks"), [(b"y\n", ["npm run lint", "npm test"]), (b"\n", [])])
def test_a_terminal_is_asked_about_what_the_repositorys_file_leaves_open(workspace, make_repo, answer, checks):
    path = make_repo({"package.json": VITE, "airside.toml": 'run = "npm start"'})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert workspace.spawn("repo", "add", path, stdin=terminal, stdout=terminal, stderr=terminal).wait(60) == 0
    assert b"Use them?" in os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert [(repo["checks"], repo["run"]) for repo in workspace.client.repos.all()] == [(checks, None)]

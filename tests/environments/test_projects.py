"""The main job with real Claude Code and real package managers, on default settings and with no ignore file."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import real_clis, toolchains
from tests.support.scripted_model import Say, ScriptedModel, Shell
from tests.support.stack import create_repo, git, wait_for


class Project(NamedTuple):
    files: dict
    lock: str
    install: str
    source: str
    test: str
    """It downloads nothing, and prints what the source file says."""


PROJECTS = {
    "uv": Project(
        {
            "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndescription = "x"\nrequires-python = ">=3.9"\n'
            'dependencies = ["idna"]\nscripts.greet = "app:greet"\n'
            '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n',
            "src/app/__init__.py": "import idna\ndef greet(): print('says', 'hello')\n",
        },
        "uv lock", "uv sync", "src/app/__init__.py", "uv run --offline greet",
    ),
    "pnpm": Project(
        {
            "package.json": '{"scripts": {"test": "semver 1.0.0 && node app"}, "dependencies": {"semver": "7"}}',
            "app.js": "require('semver')\nconsole.log('says', 'hello')\n",
        },
        "pnpm install --lockfile-only", "pnpm install", "app.js", "pnpm_config_offline=true pnpm test",
    ),
    "go": Project(
        {
            "go.mod": "module app\ngo 1.21\nrequire golang.org/x/sys v0.20.0\n",
            "app.go": 'package main\nimport _ "golang.org/x/sys/cpu"\nfunc main() { println("says", "hello") }\n',
        },
        "go mod tidy", "go mod download", "app.go", "GOPROXY=off go build && ./app",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def stack(new_module_stack, model):
    stack = new_module_stack(start=False)
    python = Path(os.path.realpath(sys.executable)).parent
    folders = [*real_clis.search_path("claude"), *toolchains.search_path(), stack.env["PATH"], str(python)]
    stack.env["PATH"] = os.pathsep.join(folders)
    stack.env |= {name: value for name, value in os.environ.items() if name == "NODE_EXTRA_CA_CERTS"}
    stack.env |= real_clis.point_at("claude", model.url, Path(stack.env["HOME"]))
    return stack.up()


@pytest.mark.parametrize("kind", PROJECTS)
def test_a_branch_holds_the_one_line_and_a_second_session_needs_no_install(stack, model, tmp_path, kind):
    project, repo = PROJECTS[kind], create_repo(stack.root / "user" / kind, PROJECTS[kind].files)
    elsewhere = stack.env | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "GOFLAGS": "-modcacherw"}
    subprocess.run(project.lock, shell=True, cwd=repo, env=elsewhere, check=True)
    git(repo, "add", "*lock*" if kind != "go" else "go.*")
    git(repo, "commit", "--quiet", "--message", "Lock")
    git(repo, "clean", "--quiet", "-fd")

    def run(word, *commands):
        edit = f"sed -i s/hello/{word}/ {project.source}"
        model.play(*map(Shell, (*commands, edit, project.test)), Say("Done."))
        task = stack.json("run", "Change the greeting", "--to", "claude", cwd=repo)
        assert f"says {word}" in model.requests[-1], model.requests[-1][-3000:]
        assert git(repo, "log", "--format=", "--numstat", f"main..{task['branch']}") == f"1\t1\t{project.source}"

    run("hi", project.install)
    repo_id = stack.client.repos.get(kind)["id"]
    wait_for(lambda: list(stack.home.glob(f"environments/{repo_id}*/*/manifest.json")), timeout=120)
    run("hey")

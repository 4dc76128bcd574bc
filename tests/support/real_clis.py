"""Installs real agent CLIs at pinned versions, and points them at the scripted model.

`python -m tests.support.real_clis [KIND ...]` installs them ahead of the tests.
"""

import asyncio
import fcntl
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from airside_chassis import conda
from airside_chassis.home import cache

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "goose": "@aaif/goose-acp@1.50.0",
    "opencode": "opencode-ai@1.19.5",
    "qwen": "@qwen-code/qwen-code@0.24.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "kimi": "@moonshot-ai/kimi-code@2.11.1",
    "copilot": "@github/copilot@1.0.102",
    "pi": "@earendil-works/pi-coding-agent@1.11.0",
}
KEY = "dummy-key"


def chosen_kinds():
    """One of each protocol by default. AIRSIDE_TEST_CLIS is `all`, or kinds separated by commas."""
    choice = os.environ.get("AIRSIDE_TEST_CLIS", "claude,codex,goose,pi")
    return list(PACKAGES) if choice == "all" else choice.split(",")


def version(kind):
    return PACKAGES[kind].rpartition("@")[2]


def node_folder() -> Path:
    with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop running
        return thread.submit(asyncio.run, conda.install("node", ["nodejs 24.*"])).result() / "bin"


def install(kind) -> Path:
    """The CLI's executable."""
    prefix = cache() / "test-clis" / f"{kind}-{version(kind)}"
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            env = os.environ | {"PATH": f"{node_folder()}{os.pathsep}{os.environ['PATH']}"}
            npm = ["npm", "install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix", prefix, PACKAGES[kind]]
            subprocess.run(npm, env=env, check=True)
            (prefix / ".complete").touch()
    return prefix / "node_modules" / ".bin" / kind


def search_path(*kinds) -> list[str]:
    """The folders that put these CLIs on a PATH."""
    return [*(str(install(kind).parent) for kind in kinds), str(node_folder())]


def point_at(kind, url, home: Path) -> dict[str, str]:
    """Writes the CLI's settings under `home`, as its user would have, and gives its variables."""
    files, variables = _settings(url)[kind]
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return variables


def _settings(url):
    api = f"{url}/v1"
    quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False, "maxAttempts": 1}}
    codex = f"""
        model = "gpt-4.1"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        [model_providers.scripted]
        name = "Scripted"
        base_url = "{api}"
        wire_api = "responses"
        requires_openai_auth = true
        request_max_retries = 0
        stream_max_retries = 1
    """
    kimi = f"""
        default_model = "scripted"
        telemetry = false
        providers.scripted = {{ type = "openai", base_url = "{api}", api_key = "{KEY}" }}
        loop_control.max_attempts_per_step = 1
        [models.scripted]
        provider = "scripted"
        model = "scripted"
        max_context_size = 200000
        capabilities = ["image_in", "tool_use"]
    """
    opencode = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": api, "apiKey": KEY},
        "models": {
            "scripted": {
                "limit": {"context": 200000, "output": 8000},
                "cost": {"input": 1, "output": 2},
                "modalities": {"input": ["text", "image"], "output": ["text"]},
            }
        },
    }
    pi_model = {"id": "scripted", "input": ["text", "image"]}
    pi = {"baseUrl": api, "api": "openai-completions", "apiKey": KEY, "models": [pi_model]}
    return {
        "claude": (
            {},
            {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_MAX_RETRIES": "1",
            },
        ),
        "codex": ({".codex/config.toml": codex}, {"OPENAI_API_KEY": KEY}),
        "goose": (
            {},
            {
                "GOOSE_PROVIDER": "openai",
                "GOOSE_MODEL": "scripted",
                "GOOSE_DISABLE_KEYRING": "1",
                "GOOSE_TELEMETRY_OFF": "1",
                "GOOSE_PROVIDER_SKIP_BACKOFF": "true",
                "OPENAI_HOST": url,
                "OPENAI_API_KEY": KEY,
            },
        ),
        "opencode": (
            {".config/opencode/opencode.json": {"model": "scripted/scripted", "provider": {"scripted": opencode}}},
            {
                "OPENCODE_DISABLE_MODELS_FETCH": "1",
                "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
                "npm_config_offline": "true",
            },
        ),
        "qwen": (
            {
                ".qwen/settings.json": quiet
                | {
                    "security": {"auth": {"selectedType": "openai"}},
                    "memory": {"enableManagedAutoMemory": False},
                    "ui": {"enableFollowupSuggestions": False},
                    "model": {"generationConfig": {"maxRetries": 0, "modalities": {"image": True}}},
                }
            },
            {"OPENAI_BASE_URL": api, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "scripted"},
        ),
        "gemini": (
            {
                ".gemini/settings.json": quiet
                | {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
            },
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY},
        ),
        "kimi": ({".kimi-code/config.toml": kimi}, {}),
        "copilot": (
            {},
            {
                "COPILOT_OFFLINE": "true",
                "COPILOT_PROVIDER_BASE_URL": api,
                "COPILOT_PROVIDER_API_KEY": KEY,
                "COPILOT_MODEL": "scripted",
            },
        ),
        "pi": (
            {
                ".pi/agent/models.json": {"providers": {"scripted": pi}},
                ".pi/agent/settings.json": {
                    "defaultProvider": "scripted",
                    "defaultModel": "scripted",
                    "retry": {"maxRetries": 1, "baseDelayMs": 20},
                },
            },
            {"PI_OFFLINE": "1"},
        ),
    }


if __name__ == "__main__":
    for each in sys.argv[1:] or chosen_kinds():
        print(install(each))

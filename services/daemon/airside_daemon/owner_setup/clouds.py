"""The credentials of Amazon Bedrock and Google's Vertex AI, which come along only when the CLI is set to use them."""

import configparser
import hashlib
import io
import os
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from airside_daemon.owner_setup.documents import credentials_in
from airside_daemon.owner_setup.plan import Plan
from airside_daemon.owner_setup.showing import Shown, is_file, text_of

_AWS_VARIABLES = (
    "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ROLE_*", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_*",
    "AWS_ENDPOINT_URL*", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_*",
)  # fmt: skip
_AWS_FILES = ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_CA_BUNDLE")
_GOOGLE_VARIABLES = ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "GCP_*", "CLOUD_ML_REGION")
VARIABLES = (*_AWS_VARIABLES, *_GOOGLE_VARIABLES)
SWITCHES = (
    "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "GOOGLE_GENAI_USE_VERTEXAI", "AWS_PROFILE", "AWS_REGION",
    "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID",
    "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG",
)  # fmt: skip
"""The variables that choose a cloud and an account in it. None is a secret."""
_GOOGLE_DEFAULT = "application_default_credentials.json"
TRACES = (".aws/cli/cache",)
"""Where a cloud's own tools keep credentials that they have derived."""


def add_clouds(plan: Plan, shown: Shown, settings: Mapping[str, str]) -> None:
    """Bring the credentials of each cloud in use. `settings` are the values in the owner's settings, by their key."""
    task = plan.task
    own = {**task.descriptor.env, **os.environ, **settings}
    chosen = {**own, **task.env} if task.for_owner else own  # another member's agent must not choose her accounts
    used = {cloud for cloud, signs in task.descriptor.setup.clouds.items() if any(holds(s, chosen) for s in signs)}
    if "aws" in used:
        plan.variables.update(_AWS_VARIABLES)
        _add_aws_profile(plan, shown, own, chosen.get("AWS_PROFILE") or "default")
        for name in filter(own.get, _AWS_FILES):
            shown.add(Path(own[name]))
    if "google" in used:
        plan.variables.update(_GOOGLE_VARIABLES)
        default = Path(own.get("CLOUDSDK_CONFIG") or plan.places.home / ".config/gcloud", _GOOGLE_DEFAULT)
        if named := own.get("GOOGLE_APPLICATION_CREDENTIALS"):
            shown.add(Path(named))
        elif is_file(default):
            plan.files[Path(".config/gcloud", _GOOGLE_DEFAULT)] = text_of(default).encode()
        plan.secrets |= credentials_in(text_of(Path(named or default)))


def holds(sign: str, values: Mapping[str, str]) -> bool:
    """Tell whether a switch is on, or for `name=pattern`, whether the value matches."""
    name, _, pattern = sign.partition("=")
    value = values.get(name, "")
    return fnmatchcase(value, pattern) if pattern else value.lower() in ("1", "true", "yes", "on")


def _add_aws_profile(plan: Plan, shown: Shown, variables: Mapping[str, str], profile: str) -> None:
    """Copy one profile, with those that it takes a role from and its single sign-on. The others stay behind."""
    folder = plan.places.home / ".aws"
    named = {"config": variables.get("AWS_CONFIG_FILE"), "credentials": variables.get("AWS_SHARED_CREDENTIALS_FILE")}
    files = {name: Path(path or folder / name).expanduser() for name, path in named.items()}
    config, keys = _sections(files["config"]), _sections(files["credentials"])
    kept: dict[str, dict[str, dict[str, str]]] = {"config": {}, "credentials": {}}
    seen: set[str] = set()
    while profile and profile not in seen:
        seen.add(profile)
        heading = f"profile {profile}" if f"profile {profile}" in config else profile
        fields = {**config.get(heading, {}), **keys.get(profile, {})}
        session = f"sso-session {fields.get('sso_session')}"
        kept["config"] |= {name: config[name] for name in (heading, session) if name in config}
        kept["credentials"] |= {name: keys[name] for name in (profile,) if name in keys}
        for section in (config.get(heading, {}), keys.get(profile, {})):
            if command := section.get("credential_process"):
                output = plan.key_helper("credential_process", ["/bin/sh", "-c", command])
                section["credential_process"] = shlex.join(["cat", str(output)])
        if sign_on := fields.get("sso_session") or fields.get("sso_start_url"):
            name = f"sso/cache/{hashlib.sha1(sign_on.encode()).hexdigest()}.json"
            if is_file(folder / name):
                plan.sign_ins[Path(".aws", name)] = folder / name
        if token := fields.get("web_identity_token_file"):
            shown.add(Path(token).expanduser())
        plan.secrets |= {value for name, value in fields.items() if name.startswith("aws_")}
        profile = fields.get("source_profile", "")
    for name, sections in kept.items():
        if sections:
            parser, text = configparser.RawConfigParser(), io.StringIO()
            parser.read_dict(sections)
            parser.write(text)
            for inner in filter(None, (Path(".aws", name), plan.places.in_session(files[name]))):
                plan.files[inner] = text.getvalue().encode()


def _sections(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text_of(path))
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}

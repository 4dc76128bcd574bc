"""An OpenID Connect provider, in an environment of its own: it needs an older Authlib than Airside's."""

import contextlib
import fcntl
import hashlib
import subprocess
import sys

import httpx
import platformdirs

from airside_cli.stack.ports import free_port

PACKAGES = ["oidc-provider-mock==0.3.4", "authlib==1.6.5"]


def install():
    """Its Python. Installed once, into the user's cache."""
    name = hashlib.sha256(f"{PACKAGES} {sys.version}".encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("airside-tests", ensure_exists=True) / f"oidc-{name}"
    python, done = folder / "bin/python", folder / "installed"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *PACKAGES], check=True)
            done.touch()
    return python


@contextlib.contextmanager
def running():
    """Its issuer URL. It may not be listening yet."""
    port = free_port()
    command = [install(), "-m", "oidc_provider_mock", "--port", str(port), "--require-nonce", "true"]
    with subprocess.Popen(command, env={"AUTHLIB_INSECURE_TRANSPORT": "1"}) as process:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def answers(issuer):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"{issuer}/.well-known/openid-configuration").is_success
    return False

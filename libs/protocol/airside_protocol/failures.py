"""Why an attempt fails, whether it is worth another, and what a member should do about it."""

from typing import Literal, NamedTuple

FailureCode = Literal[
    "runtime_offline", "lease_expired", "daemon_restarted", "prepare_timeout", "handshake_timeout",
    "thread_timeout", "no_progress", "inactive", "crashed", "rate_limited", "provider_unavailable",
    "resume_unavailable", "repository_unreachable", "disk_full", "quota_exhausted", "signed_out", "cli_missing",
    "sandbox_unavailable", "prepare_failed", "setup_failed", "delivery_failed", "conflict_markers",
    "context_full", "agent_error", "checks_failed", "budget_exceeded", "daemon_outdated", "network_narrowed",
]  # fmt: skip


class Policy(NamedTuple):
    retried: bool
    next_step: str


_RETRY = "Retry the task; the work so far is kept."

POLICIES: dict[FailureCode, Policy] = {
    "runtime_offline": Policy(True, "Start a daemon on a machine that has this agent's CLI, then retry."),
    "lease_expired": Policy(True, "Check that the machine is awake and can reach the server, then retry."),
    "daemon_restarted": Policy(True, _RETRY),
    "prepare_timeout": Policy(True, "Check the repository's remote and setup command, then retry."),
    "handshake_timeout": Policy(True, "Check that the CLI starts by hand on that machine, then retry."),
    "thread_timeout": Policy(True, "Check that the CLI starts by hand on that machine, then retry."),
    "no_progress": Policy(True, "Check that the machine can reach the model's provider, then retry."),
    "inactive": Policy(True, _RETRY),
    "crashed": Policy(True, "Read the CLI's output with `airside task logs --raw`, then retry."),
    "rate_limited": Policy(True, "Wait for the provider's limit to lift, then retry."),
    "provider_unavailable": Policy(True, "Wait for the provider to recover, then retry."),
    "resume_unavailable": Policy(True, _RETRY),
    "repository_unreachable": Policy(True, "Check that git on that machine can fetch the repository, then retry."),
    "disk_full": Policy(True, "Free some disk space on that machine, then retry."),
    "quota_exhausted": Policy(False, "Wait for the quota to reset, or give the agent a fallback."),
    "signed_out": Policy(False, "Sign in to the CLI on that machine, then retry."),
    "cli_missing": Policy(False, "Install the CLI on that machine, then retry."),
    "sandbox_unavailable": Policy(False, "Run `airside doctor` on that machine."),
    "prepare_failed": Policy(False, "Fix the repository as the message says, then retry."),
    "setup_failed": Policy(False, "Fix the repository's setup command, then retry."),
    "delivery_failed": Policy(False, "Collect the work from the worktree that the message names."),
    "conflict_markers": Policy(False, "Ask the agent in a comment to finish resolving the conflict."),
    "context_full": Policy(False, "Split the issue into smaller ones, or choose a model with a larger context."),
    "agent_error": Policy(False, "Read the session, then comment on the issue or retry."),
    "checks_failed": Policy(False, "Read the checks' output, then comment on the issue or fix the branch."),
    "budget_exceeded": Policy(False, "Raise the budget, then retry."),
    "daemon_outdated": Policy(True, "Upgrade Airside on that machine, then retry."),
    "network_narrowed": Policy(True, _RETRY),
}


class AttemptFailed(Exception):
    """Ends an attempt with a code and a plain sentence."""

    def __init__(self, code: FailureCode, message: str) -> None:
        super().__init__(message)
        self.code: FailureCode = code
        self.message = message

"""Start Airside on this machine, with all that it needs."""

import contextlib
import signal
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from airside_cli import output
from airside_cli.options import Flag, Json
from airside_cli.stack import launch
from airside_cli.stack.plan import Plan
from airside_cli.stack.state import Running, log_path
from airside_protocol.problems import Problem


def command(
    *,
    port: Annotated[int, Parameter(env_var="AIRSIDE_PORT")] = 7420,
    host: Annotated[str, Parameter(env_var="AIRSIDE_HOST")] = "127.0.0.1",
    detach: Flag = False,
    no_browser: Flag = False,
    no_daemon: Flag = False,
    no_sandbox: Flag = False,
    json: Json = False,
) -> None:
    """Start Airside on this machine: its servers, its services, and a daemon that runs agents.

    Args:
        port: The one port for the board, the API and other machines' daemons.
        host: The address to listen on. 0.0.0.0 lets other machines in.
        detach: Return once all is ready, and keep running until `airside down`.
        no_browser: Only print the sign-in link.
        no_daemon: Run no agents on this machine.
        no_sandbox: Run agents with all the rights of your account.
    """
    began, plan = datetime.now(UTC), Plan(host, port, not no_daemon, not no_sandbox, detach)
    supervisor = launch.launch(plan)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(supervisor.wait)
        cleanup.callback(supervisor.terminate)
        ready = _make_ready(supervisor, plan, began, open_browser=not no_browser)
        with contextlib.suppress(KeyboardInterrupt):  # from here on, Ctrl-C is the ordinary way to stop
            output.result(ready, json, _describe(ready, plan))
            for warning in ready["warnings"]:
                output.note(warning)
            if detach:
                cleanup.pop_all()
            elif supervisor.wait():
                raise Problem("stopped", f"The supervisor ended: see {log_path('supervisor')}, and run `airside up`.")


def _make_ready(supervisor: "subprocess.Popen[str]", plan: Plan, began: datetime, open_browser: bool) -> dict[str, Any]:
    from airside_cli.stack import browser, health, welcome  # while the servers start

    launch.wait_until_ready(supervisor)
    client = welcome.sign_in_owner(Running.load())
    if plan.daemon:
        machine_id = welcome.enrol_machine(client, supervisor)
        welcome.create_agents(client, welcome.wait_for_daemon(client, machine_id, began))
    repository = welcome.add_repository(client, Path())
    if open_browser:
        browser.open_board(client)
    return {
        **health.status(),
        "sign_in_url": browser.sign_in_link(client),
        "agents": [agent["name"] for agent in client.agents.all()],
        "repository": repository,
    }


def _describe(ready: dict[str, Any], plan: Plan) -> str:
    lines = [f"Airside is running at {ready['url']}", f"Sign in, once, at {ready['sign_in_url']}", ""]
    if ready["repository"]:
        lines.append(f"Repository: {ready['repository']}")
    if agents := ready["agents"]:
        lines += [f"Agents: {', '.join(agents)}", f'Try: airside run "Explain this code" --to {agents[0]}']
    elif plan.daemon:
        lines.append("No agent CLI was found. `airside runtime kinds` lists them, and `airside demo` needs none.")
    return "\n".join([*lines, "`airside down` stops it." if plan.detach else "Ctrl-C stops it."])

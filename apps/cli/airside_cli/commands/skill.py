"""Import skills and give them to agents."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.named import Named
from airside_cli.options import Json
from airside_client.transport import segment

command = App(name="skill", help=__doc__)
skills = Named("skills", "skill")


@command.command(name="import")
def import_skills(source: str, /, *, path: str = "", to: list[str] | None = None, json: Json = False) -> None:
    """Import every SKILL.md folder in a folder, a zip archive or a git URL. Changed content is a new version.

    Args:
        path: Only this folder of the source.
        to: An agent to give them to. May be repeated.
    """
    from airside_cli import skill_sources

    client = signin.connect()
    agents = [client.agents.get(name)["id"] for name in to or []]
    sent = client.send("POST", "skills", skill_sources.pack(source, path), headers={"Content-Type": "application/zip"})
    imported = sent.json()["items"]
    for agent in agents:
        imported = [client.put(f"agents/{agent}/skills/{skill['id']}", {}) for skill in imported]
    output.table(imported, json, ("name", "version", "agents", "description"), "")


@command.command(name="list")
def list_skills(*, json: Json = False) -> None:
    """List the skills."""
    columns = ("name", "version", "agents", "description")
    output.table(signin.connect().each("skills"), json, columns, "No skills yet; run `airside skill import FOLDER`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a skill."""
    fields = ("name", "description", "version", "owner", "agents", "files", "updated_at")
    output.details(skills.get(name), json, fields)


@command.command
def versions(name: str, /, *, json: Json = False) -> None:
    """List a skill's versions, newest first."""
    rows = signin.connect().each(skills.path(name, "versions"))
    output.table(rows, json, ("version", "author", "created_at", "description"), "")


@command.command
def attach(name: str, /, *, to: str, at_version: int | None = None, json: Json = False) -> None:
    """Give a skill to an agent.

    Args:
        at_version: Keep the agent at this version. By default it follows the latest.
    """
    skill = signin.connect().put(f"agents/{segment(to)}/skills/{segment(name)}", given(version=at_version))
    output.result(skill, json, f"{to} has {skill['name']}.")


@command.command
def detach(name: str, agent: str, /, *, json: Json = False) -> None:
    """Take a skill from an agent."""
    skill = signin.connect().delete(f"agents/{segment(agent)}/skills/{segment(name)}")
    output.result(skill, json, f"{agent} no longer has {skill['name']}.")


@command.command
def delete(name: str, /, *, json: Json = False) -> None:
    """Delete a skill with all of its versions."""
    skills.delete(name, json)

"""Works out what a task gets of the owner's set-up. Nothing is written or run here, apart from asking git."""

import contextlib
import re
from pathlib import Path

from airside_daemon.descriptors.schema import Descriptor, fill
from airside_daemon.owner_setup.checkouts import CheckoutSetup
from airside_daemon.owner_setup.clouds import SWITCHES, add_clouds, holds
from airside_daemon.owner_setup.documents import Document, credentials_of, descendants, is_document
from airside_daemon.owner_setup.places import XDG_FOLDERS, Places, spoken
from airside_daemon.owner_setup.plan import Difference, Plan, Task
from airside_daemon.owner_setup.settings_files import SettingsFiles, personal_extras, personal_servers
from airside_daemon.owner_setup.showing import Shown, entries, is_file


def left_behind(
    descriptor: Descriptor, checkout: Path | None, *, for_owner: bool = True, granted: tuple[Path, ...] = ()
) -> list[Difference]:
    """List what a task in this checkout would lack of the owner's set-up. `granted` is what every agent may read."""
    worktrees = {checkout: checkout} if checkout else {}
    return plan_setup(
        Task(descriptor=descriptor, for_owner=for_owner, worktrees=worktrees, granted=granted)
    ).differences


def plan_setup(task: Task) -> Plan:
    plan, setup = Plan(task, Places(task.descriptor)), task.descriptor.setup
    shown = Shown(plan)
    settings = SettingsFiles(plan, shown)
    if task.confined:
        _add_parts(plan, shown)
    documents = _add_settings(plan, settings)
    _add_sign_ins(plan, settings)
    values = _values(task.descriptor, documents)
    add_clouds(plan, shown, values)
    if any(holds(sign, values) for sign in setup.keychain):
        what = f"{task.descriptor.name} keeps its sign-in in the system's keychain, which stays outside the sandbox."
        plan.differs(Difference(what, "Set it to keep the sign-in in a file, and sign in again."))
    if task.confined:
        plan.moved = plan.places.variables
    else:
        _use_real_home(plan)
    for checkout in task.worktrees:
        CheckoutSetup(plan, shown, settings, checkout).add()
    if not task.for_owner:
        plan.args += setup.others_args
        plan.env |= setup.others_env
    if plan.personal_servers:
        plan.differs(personal_servers(plan.personal_servers))
    for name in setup.moves.keys() & task.env.keys():
        what = f"The agent's own {name} points {task.descriptor.name} away from the machine's set-up."
        plan.differs(Difference(what, "Set it for the daemon instead, or under `env` in runtimes.toml."))
    return plan


def _use_real_home(plan: Plan) -> None:
    """Without a sandbox the CLI reads the owner's own files, so her servers can only be turned off."""
    descriptor = plan.task.descriptor
    plan.files, plan.links, plan.sign_ins, plan.key_helpers, plan.differences = {}, {}, {}, [], []
    plan.env |= {name: str(path) for name, path in plan.places.moved.items() if name not in plan.task.env}
    plan.variables.update(XDG_FOLDERS, SWITCHES if descriptor.setup.clouds else ())
    switches = {tuple(fill(descriptor.setup.disable_server_args, "name", name)) for name in plan.personal_servers}
    plan.args += [argument for switch in sorted(switches) for argument in switch]
    if plan.personal_servers and not plan.args:
        what = f"Without a sandbox, {descriptor.name} starts the MCP servers of the machine's owner for every member."
        plan.differs(Difference(what, "Run the daemon with its sandbox."))
        plan.personal_servers = []


def _add_parts(plan: Plan, shown: Shown) -> None:
    descriptor = plan.task.descriptor
    for path in plan.places.matching(descriptor.setup.shared):
        shown.add_part(path)
    for path in plan.places.matching(descriptor.setup.personal):
        if plan.task.for_owner:
            shown.add_part(path)
        else:
            plan.differs(personal_extras(descriptor.name))


def _files(places: Places, patterns: list[str]) -> dict[Path, Path]:
    """Return the real file for each path in the session's home, looking into folders."""
    found = {}
    for pattern in patterns:
        inner = places.inner(pattern).parent
        for path in places.matching([pattern]):
            for file in filter(is_file, [path, *(Path(entry.path) for entry in entries(path))]):
                found[inner / file.relative_to(path.parent)] = file
    return found


def _add_settings(plan: Plan, settings: SettingsFiles) -> list[Document]:
    descriptor, for_owner = plan.task.descriptor, plan.task.for_owner
    documents: dict[Path, Document] = {}
    files = _files(plan.places, descriptor.settings + (descriptor.setup.personal_settings if for_owner else []))
    for inner, path in files.items():
        try:
            content = path.read_bytes()
            if is_document(path.name):
                documents[inner] = Document(path.name, content)
            else:
                plan.files[inner] = content
        except (OSError, ValueError) as error:  # what cannot be read cannot be filtered
            plan.differs(Difference(f"{spoken(path)} stays behind, as it cannot be read: {error}.", "Mend the file."))
    for inner, document in documents.items():
        settings.filter(document, files[inner])
        settings.broker_key_helpers(document)
    for inner, document in documents.items():
        settings.finish(document, files[inner])
        plan.files[inner] = document.content()
        plan.secrets |= {value for value in credentials_of(document.data) if re.fullmatch(r"\w\S*\d\S*", value)}
    return list(documents.values())


def _add_sign_ins(plan: Plan, settings: SettingsFiles) -> None:
    def adapt(document: Document, path: Path) -> None:
        if not plan.task.for_owner:
            document.remove(plan.task.descriptor.setup.personal_fields)
        settings.broker_key_helpers(document)
        settings.finish(document, path)

    plan.adapt_sign_in = adapt
    for inner, path in _files(plan.places, plan.task.descriptor.sign_in).items():
        if plan.task.for_owner or "mcp" not in inner.parts:  # Kimi Code keeps its servers' tokens in such a folder
            plan.sign_ins[inner] = path
            with contextlib.suppress(OSError, ValueError):
                adapt(Document(path.name, path.read_bytes()), path)


def _values(descriptor: Descriptor, documents: list[Document]) -> dict[str, str]:
    """Return the settings' values by their key: those of variables, else those nearest the top of a file."""
    tables = [spot.value for each in documents for spot in descendants([each.data]) if isinstance(spot.value, dict)]
    tables.reverse()
    tables += [table for each in documents for table in each.tables(descriptor.setup.variable_tables)]
    return {key: str(value) for table in tables for key, value in table.items() if isinstance(value, str | int)}

"""Sees to it that each worktree has what its setup makes, and builds environments before a task needs them."""

import asyncio
import dataclasses
from collections.abc import Callable

import structlog

from airside_daemon.environments import giving
from airside_daemon.environments.building import build
from airside_daemon.environments.giving import Given
from airside_daemon.environments.recipes import Recipe, recipe_for
from airside_daemon.environments.shelf import Environment, Shelf
from airside_daemon.sandbox import Sandbox
from airside_daemon.worktrees import SessionFolder, Worktree, Worktrees, left_out
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.origins import Checkout, origin_of
from airside_daemon.worktrees.snapshots import listed_files
from airside_protocol.briefs import Brief
from airside_protocol.failures import AttemptFailed

log = structlog.get_logger()

Tell = Callable[[str], None]
"""Takes a sentence for the session."""

_USUAL_INSTALL_SECONDS = 1800
_installing: dict[Shelf, asyncio.Task[None]] = {}


async def provide(
    brief: Brief, worktrees: Worktrees, sandbox: Sandbox, tell: Tell, on_refusal: Callable[[str], None] = lambda _: None
) -> None:
    """Give each of a task's worktrees what its setup makes, and the session its view of the caches.

    `on_refusal` is given each host that an allow-list refuses a setup which the task waits for.
    """
    folder, for_owner = worktrees.folder, brief.for_owner
    for tree in worktrees.trees:
        recipe = await recipe_for(tree.record, brief.setup_secrets.get(tree.repo.id, {}), for_owner=for_owner)
        given = Given.load(folder, tree)
        is_out_of_sight = given.is_layered and not (await sandbox.has_layers() and _environment_of(given))
        if is_out_of_sight or tree.record.set_up != (recipe and recipe.command):
            environment = (
                await _obtain(await _without_later_copies(recipe), sandbox, tell, on_refusal) if recipe else None
            )
            await replace(folder, tree, recipe, environment, sandbox, tell)
        if recipe and not tree.record.set_up:
            tree.install = recipe.command
    await show(worktrees, sandbox, for_owner=for_owner)


def _environment_of(given: Given) -> Environment | None:
    return Environment.at(given.environment) if given.environment and given.is_layered else None


async def _without_later_copies(recipe: Recipe) -> Recipe:
    """A follow-up's record also lists the owner's personal files, which must not reach a shared environment."""
    record = recipe.record
    if not record.copied or not isinstance(origin := origin_of(record.repo), Checkout):
        return recipe
    copied = await listed_files(origin, record.repo.copy_ignored)
    return dataclasses.replace(recipe, record=record.model_copy(update={"copied": copied}))


async def _obtain(
    recipe: Recipe, sandbox: Sandbox, tell: Tell, on_refusal: Callable[[str], None]
) -> Environment | None:
    """Find or build the environment. A usual install that is not ready goes on in the background, and gives None."""
    repo = recipe.record.repo
    shelf = await Shelf.of(repo.id, sandbox, for_owner=recipe.for_owner)
    environment = await shelf.find(recipe)
    shelf.note_use(environment)
    if environment and not environment.manifest.failure:
        return environment
    if recipe.is_usual:
        if environment:
            tell(f"Dependencies are left to the agent, since `{recipe.command}` {environment.manifest.failure}")
        elif shelf not in _installing or _installing[shelf].done():
            _installing[shelf] = asyncio.create_task(build_ahead(recipe, sandbox, _USUAL_INSTALL_SECONDS))
        return None
    tell(f"Waiting for the setup of {repo.name}: `{recipe.command}`.")
    async with shelf.locked():
        environment = await shelf.find(recipe)
        if environment is None or environment.manifest.failure:
            environment = await build(recipe, shelf, sandbox, on_refusal)
    if environment.manifest.failure:
        raise AttemptFailed("setup_failed", f"The setup command of {repo.name} {environment.manifest.failure}")
    return environment


async def build_ahead(recipe: Recipe, sandbox: Sandbox, seconds: float) -> None:
    """Build the environment unless it is there. A task that needs it will meet any fault again, and report it."""
    repo = recipe.record.repo
    shelf = await Shelf.of(repo.id, sandbox, for_owner=recipe.for_owner)
    try:
        async with shelf.locked(), asyncio.timeout(seconds):
            if not await shelf.find(recipe):
                made = (await build(recipe, shelf, sandbox)).manifest
                log.info("setup ran", repo=repo.name, seconds=round(made.seconds), failed=bool(made.failure))
    except (AttemptFailed, OSError) as error:
        log.warning("a setup could not run ahead of need", repo=repo.name, reason=repr(error))


async def replace(
    folder: SessionFolder,
    tree: Worktree,
    recipe: Recipe | None,
    environment: Environment | None,
    sandbox: Sandbox,
    tell: Tell,
) -> None:
    """Take back what the worktree was given before, and give it this environment, if there is one."""
    former = Given.load(folder, tree).products
    products = [*environment.manifest.large, *environment.manifest.small] if environment else []
    is_done = environment is not None
    if recipe and recipe.is_usual and set(giving.present(tree, products)) - set(former):
        environment, products = None, []  # the agent has installed for itself
    if in_the_way := giving.present(tree, sorted({*former, *products})):
        aside = giving.set_aside(folder, tree, in_the_way)
        tell(f"The setup has changed, so {listed(in_the_way)} moved to {aside}, until the session is cleaned up.")
    tree.record.set_up, tree.record.made = None, sorted({*tree.record.made, *products} - (set(former) - set(products)))
    folder.save(tree.record)
    if environment:
        await giving.give(environment, folder, tree, layered=await sandbox.has_layers())
        left_out.note_setup(folder, tree.record)
        for note in environment.manifest.notes:
            tell(note)
    else:
        Given().save(folder, tree)
    if recipe and is_done:
        tree.record.set_up = recipe.command
        folder.save(tree.record)


async def show(worktrees: Worktrees, sandbox: Sandbox, *, for_owner: bool) -> None:
    """Decide which shared folders the session's sandboxes show. The owner's caches are for her own work alone."""
    folder, is_layered = worktrees.folder, await sandbox.has_layers()
    shown, homes = [], []
    for tree in worktrees.trees:
        given = Given.load(folder, tree)
        giving.keep_from_git(tree, given.products)
        if is_layered:
            shelf = await Shelf.of(tree.repo.id, sandbox, for_owner=for_owner)
            if environment := _environment_of(given):
                shown.append((tree, environment))
            if home := environment or shelf.newest_sound():
                homes.append(home)
    giving.layers_for(folder, shown, homes, for_owner=for_owner and is_layered).save(folder.root)

"""The daemon: takes the tasks that it is offered, until it is told to leave."""

import asyncio
import contextlib
import gc
import platform
import signal
import socket
import time
from collections.abc import Coroutine
from importlib.metadata import version
from pathlib import Path
from typing import Any

import structlog

from airside_chassis import tracing
from airside_chassis.home import home, home_id, try_lock
from airside_daemon import marks, sealing, sessions
from airside_daemon.attempts.holding import Holding
from airside_daemon.attempts.runner import Equipment
from airside_daemon.doctor.desk import Desk
from airside_daemon.link import Link
from airside_daemon.processes import hide_from_ps
from airside_daemon.runtimes import Discovery
from airside_daemon.sandbox.description import describe
from airside_daemon.server import Machine, sign_in
from airside_daemon.settings import Settings, state_folder
from airside_daemon.spool import Spool
from airside_daemon.upkeep import Housekeeper
from airside_protocol.failures import AttemptFailed
from airside_protocol.leases import Hello, Order, Runtime
from airside_protocol.problems import Problem
from airside_protocol.wire import AttemptId

log = structlog.get_logger()

_DISCOVERY_SECONDS = 15
_DELIVERY_SECONDS = 60


class Daemon:
    def __init__(self, settings: Settings, machine: Machine, spool_folder: Path) -> None:
        self.draining = False
        self.sandbox_name = None if settings.sandbox else "off"
        self._halted = False
        self._settings = settings
        self._spool_folder = spool_folder
        self._discovery = Discovery(home())
        self._sandbox = sessions.Confinement.of(settings).build()
        hello = Hello(
            token=machine.token,
            version=version("airside"),
            home_id=home_id(),
            hostname=socket.gethostname(),
            platform=f"{platform.system()} {platform.machine()}".lower(),
            slots=settings.slots,
            labels=settings.labels,
            sandboxed=settings.sandbox,
        )
        self._link = Link(machine, hello, self, settings.request_seconds)
        slots = asyncio.Semaphore(settings.slots)
        self._equipment = Equipment(settings, machine, self._link, self._discovery, self._sandbox, slots)
        self._housekeeper = Housekeeper(settings, self._link, self._sandbox)
        self._holdings: dict[AttemptId, Holding] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._leaving = asyncio.Event()

    def held(self) -> list[AttemptId]:
        return list(self._holdings)

    def runtimes(self) -> list[Runtime]:
        return self._discovery.runtimes()

    def obey(self, order: Order) -> None:
        attempt = AttemptId(task_id=order.task_id, attempt=order.attempt)
        holding = self._holdings.get(attempt)
        if order.type == "upkeep":
            self._housekeeper.nudge(order.repo_id)
        elif holding is None:
            if order.type == "offer" and not self.draining:
                holding = Holding(self._equipment, attempt)
                self._hold(attempt, holding, holding.claim_and_run(self._spool_folder))
        elif order.type == "stop":
            holding.dismiss()
        elif order.type == "prompted" and holding.runner:
            holding.runner.nudge()

    def give_up_movable(self) -> None:
        for holding in self._holdings.values():
            if holding.runner:
                holding.runner.give_up_if_movable()

    def drain(self) -> None:
        """Leave once the running attempts have ended. Asked again, end them now."""
        if self.draining:
            self.halt()
            return
        if self._holdings:
            log.info("draining; signal again to stop the agents now", attempts=len(self._holdings))
            self._link.beat_now()
        self.draining = True
        self._leaving.set()

    def halt(self) -> None:
        self.draining = self._halted = True
        self._leaving.set()
        self._link.beat_now()
        for holding in self._holdings.values():
            holding.halt()

    def _hold(self, attempt: AttemptId, holding: Holding, work: Coroutine[None, None, None]) -> None:
        async def hold() -> None:
            structlog.contextvars.bind_contextvars(task=attempt.task_id, attempt=attempt.attempt)
            try:
                await work
            except Exception:
                log.exception("the attempt was dropped")  # no longer held, so the server queues it again
            finally:
                del self._holdings[attempt]
                self._tasks.discard(task)

        self._holdings[attempt] = holding
        task = asyncio.create_task(hold())
        self._tasks.add(task)

    async def run(self) -> None:
        for spool in Spool.left_in(self._spool_folder):
            holding = Holding(self._equipment, spool.header.attempt)
            self._hold(spool.header.attempt, holding, holding.recover(spool))
        linked = asyncio.create_task(self._link.keep())
        linked.add_done_callback(lambda _: self.halt())
        desk = Desk(self._settings, self._sandbox, self._discovery, self._housekeeper)
        chores = (self._check_sandbox(), self._discover(), self._housekeeper.run(), desk.serve(self._spool_folder))
        duties = [asyncio.create_task(chore) for chore in (*chores, sealing.seal_leftovers(self._equipment.machine))]
        try:
            await self._leaving.wait()
            await self._wind_down()
            if linked.done():
                linked.result()
        finally:
            tasks = [*duties, *self._tasks]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._link.say_goodbye()
            linked.cancel()
            await asyncio.wait([linked])

    async def _wind_down(self) -> None:
        """Waits for the agents, and then a while for the server. What it does not take stays in the spool."""
        idle_since = time.monotonic()
        while self._tasks:
            hurried = self._settings.request_seconds if self._link.usable else 0
            if any(holding.at_work for holding in self._holdings.values()):
                idle_since = time.monotonic()
            elif time.monotonic() - idle_since > (hurried if self._halted else _DELIVERY_SECONDS):
                log.warning("leaving with reports undelivered; the next run sends them", attempts=len(self._tasks))
                return
            await asyncio.wait(self._tasks, timeout=0.1)

    async def _check_sandbox(self) -> None:
        try:
            if self._sandbox.enabled:
                name, shortcomings = await describe()  # which also readies a network for the first task
                (log.warning if shortcomings else log.info)("sandbox", kind=name, lacks=shortcomings)
                self.sandbox_name = name
                self._link.beat_now()
                await self._sandbox.has_layers()
        except AttemptFailed as error:
            log.error("no task can run here", reason=error.message)
            self.sandbox_name = "unavailable"

    async def _discover(self) -> None:
        while True:
            try:
                if await self._discovery.refresh():
                    self._link.beat_now()
            except Exception:
                log.exception("looking for agent CLIs failed")
            await asyncio.sleep(_DISCOVERY_SECONDS)


async def serve(settings: Settings, to_remember: dict[str, Any]) -> None:
    tracing.configure("daemon")
    loop = asyncio.get_running_loop()
    hide_from_ps(settings.token)
    marks.end_orphans()
    signing_in = asyncio.create_task(sign_in(settings, to_remember))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, signing_in.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await signing_in
    if signing_in.cancelled():
        return
    machine = signing_in.result()
    folder = state_folder() / "machines" / Path(machine.id).name
    lock = try_lock(folder / "lock")
    if lock is None:
        raise Problem("conflict", f"A daemon for the machine {machine.name} is already running here.")
    with lock:
        daemon = Daemon(settings, machine, folder)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, daemon.drain)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            loop.add_signal_handler(signal.SIGHUP, daemon.halt)
        gc.freeze()  # so that no collection ever walks the modules again
        await daemon.run()

"""Pushes tasks through a fleet while breaking it, one fault after another."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from tests.fleet.faults.checker import check, read_ledger
from tests.fleet.faults.fleet import SERVICES
from tests.support.jobs import processes_with
from tests.support.stack import wait_for

SUPERVISED = ("server", "postgres", "nats", "redis")
FAULTS = (*SERVICES, *SUPERVISED, "daemon", "blip", "cut", "pause")


class FaultRun:
    def __init__(self, fleet, tell=lambda _: None):
        self.fleet, self.tell = fleet, tell
        self.jobs, self.wakings, self.crashes = [], [], []

    def run(self, tasks, faults=FAULTS, rounds=1, seed=0):
        """Returns the broken promises. Each fault meets one task that is surely at work, and a stream of others."""
        shuffled = random.Random(seed)
        schedule = [fault for _ in range(rounds) for fault in shuffled.sample(faults, len(faults))]
        with ThreadPoolExecutor(1) as feeder:
            for index, fault in enumerate(schedule):
                started = time.monotonic()
                held = self._submit(f"{index}-{fault}", "held")
                machine = wait_for(lambda held=held: self._attempts(held), timeout=120)[-1].machine
                others = [f"{index}-{number}" for number in range(index, tasks - len(schedule), len(schedule))]
                feeding = [feeder.submit(self._feed, job) for job in others]
                self._inflict(fault, machine, held)
                self.fleet.wait_until_whole()
                (self.fleet.ledger / f"{held}.released").touch()
                for future in feeding:
                    future.result()
                self.tell(f"{fault:<10} {time.monotonic() - started:5.1f} s, {len(self.jobs)} tasks accepted")
        self._wait_for_quiet()
        return [*check(self.fleet.stack, self.fleet.ledger, self.jobs, self.wakings, self.crashes), *self._leftovers()]

    def _submit(self, job, kind):
        self.fleet.submit(job, kind)
        self.jobs.append(job)
        return job

    def _feed(self, job):
        self._submit(job, "brief")
        time.sleep(0.1)  # spreads the tasks over the fault

    def _attempts(self, job):
        return list(read_ledger(self.fleet.ledger, job).values())

    def _inflict(self, fault, machine, held):
        fleet, daemon = self.fleet, self.fleet.daemons[machine]
        if fault in SUPERVISED:
            before = fleet.stack.pids()[fault]
            fleet.stack.kill(fault)
            wait_for(lambda: fleet.stack.pids()[fault] != before)
        elif fault in SERVICES:
            fleet.services[fault].kill()
            fleet.services[fault].start()
        elif fault == "daemon":
            self.crashes.append((machine, time.time()))
            daemon.kill()
            daemon.start()
            self._wait_for_successor(held)
        elif fault == "pause":
            daemon.signal_tree(signal.SIGSTOP)
            self._wait_for_successor(held)
            self.wakings.append((machine, time.time()))
            daemon.signal_tree(signal.SIGCONT)
        else:
            fleet.namespaces[machine].set_link(False)
            if fault == "cut":
                self._wait_for_successor(held)
            else:
                self._wait_for_lines(held, 10)
            fleet.namespaces[machine].set_link(True)

    def _wait_for_lines(self, job, count):
        def lines():
            return sum(len(attempt.times) for attempt in self._attempts(job))

        goal = lines() + count
        wait_for(lambda: lines() >= goal, timeout=120)

    def _wait_for_successor(self, job):
        count = len(self._attempts(job))
        wait_for(lambda: len(self._attempts(job)) > count, timeout=120, what=f"another attempt at {job}")
        self._wait_for_lines(job, 5)

    def _spools(self):
        return list(self.fleet.root.glob("machine-*/airside/daemon/machines/*/*.spool"))

    def _wait_for_quiet(self):
        """Until nothing is left to do, or nothing has moved for a minute."""
        left, since = None, time.monotonic()
        while left != 0 and time.monotonic() - since < 60:
            live = self.fleet.stack.sql("select count(*) from tasks where live")[0][0]
            if (now_left := live + len(self._spools())) != left:
                left, since = now_left, time.monotonic()
            time.sleep(0.2)

    def _leftovers(self):
        strays = [p for p in processes_with(str(self.fleet.witness)) if "--version" not in p.info["cmdline"]]
        return [f"stray process: {p.pid}" for p in strays] + [f"undelivered spool: {path}" for path in self._spools()]

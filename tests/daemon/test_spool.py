import asyncio
import contextlib
import json
import resource
import signal

from hypothesis import given, settings
from hypothesis import strategies as st

from airside_daemon.spool import BATCH_BYTES, MEMORY_BYTES, Header, Spool
from airside_protocol.reports import Finished, Raw
from airside_protocol.wire import AttemptId

HEADER = Header(attempt=AttemptId(task_id="t", attempt=1), session_id="s", movable=False)


@contextlib.contextmanager
def disk_full_at(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def add(spool, report):
    spool.append(report)
    spool.write()


def deliver_batch(spool, stored, *, reply_lost=False):
    for entry in spool.batch():
        assert entry.number <= len(stored) + 1
        if entry.number > len(stored):
            stored.append(json.loads(entry.json).get("text"))
    if not reply_lost:
        spool.mark_stored(len(stored))


def deliver_all(spool, stored):
    while not spool.drained:
        deliver_batch(spool, stored)
    return stored


STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "add to a full disk", "send", "lose the reply"]), st.sampled_from([1, 200_000]))
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(STEPS)
def test_reports_arrive_once_and_in_order(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("spool")
    spool, added, stored = Spool.create(folder, HEADER), [], []
    for step, size in steps:
        if step.startswith("add"):
            added.append(f"{len(added)}\n" + "x" * size)
            room = sum(path.stat().st_size for path in folder.iterdir()) + 10
            with disk_full_at(room) if "full" in step else contextlib.nullcontext():
                add(spool, Raw(text=added[-1]))
        else:
            deliver_batch(spool, stored, reply_lost=step != "send")
    assert deliver_all(spool, stored) == added
    spool.discard()
    assert not list(folder.iterdir())


def test_a_crash_loses_only_the_line_that_it_tore(tmp_path):
    spool = Spool.create(tmp_path, HEADER)
    for text in "abc":
        add(spool, Raw(text=text))
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-3])

    [left] = Spool.left_in(tmp_path)
    assert (left.header, left.finished) == (HEADER, False)
    add(left, Finished(outcome="stopped"))

    [left] = Spool.left_in(tmp_path)
    assert left.finished
    assert deliver_all(left, []) == ["a", "b", None]


def test_numbering_goes_on_after_reports_that_never_reached_the_disk(tmp_path):
    add(Spool.create(tmp_path, HEADER), Raw(text="a"))
    [left] = Spool.left_in(tmp_path)
    left.mark_stored(7)
    add(left, Finished(outcome="stopped"))
    assert [entry.number for entry in left.batch()] == [8]


def test_batches_and_the_file_stay_small(tmp_path):
    spool, stored = Spool.create(tmp_path, HEADER), []
    for _ in range(100):
        add(spool, Raw(text="x" * 50_000))
    assert sum(len(entry.json) for entry in spool.batch()) <= BATCH_BYTES
    assert len(deliver_all(spool, stored)) == 100
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1000


def test_a_full_disk_holds_the_agent_back_until_the_server_takes_the_reports(tmp_path):
    async def scenario():
        spool = Spool.create(tmp_path, HEADER)
        with disk_full_at(0):
            add(spool, Raw(text="x" * (MEMORY_BYTES + 1)))
            waiting = asyncio.create_task(spool.room())
            await asyncio.sleep(0)
            held_back = not waiting.done()
            stored = deliver_all(spool, [])
            await waiting
        return held_back, len(stored)

    assert asyncio.run(scenario()) == (True, 1)

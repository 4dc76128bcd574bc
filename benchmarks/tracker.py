"""The tracker's reads at full size and at a tenth of it, its imports, and its writes a second.

Run it with `python -m benchmarks.tracker [--issues 100000] [--requests 100]`. Issues arrive by a timed import. Ten
comments and one notice for each are copied straight into PostgreSQL, with every index in place.
"""

import argparse
import asyncio
import csv
import io
import itertools
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import aiohttp
import asyncpg
import uvloop

from airside_client import Client
from benchmarks.measuring import percentile, running_stack
from tests.support.members import add_member
from tests.support.stack import Stack, wait_for

STATUSES = {"backlog": 15, "todo": 10, "in_progress": 4, "in_review": 3, "blocked": 1, "done": 60, "cancelled": 7}
PRIORITIES = {"urgent": 2, "high": 15, "medium": 30, "low": 20, "none": 33}
MEMBERS = [f"Member {number}" for number in range(10)]
WRITERS = 16

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aou"]
WORDS = random.Random(0).sample(["".join(parts) + "k" for parts in itertools.product(SYLLABLES, repeat=3)], 20_000)
HANZI = [chr(0x4E00 + 7 * number) + chr(0x5E00 + 11 * (number % 97)) for number in range(2000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def text(chance: random.Random, length: int) -> str:
    """Words as unevenly common as a language's. One text in ten is Chinese, and one in ten names an identifier."""
    kind = chance.randrange(10)
    if kind == 0:
        return "".join(chance.choices(HANZI, cum_weights=ZIPF[: len(HANZI)], k=length))
    words = chance.choices(WORDS, cum_weights=ZIPF, k=length)
    return " ".join([*words, f"get{words[0].title()}ById"] if kind == 1 else words)


def issues_file(count: int) -> bytes:
    chance, file = random.Random(1), io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["ID", "Title", "Description", "Status", "Priority", "Labels", "Assignee", "Project", "Due date"])
    for number in range(count):
        status, priority = (chance.choices(list(odds), list(odds.values()))[0] for odds in (STATUSES, PRIORITIES))
        labels = ", ".join(f"label{chance.randrange(20)}" for _ in range(chance.randrange(3)))
        assignee, project = chance.choice(["", *MEMBERS]), f"project{chance.randrange(20)}"
        due = chance.choice(["", "", f"2030-01-{chance.randint(1, 28):02}"])
        writer.writerow([number, text(chance, 6), text(chance, 30), status, priority, labels, assignee, project, due])
    return file.getvalue().encode()


def timed_import(client: Client, count: int, file: bytes | None = None) -> float:
    file, began = file or issues_file(count), time.perf_counter()
    path = f"imports/{client.post('imports', file)['id']}"
    client.post(f"{path}/start")
    job = wait_for(lambda: (job := client.get(path))["state"] != "running" and job, timeout=1200)
    assert job["created"] == count, job
    return time.perf_counter() - began


async def add_comments_and_notices(database_url: str, slug: str) -> None:
    async def copy(part: list[asyncpg.Record], seed: int) -> None:
        chance, connection = random.Random(seed), await asyncpg.connect(database_url)
        rows = ((*issue, text(chance, 12)) for issue in part for _ in range(10))
        columns = ["workspace_id", "issue_id", "author_id", "body"]
        await connection.execute("set session_replication_role = replica")  # skips the checks of foreign keys
        await connection.copy_records_to_table("comments", records=rows, columns=columns)
        await connection.close()

    connection = await asyncpg.connect(database_url)
    mine = "from issues where workspace_id = (select id from workspaces where slug = $1)"
    issues = await connection.fetch(f"select workspace_id, id, creator_id {mine} order by number", slug)
    await asyncio.gather(copy(issues[::2], 2), copy(issues[1::2], 3))
    await connection.execute(
        "insert into notices (member_id, type, actor_id, issue_id, read, created_at) "
        f"select creator_id, 'status', creator_id, id, number % 50 > 0, now() {mine}",
        slug,
    )
    await connection.execute("vacuum analyze")  # as autovacuum would have, had the rows come over months
    await connection.execute("checkpoint")
    await connection.close()


def reads(count: int) -> dict[str, Callable[[random.Random], list[str]]]:
    """The requests that each screen makes. They are sent one after another."""

    def issue(chance: random.Random) -> list[str]:
        key = f"issues/AIR-{chance.randint(1, count)}"
        return [key, f"{key}/comments", f"{key}/timeline"]

    def search(words: Callable[[random.Random], str]) -> Callable[[random.Random], list[str]]:
        return lambda chance: [f"search?limit=20&q={words(chance)}"]

    return {
        "board: counts and 7 columns of 30": lambda _: [
            "issue-counts",
            *(f"issues?status={status}&order=manual&limit=30" for status in STATUSES),
        ],
        "list by status and assignee": lambda c: [f"issues?status=todo&assignee={c.choice(MEMBERS)}&order=priority"],
        "list by label": lambda c: [f"issues?label=label{c.randrange(20)}&order=updated"],
        "list by project and priority": lambda c: [f"issues?project=project{c.randrange(20)}&priority=high&order=due"],
        "issue, comments and timeline": issue,
        "inbox and its count": lambda _: ["inbox", "inbox/count"],
        "search, a common word": search(lambda c: c.choice(WORDS[:20])),
        "search, a rare word": search(lambda c: c.choice(WORDS[5000:])),
        "search, two words": search(lambda c: " ".join(c.sample(WORDS[:300], 2))),
        "search, Chinese": search(lambda c: c.choice(HANZI[:500])),
        "search, an identifier": search(lambda c: f"get{c.choice(WORDS[:500]).title()}ById"),
        "search, no match": search(lambda c: f"{c.choice(WORDS[:20])} absent"),
    }


def connect(client: Client) -> aiohttp.ClientSession:
    headers = {"Authorization": f"Bearer {client.token}"}
    return aiohttp.ClientSession(client.address(""), headers=headers, raise_for_status=True)


async def p95s(client: Client, count: int, requests: int) -> dict[str, float]:
    figures, chance = {}, random.Random(4)
    async with connect(client) as session:
        for name, paths in reads(count).items():
            samples = []
            for _ in range(10 + requests):
                began = time.perf_counter()
                for path in paths(chance):
                    await (await session.get(path)).read()
                samples.append(1000 * (time.perf_counter() - began))
            figures[name] = percentile(samples[10:], 0.95)
    return figures


async def rate(client: Client, posts: Iterator[tuple[str, Any]], seconds: float = 4) -> float:
    async def write() -> int:
        done = 0
        while time.perf_counter() < began + seconds:
            path, body = next(posts)
            await (await session.post(path, json=body)).read()
            done += 1
        return done

    async with connect(client) as session:
        began = time.perf_counter()
        return sum(await asyncio.gather(*(write() for _ in range(WRITERS)))) / (time.perf_counter() - began)


def measure(stack: Stack, count: int, requests: int) -> dict[str, float]:
    workspace, chance = stack.new_workspace(), random.Random(5)
    client = workspace.client
    for name in MEMBERS:
        add_member(client, name)
    imported = timed_import(client, count)
    uvloop.run(add_comments_and_notices(stack.database_url, workspace.slug))
    figures = {f"{name} (ms, p95)": p95 for name, p95 in uvloop.run(p95s(client, count, requests)).items()}
    issues = (("issues", {"title": text(chance, 6), "body": text(chance, 30)}) for _ in itertools.count())
    comments = (
        (f"issues/AIR-{chance.randint(1, count)}/comments", {"body": text(chance, 12)}) for _ in itertools.count()
    )
    return figures | {
        "import (s)": imported,
        "issues created a second": uvloop.run(rate(client, issues)),
        "comments posted a second": uvloop.run(rate(client, comments)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=100)
    options = parser.parse_args()
    sizes = (options.issues // 10, options.issues)
    with running_stack(args=["--no-daemon"]) as stack:
        small, large = (measure(stack, size, options.requests) for size in sizes)
    print(f"{'issues':46}{sizes[0]:>10,}{sizes[1]:>10,}{'ratio':>8}")
    for name in small:
        print(f"{name:46}{small[name]:10.1f}{large[name]:10.1f}{large[name] / small[name]:8.1f}")


if __name__ == "__main__":
    main()

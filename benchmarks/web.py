"""The web app in Chromium: a cold load of a large board, an edit, and scrolling the board and a long session.

python -m benchmarks.web [--issues 10000] [--activities 100000] [--runs 10]
"""

import argparse
import json
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.stack import Stack, plain_path
from tests.web.chromium import chromium, new_context, sign_in

STATUSES = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
PRIORITIES = ["urgent", "high", "medium", "low", "none"]
WORDS = ["retry", "the", "webhook", "parser", "when", "labels", "render", "slowly", "after", "import", "of", "rates"]
WHEEL_TURNS = 400

# `painted(condition)` resolves with the time at which the first frame that meets the condition has been drawn.
PROBES = """
window.painted = (condition) => new Promise((resolve) => requestAnimationFrame(function look() {
    if (!condition()) return requestAnimationFrame(look);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now());
    port2.postMessage(null);
}));
window.boardPainted = painted(() => document.querySelectorAll("section:has([data-issue])").length === 7);
window.longTasks = [];
new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration)))
    .observe({ type: "longtask" });
addEventListener("keydown", (event) => { window.pressedAt = event.timeStamp; }, true);
"""


def fill_board(client, count):
    chance = random.Random(1)
    labels = [client.post("labels", {"name": word})["name"] for word in WORDS[:6]]
    issues = [
        {
            "title": " ".join(chance.choices(WORDS, k=chance.randint(3, 12))),
            "body": " ".join(chance.choices(WORDS, k=80)),
            "status": STATUSES[number % len(STATUSES)],
            "priority": chance.choice(PRIORITIES),
            "labels": chance.sample(labels, chance.randint(0, 3)),
        }
        for number in range(count)
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client.issues.create, issues))


def fill_session(client, count):
    script = "\n".join([f"flood {count // 100} 300\nshell git --help\nflood 1 60000"] * 100)
    client.agents.create({"name": "talker", "runtime": "scripted", "env": {"AIRSIDE_SCRIPT": script}})
    client.issues.create({"title": "Talk", "to": "talker"})
    return client.sessions.get(client.tasks.wait(client.tasks.all()[0]["id"])["session_id"])


def open_cold(browser, client, path):
    """In a new profile, so with nothing cached."""
    context = new_context(browser, reduced_motion="no-preference")
    context.add_init_script(PROBES)
    sign_in(context, client)
    page = context.new_page()
    page.goto(f"{client.url}/main{path}", wait_until="commit")
    return page


def time_edit(page):
    """From the key that moves a card to the next column, to the frame that shows it there."""
    card = page.get_by_role("region", name="Todo").locator("[data-issue]").first
    moved = f"section[aria-label='In Progress'] [data-issue='{card.get_attribute('data-issue')}']"
    card.hover()
    page.evaluate("(moved) => { window.edited = painted(() => document.querySelector(moved)); }", moved)
    page.keyboard.press("Alt+ArrowRight")
    return page.evaluate("edited.then((at) => at - pressedAt)")


def scroll(page, area, pixels):
    """Turn the wheel once a frame, which also makes further pages load."""
    area.hover()
    page.evaluate("longTasks.length = 0")
    for _ in range(WHEEL_TURNS):
        page.mouse.wheel(0, pixels)
        page.evaluate("painted(() => true)")
    tasks = page.evaluate("longTasks")
    return {"pixels": abs(pixels) * WHEEL_TURNS, "tasks_over_50_ms": len(tasks), "longest_ms": max(tasks, default=None)}


def spread(times):
    return {"median_ms": round(statistics.median(times), 1), "worst_ms": round(max(times), 1)}


def measure(browser, client, session, runs):
    loads = []
    for _ in range(runs):
        page = open_cold(browser, client, "/issues")
        loads.append(page.evaluate("boardPainted"))
        page.context.close()

    board = open_cold(browser, client, "/issues")
    board.evaluate("boardPainted")
    results = {"cold_load": spread(loads), "edit": spread([time_edit(board) for _ in range(2 * runs)])}
    results["scroll_board"] = scroll(board, board.get_by_role("region", name="Backlog"), 200)
    board.keyboard.press("Control+b")
    results["scroll_list"] = scroll(board, board.get_by_role("main"), 200)

    transcript = open_cold(browser, client, f"/sessions/{session['id']}")
    transcript.get_by_role("log").get_by_text("Line").first.wait_for()
    return results | {"scroll_session": scroll(transcript, transcript.get_by_role("log"), -200)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"issues": 10_000, "activities": 100_000, "runs": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stack = Stack(Path(scratch), plain_path(Path(scratch, "bin"))).up()
        try:
            fill_board(stack.client, options.issues)
            session = fill_session(stack.client, options.activities)
            with chromium() as browser:
                results = measure(browser, stack.client, session, options.runs)
        finally:
            stack.down()
    print(json.dumps({"issues": options.issues, "activities": session["last_seq"], **results}, indent=2))


if __name__ == "__main__":
    main()

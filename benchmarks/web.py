"""The web app in Chromium: a cold load of a large board, an edit, and scrolling the board and a long session.

python -m benchmarks.web [--issues 10000] [--activities 100000] [--runs 10]
"""

import argparse
import random
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measuring import running_stack, show, show_times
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


def scroll(name, page, area, pixels):
    """Turn the wheel once a frame, which also makes further pages load."""
    area.hover()
    page.evaluate("longTasks.length = 0")
    for _ in range(WHEEL_TURNS):
        page.mouse.wheel(0, pixels)
        page.evaluate("painted(() => true)")
    tasks = page.evaluate("longTasks")
    longest = f"(the longest took {max(tasks):.0f} ms)" if tasks else ""
    show(f"Tasks over 50 ms, scrolling {name} by {abs(pixels) * WHEEL_TURNS:,} px", len(tasks), longest)


def measure(browser, client, session, runs):
    loads = []
    for _ in range(runs):
        page = open_cold(browser, client, "/issues")
        loads.append(page.evaluate("boardPainted") / 1000)
        page.context.close()
    show_times("Cold load, to cards painted in all seven columns", loads)

    board = open_cold(browser, client, "/issues")
    board.evaluate("boardPainted")
    show_times("Key press to the moved card painted", [time_edit(board) / 1000 for _ in range(3 * runs)])
    scroll("a column", board, board.get_by_role("region", name="Backlog"), 200)
    board.keyboard.press("Control+b")
    scroll("the list", board, board.get_by_role("main"), 200)
    board.context.close()

    transcript = open_cold(browser, client, f"/sessions/{session['id']}")
    transcript.get_by_role("log").get_by_text("Line").first.wait_for()
    scroll("the session", transcript, transcript.get_by_role("log"), -200)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"issues": 10_000, "activities": 100_000, "runs": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with running_stack() as stack:
        fill_board(stack.client, options.issues)
        session = fill_session(stack.client, options.activities)
        show("Issues", options.issues)
        show("Activities", session["last_seq"])
        with chromium() as browser:
            measure(browser, stack.client, session, options.runs)


if __name__ == "__main__":
    main()

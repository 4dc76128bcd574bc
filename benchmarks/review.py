"""Opening a large diff: by REST, in the terminal and in Chromium; and merging it.

python -m benchmarks.review [--files 1000] [--runs 10]
"""

import argparse
import time

from benchmarks.measuring import running_stack, show_times
from benchmarks.web import open_cold
from tests.review.work import Work
from tests.support.board import Board
from tests.support.stack import create_repo
from tests.web.chromium import chromium

SOURCE = "".join(f"def step_{number}(value):\n    return value + {number}\n\n" for number in range(40))
EDIT = "shell sed -i 's/value + [0-9]*5$/value * 2/' src/*/*.py"
PATCH_SHOWN = "() => document.querySelector('section code')"


def timed(work, runs):
    samples = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        samples.append(time.perf_counter() - started)
    return samples


def measure_browser(client, key, runs):
    cold, clicked = [], []
    with chromium() as browser:
        for _ in range(runs):
            page = open_cold(browser, client, f"/issues/{key}/review")
            cold.append(page.evaluate(f"painted({PATCH_SHOWN})") / 1000)
            page.context.close()

            page = open_cold(browser, client, f"/issues/{key}")
            page.get_by_role("region", name="Changes").wait_for()
            page.wait_for_load_state("networkidle")
            page.keyboard.press("v")
            clicked.append(page.evaluate(f"painted({PATCH_SHOWN}).then((at) => at - pressedAt)") / 1000)
            page.context.close()
    show_times("browser: from the issue until the first patch is painted", clicked)
    show_times("browser: the same from a link, with nothing cached", cold)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    files = {f"src/part_{number % 25}/module_{number}.py": SOURCE for number in range(options.files)}
    with running_stack() as stack:
        job = Work(Board(stack, stack), create_repo(stack.root / "repo", files)).run(EDIT)
        assert job.branch()["files"] == options.files
        client, diff, runs = stack.client, job.route("diff"), options.runs
        print(f"A diff of {options.files:,} files and {job.branch()['additions']:,} changed lines")
        show_times("REST: the summary", timed(job.proposals, runs))
        show_times("REST: every file", timed(lambda: client.all(diff), runs))
        show_times("REST: every file with its patch", timed(lambda: client.all(diff, patches=True), runs))
        show_times("airside issue diff", timed(lambda: stack.cli("issue", "diff", job.key), runs))
        measure_browser(client, job.key, runs)
        show_times("merging it into the checkout", timed(job.merge, 1))


if __name__ == "__main__":
    main()

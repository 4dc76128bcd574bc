"""How fast a connector takes in a backlog and answers webhooks: python -m benchmarks.connectors [--backlog N]"""

import argparse
import time

import httpx
import psutil

from benchmarks.measuring import running_stack, show, show_times
from tests.connectors.connecting import Connected, new_stand_in
from tests.connectors.stand_ins._forge import SECRET
from tests.support.stack import wait_for


def time_webhooks(name, connected, count):
    outside, seconds = connected.outside, []
    with httpx.Client() as http:
        for number in range(count):
            body, headers = outside.signed(*outside.hook(outside.new_issue(f"@airside Do {number}", "ada")), SECRET)
            started = time.perf_counter()
            http.post(connected.connector["webhook_url"], content=body, headers=headers).raise_for_status()
            seconds.append(time.perf_counter() - started)
    show_times(name, seconds)


def processor_seconds(stack):
    tops = {name: psutil.Process(stack.pids()[name]) for name in ("server", "postgres")}
    return {name: sum(sum(each.cpu_times()[:4]) for each in (top, *top.children())) for name, top in tops.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backlog", type=int, default=10_000)
    parser.add_argument("--webhooks", type=int, default=500)
    options = parser.parse_args()
    with running_stack({"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1/32"}, ["--no-daemon"]) as stack:
        outside = new_stand_in("github")
        outside.page_items = 100
        connected = Connected(stack.new_workspace(), "github", outside, poll_seconds=60, enabled=False)
        outside.hook_url = None  # so that the stand-in, which shares the cores, echoes no replies
        for number in range(options.backlog):
            outside.new_issue(f"@airside Request {number}. " + "Some more words about it. " * 20, "ada")

        def count(table):
            return stack.sql(f"select count(*) from {table}")[0][0]

        started, spent = time.perf_counter(), processor_seconds(stack)
        connected.client.patch(connected.path, {"enabled": True})
        for table, name in (("triggers", "polled and stored"), ("mandates", "made into delegated issues")):
            wait_for(lambda table=table: time.sleep(0.3) or count(table) >= options.backlog, 1800)
            show(f"A backlog of {options.backlog:,} requests, {name}", 1000 * (time.perf_counter() - started), "ms")
        wait_for(lambda: time.sleep(0.3) or not count("replies"), 1800)
        show("The same, each answered in its thread", 1000 * (time.perf_counter() - started), "ms")
        for name, seconds in processor_seconds(stack).items():
            show(f"Processor time of {name} for each request", 1e6 * (seconds - spent[name]) / options.backlog, "µs")
        time_webhooks("A webhook verified and stored, while the last becomes an issue", connected, options.webhooks)
        wait_for(lambda: count("mandates") == options.backlog + options.webhooks, 600)
        outside.close()


if __name__ == "__main__":
    main()

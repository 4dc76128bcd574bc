"""An agent CLI that writes down, outside Airside, each line that it prints and when.

It speaks Claude Code's stream-json. Its issue says `job NAME brief`, or `job NAME held` to work until the file
NAME.released appears in the ledger folder. Each attempt is known by the hash of its token.
"""

import hashlib
import json
import os
import re
import select
import sys
import time
from pathlib import Path

BRIEF_LINES = 5
HELD_PAUSE = 0.1


def send(**message):
    sys.stdout.write(json.dumps({"session_id": "witness", **message}) + "\n")
    sys.stdout.flush()


def receive():
    line = b""
    while not line.endswith(b"\n"):
        line += os.read(0, 1 << 20) or sys.exit()
    message = json.loads(line)
    if message["type"] == "control_request":
        send(type="control_response", response={"subtype": "success", "request_id": message["request_id"]})
    return message


def work(ledger, machine, job, held):
    attempt = hashlib.sha256(os.environ["AIRSIDE_TOKEN"].encode()).hexdigest()
    with (ledger / f"{job}.ledger").open("a", buffering=1) as file:
        number = 0
        while number < BRIEF_LINES or (held and not (ledger / f"{job}.released").exists()):
            number += 1
            file.write(f"{attempt} {machine} {number} {time.time()}\n")
            send(type="assistant", message={"content": [{"type": "thinking", "thinking": f"line {number}"}]})
            if select.select([0], [], [], HELD_PAUSE if held else 0.005)[0] and receive()["type"] == "control_request":
                return send(type="result", subtype="error_during_execution", is_error=True)
        file.write(f"{attempt} {machine} done {time.time()}\n")
    return send(type="result", subtype="success", result=attempt)


def main():
    ledger, machine = Path(os.environ["WITNESS_LEDGER"]), os.environ["WITNESS_MACHINE"]
    while True:
        if (message := receive())["type"] == "user":
            job, kind = re.search(r"job (\S+) (brief|held)", message["message"]["content"]).groups()
            work(ledger, machine, job, kind == "held")


if __name__ == "__main__":
    main()

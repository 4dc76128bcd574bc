"""The floors of the agents' measures: only what no product with a sandbox can leave out.

There is no server, queue, protocol, masking or feed. A task is a commit when it is given, a checkout, the agent and
then git in one sandbox, its work checked and put on a branch of the repository, and a commit of its activities.
"""

import asyncio
import os
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import orjson

from airside_daemon.sandbox import bubblewrap

_PROMPT = b'{"type":"user","message":{"role":"user","content":"Go."}}\n'
_CHECK_OUT = 'git status --porcelain && git clone -q --shared --template= . "$0"'
_WORK = """set -e
claude -p --input-format stream-json
changed=$(git ls-files --modified --others --exclude-standard)
[ -n "$changed" ] || exit 0
git update-index --add --remove $changed
git commit-tree "$(git write-tree)" -p HEAD -m Work >.git/work
read -r head <.git/work
printf '%s\\n^HEAD\\n' "$head" | git pack-objects -q --revs --stdout >.git/work.pack"""
_DELIVER = """read -r head <"$0/work" && git unpack-objects -q --strict <"$0/work.pack" || exit
git show "$head" & git branch "$1" "$head" && wait $!"""
_IDENTITY = {f"GIT_{role}_{part}": "bare" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


class BareTasks:
    name = "Floor"

    def __init__(self, repo, path, database_url):
        self._repo, self._database_url = repo, database_url
        self._env = {"PATH": path, **_IDENTITY}

    def _work(self, sandbox, script):
        folder = self._repo.with_name(uuid.uuid4().hex)
        subprocess.run(["sh", "-c", _CHECK_OUT, folder], cwd=self._repo, env=self._env, check=True)
        inside = [sandbox, "--unshare-pid", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        inside += ["--bind", folder, folder, "--chdir", folder]
        env = self._env | {"AIRSIDE_SCRIPT": script, "HOME": str(folder / ".git")}
        command = [*inside, "sh", "-c", _WORK]
        lines = []
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
            os.write(agent.stdin.fileno(), _PROMPT)
            while (message := orjson.loads(line := agent.stdout.readline()))["type"] != "result":
                if message["type"] in ("assistant", "user"):
                    lines.append(line.decode())
            agent.communicate()
        if (folder / ".git/work.pack").exists():
            delivery = ["sh", "-c", _DELIVER, folder / ".git", folder.name]
            subprocess.run(delivery, cwd=self._repo, env=self._env, check=True, stdout=subprocess.DEVNULL)
        return lines

    async def batch(self, script, count):
        """When this many tasks started and ended, 20 at a time, and the lines that they stored."""
        sandbox, loop = await bubblewrap.locate(), asyncio.get_running_loop()
        async with asyncpg.create_pool(self._database_url, min_size=2, max_size=2) as pool:
            await pool.execute("create table if not exists bare (task int, line text)")

            async def one(number):
                await pool.execute("insert into bare values ($1)", number)
                lines = await loop.run_in_executor(slots, self._work, sandbox, script)
                await pool.copy_records_to_table("bare", records=[(number, line) for line in lines])
                return lines

            with ThreadPoolExecutor(20) as slots:
                started = time.time()
                stored = await asyncio.gather(*map(one, range(count)))
                return started, time.time(), [line for lines in stored for line in lines]

"""What a kubelet and a Service would do with the rendered chart."""

import asyncio
import base64
import contextlib
import json
import re
import threading

import yaml

from tests.ops.tools import CHART, run, tool


def render(values, check=True):
    done = run(tool("helm"), "template", "airside", CHART, "--values", "-", input=json.dumps(values), check=check)
    if not check:
        return done.stderr
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(done.stdout) if each}


class Kubelet:
    def __init__(self, host, objects):
        self.host, self.objects = host, objects
        self.secrets = {
            name: {key: base64.b64decode(value).decode() for key, value in each["data"].items()}
            for (kind, name), each in objects.items()
            if kind == "Secret"
        }

    def _variables(self, container):
        env = {}
        for source in container.get("envFrom", []):
            env |= self.secrets[source["secretRef"]["name"]]
        for variable in container.get("env", []):
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            value = self.secrets[secret["name"]][secret["key"]] if secret else _expand(variable["value"], env)
            env[variable["name"]] = value
        return env

    def start(self, kind, name, address=None, prefix=()):
        """Starts one pod, and returns its main container. `prefix` is a command that runs each container's own."""
        pod, address = self.objects[kind, name]["spec"]["template"]["spec"], address or self.host.new_address()
        folders = {
            v["name"]: v.get("persistentVolumeClaim", {}).get("claimName", f"{address}/{v['name']}")
            for v in pod.get("volumes", [])
        }

        for volume in pod.get("volumes", []):
            for key, value in self.secrets.get(volume.get("secret", {}).get("secretName"), {}).items():
                (self.host.folder(folders[volume["name"]]) / key).write_text(value)

        def launch(container):
            mounts = {
                mount["mountPath"]: self.host.folder(f"{folders[mount['name']]}/{mount.get('subPath', '')}")
                for mount in container.get("volumeMounts", [])
                if mount["name"] in folders
            }
            env = self._variables(container)
            command = [*prefix, *(_expand(word, env) for word in container["args"])]
            return self.host.start(container["name"], address, command, env, mounts)

        for container in pod.get("initContainers", []):
            started = launch(container)
            if container.get("restartPolicy") == "Always":
                probe = [started.translate(word) for word in container["startupProbe"]["exec"]["command"]]
                started.until(lambda probe=probe: run(*probe, check=False).returncode == 0)
            else:
                started.completed()
        return launch(*pod["containers"])


def _expand(text, env):
    return re.sub(r"\$\((\w+)\)", lambda name: env.get(name[1], name[0]), text)


class Balancer:
    """A Service: new connections go to the pods in `endpoints`, and open ones stay where they are."""

    def __init__(self, address):
        self.endpoints, self._turn = [], 0
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._connect, address, 7420))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    async def _connect(self, reader, writer):
        async def carry(source, sink):
            with contextlib.suppress(OSError), contextlib.closing(sink):
                while data := await source.read(65536):
                    sink.write(data)
                    await sink.drain()

        with contextlib.suppress(OSError, ZeroDivisionError, asyncio.CancelledError), contextlib.closing(writer):
            endpoints, self._turn = self.endpoints, self._turn + 1
            answers, requests = await asyncio.open_connection(endpoints[self._turn % len(endpoints)].address, 7420)
            await asyncio.gather(carry(reader, requests), carry(answers, writer))

    def close(self):
        async def end():
            self._server.close()
            connections = asyncio.all_tasks() - {asyncio.current_task()}
            for connection in connections:
                connection.cancel()
            await asyncio.gather(*connections, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(end(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

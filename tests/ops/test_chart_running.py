"""The rendered chart's own commands and variables, run as processes, with Prometheus and a trace collector."""

import contextlib
import json
import operator
import re
import threading
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tests.ops.collector import attributes, collector
from tests.ops.confinement import assert_unreadable, environments
from tests.ops.containers import fetch
from tests.ops.pods import Balancer, Kubelet, render
from tests.ops.tools import ROOT, tool
from tests.support import refused_namespaces
from tests.support.jobs import Job, new_agent
from tests.support.stack import wait_for

pytestmark = [pytest.mark.xdist_group("chart"), pytest.mark.timeout(400)]

SERVICES = ("api", "scheduler", "notifier", "connectors")
PROMPT_EXPORT = {"OTEL_BSP_SCHEDULE_DELAY": 100}
PROXY = "127.0.0.9"


@pytest.fixture(scope="module")
def cluster(host):
    with collector() as traces, contextlib.closing(Balancer(host.address_of("airside-api"))) as balancer:
        pool = {"enrolmentSecret": "pool", "labels": ["gpu", "linux"], "slots": 2, "settings": PROMPT_EXPORT}
        values = {
            "drainSeconds": 600,
            "trustedProxies": [PROXY],
            "settings": PROMPT_EXPORT,
            "monitoring": {"otlpEndpoint": traces.url, "prometheusUrl": "http://prometheus"},
            "pools": {
                "gpu": pool | {"autoscaling": {"enabled": True}},
                "confined": {
                    "enrolmentSecret": "pool",
                    "gitSecret": "git",
                    "envSecrets": ["keys"],
                    "labels": ["confined"],
                },
            },
        }
        kubelet = Kubelet(host, render(values))
        names = [f"airside-{name}" for name in ("postgres", "redis", "nats")]
        postgres, *_ = [kubelet.start("StatefulSet", name, host.address_of(name)) for name in names]
        postgres.ready()
        pods = {name: kubelet.start("Deployment", f"airside-{name}") for name in SERVICES}
        kubelet.start("Job", "airside-migrate-1").completed()
        balancer.endpoints = [pods["api"]]
        client = host.owner(pods["api"], host.address_of("airside-api"))
        for pod in pods.values():
            pod.ready()
        kubelet.secrets["pool"] = {"token": client.post("enrolments", {"name": "pool", "shared": True})["token"]}
        pods["daemon"] = kubelet.start("Deployment", "airside-pool-gpu")
        wait_for(
            lambda: any(machine["online"] and machine["runtimes"] for machine in client.machines.all()), timeout=120
        )
        yield SimpleNamespace(kubelet=kubelet, pods=pods, client=client, traces=traces, balancer=balancer)


def signed_in(client):
    headers = {"Authorization": f"Bearer {client.token}"}
    return httpx.Client(base_url=f"{client.url}/api/v1/workspaces/main/", headers=headers, trust_env=False, timeout=60)


def test_the_backups_pod_takes_the_apis_attachments_to_its_volume(cluster, host):
    attachment = cluster.client.send("POST", "attachments", b"Kept", name="kept.txt").json()
    [container] = cluster.kubelet.objects["Deployment", "airside-backups"]["spec"]["template"]["spec"]["containers"]
    container["env"].append({"name": "AIRSIDE_BACKUP_EVERY_HOURS", "value": "0.0001"})
    volume, pod = host.folder("airside-backups"), cluster.kubelet.start("Deployment", "airside-backups")
    pod.ready().until(lambda: list(volume.glob("*.zip"))).kill()
    assert zipfile.ZipFile(max(volume.glob("*.zip"))).read(f"files/{attachment['id']}") == b"Kept"


def test_one_trace_runs_from_the_request_to_the_agents_exit(cluster):
    task = Job(cluster.client, "say Done.", agent={"labels": ["gpu"]}).ended()
    assert task["status"] == "completed"
    assert cluster.pods["daemon"].has_exporter()

    def whole_trace():
        spans = list(cluster.traces.spans)
        ids = {span.trace_id for _, span in spans if attributes(span).get("airside.task") == task["id"]}
        found = [(service.removeprefix("airside-"), span) for service, span in spans if span.trace_id in ids]
        wanted = {
            ("api", "POST /api/v1/workspaces/{slug}/issues"),
            *(("scheduler", name) for name in ("claim", "finish")),
            *(("daemon", name) for name in ("attempt", "prepare", "agent", "agent exit", "save")),
            ("notifier", "consume inbox"),
        }
        return wanted <= {(service, span.name) for service, span in found} and [span for _, span in found]

    spans = wait_for(whole_trace)
    [trace_id] = {span.trace_id for span in spans}
    [root] = [span for span in spans if span.parent_span_id not in {each.span_id for each in spans}]
    assert root.name.startswith("POST")
    lines = [json.loads(line) for line in cluster.pods["daemon"].log.read_text().splitlines()]
    assert {line["trace_id"] for line in lines if line.get("task") == task["id"]} == {trace_id.hex()}


def test_a_span_joins_the_callers_trace_and_holds_none_of_their_words(cluster):
    trace_id = uuid.uuid4()
    with signed_in(cluster.client) as http:

        def traced():
            http.get("issues/SECRET-1?q=secret", headers={"traceparent": f"00-{trace_id.hex}-{'1' * 16}-01"})
            return [span for _, span in cluster.traces.spans if span.trace_id == trace_id.bytes]

        span = wait_for(traced)[0]
    assert attributes(span)["http.response.status_code"] == 404
    assert "secret" not in str(span).lower()


def test_the_enrolment_token_stays_out_of_the_daemons_container(cluster, host):
    token, daemon = cluster.kubelet.secrets["pool"]["token"], cluster.pods["daemon"]
    files = [path.read_bytes() for path in host.folder(daemon.address).rglob("*") if path.is_file()]
    assert files
    assert not any(token.encode() in content for content in files)
    secrets = [token, *cluster.kubelet.secrets["airside"].values()]
    assert not any(secret in str(daemon.env) for secret in secrets)


def test_where_namespaces_are_refused_an_agent_reads_none_of_its_pods_secrets(cluster, host):
    kubelet, client = cluster.kubelet, cluster.client
    kubelet.secrets |= {"git": {"credentials": "https://bot:git-secret@git.example.com"}, "keys": {"FORGE_TOKEN": "x"}}
    pod = kubelet.start("Deployment", "airside-pool-confined", prefix=refused_namespaces.prefix())
    sidecar = host.containers[-2]
    wait_for(lambda: any(m["labels"] == ["confined"] and m["online"] and m["runtimes"] for m in client.machines.all()))
    other = Job(client, "write mine.txt Mine", "think written", "wait go", agent={"labels": ["confined"]})
    other.thought("written")

    files = [pod.translate("/data/daemon/settings.json"), pod.translate("/run/git/credentials")]
    files += [other.worktree() / "mine.txt", *environments(pod), *environments(sidecar)]
    assert_unreadable(client, files, labels=["confined"])
    other.release()
    other.ended()
    sidecar.kill()
    for daemon in psutil.Process(pod.process.pid).children():
        daemon.terminate()
    pod.completed()


@pytest.mark.parametrize(("source", "believed"), [(PROXY, True), ("127.0.0.1", False)])
def test_forwarded_headers_count_only_from_a_trusted_proxy(cluster, source, believed):
    link = cluster.client.post("/sign-in-links")["url"]
    transport = httpx.HTTPTransport(local_address=source)
    with httpx.Client(transport=transport, base_url=f"http://{cluster.pods['api'].address}:7420") as http:
        reply = http.post(
            "/api/v1/sign-in", json={"link": link.partition("#")[2]}, headers={"X-Forwarded-Proto": "https"}
        )
    assert ("secure" in reply.headers["set-cookie"].lower()) == believed


def test_every_dashboard_query_returns_data_under_load(cluster, host):
    targets = [f"{cluster.pods[name].address}:9464" for name in SERVICES]
    scrape = {"job_name": "airside", "static_configs": [{"targets": targets, "labels": {"namespace": "default"}}]}
    config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [scrape]}
    (host.folder("prometheus") / "config.yml").write_text(json.dumps(config))
    flags = ["--config.file=/p/config.yml", "--storage.tsdb.path=/p/data", "--web.listen-address=0.0.0.0:9090"]
    address = host.new_address()
    prometheus = host.start(
        "prometheus", address, [str(tool("prometheus")), *flags], {}, {"/p": host.folder("prometheus")}
    )

    def values(query):
        reply = fetch(f"http://{address}:9090/api/v1/query", params={"query": query.replace("$__rate_interval", "5m")})
        if reply is None or reply.status_code == 503:
            return []
        assert reply.status_code == 200, reply.text
        return [float(each["value"][1]) for each in reply.json()["data"]["result"] if each["value"][1] != "NaN"]

    def exposed():
        return "".join(fetch(f"http://{target}/metrics").text for target in targets)

    client, agent = cluster.client, new_agent(cluster.client, labels=["gpu"])
    stranded = Job(client, "say Never.", agent={"labels": ["gpu", "mainframe"]}, when_online=True)
    prometheus.until(lambda: values("count(airside_ready == 1)") == [4] and values("airside_attempts_total"))
    for job in [Job(client, step, to=agent) for step in ("usage 10 10 0.25", "usage 10 10 0.5", "fail 401")]:
        job.ended()
    jobs = [Job(client, "wait go", to=agent) for _ in range(3)]

    boards = [json.loads(path.read_text()) for path in (ROOT / "infra/observability/dashboards").glob("*.json")]
    queries = [target["expr"] for board in boards for panel in board["panels"] for target in panel["targets"]]
    assert len(queries) > 25
    for query in queries:
        wait_for(lambda query=query: client.issues.all() and values(query), what=query)
    scaler = cluster.kubelet.objects["ScaledObject", "airside-pool-gpu"]["spec"]["triggers"][0]["metadata"]["query"]
    for query, value in {
        scaler: 3,
        'airside_tasks{needs="gpu", state="waiting"}': 1,
        "airside_slots_busy": 2,
        "airside_cost_dollars_total": 0.75,
        'airside_attempts_total{code="signed_out"}': 1,
    }.items():
        wait_for(lambda query=query, value=value: values(query) == [value], what=query)

    text = exposed()
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}|" + stranded.key, text)
    alerts = (ROOT / "infra/observability/alerts.yml").read_text()
    assert [name for name in re.findall(r"airside_\w+", alerts) if f"\n{name}" not in text] == []
    for job in (stranded, *reversed(jobs)):
        job.stop()
    prometheus.kill()


def test_a_rolling_restart_drops_no_request_and_disturbs_no_task(cluster):
    client, pods, done = cluster.client, cluster.pods, threading.Event()
    job = Job(client, "think before", "wait go", "think after", "say Done.")
    job.thought("before")
    key = client.issues.create({"title": "Busy"})["key"]

    def comment_without_retries(statuses):
        with signed_in(client) as http:
            while not done.wait(0.02):
                statuses.append(http.post(f"issues/{key}/comments", json={"body": "Hello"}).status_code)

    with ThreadPoolExecutor() as threads:
        answers = [], []
        callers = [threads.submit(comment_without_retries, statuses) for statuses in answers]

        def after_more_requests():
            enough = [len(statuses) + 3 for statuses in answers]
            wait_for(lambda: any(c.done() for c in callers) or all(map(operator.ge, map(len, answers), enough)))

        try:
            new = {name: cluster.kubelet.start("Deployment", f"airside-{name}") for name in SERVICES[:3]}
            old = [pods[name] for name in new]
            pods |= {name: pod.ready() for name, pod in new.items()}
            cluster.balancer.endpoints = [old[0], pods["api"]]
            for pod in old:
                pod.process.terminate()
            wait_for(lambda: not any(pod.is_ready() for pod in old))
            after_more_requests()
            cluster.balancer.endpoints = [pods["api"]]
            after_more_requests()
            for pod in old:
                pod.process.terminate()  # ends the time to drain now, so that the test races no clock
                pod.completed()
            after_more_requests()
        finally:
            done.set()
    assert [caller.exception() for caller in callers] == [None, None]
    statuses = answers[0] + answers[1]
    assert set(statuses) == {201}
    assert len(client.all(f"issues/{key}/comments")) == len(statuses)

    pods["daemon"].process.terminate()
    wait_for(lambda: client.machines.all()[0]["draining"])
    job.release()
    task = job.ended()
    assert (task["status"], task["attempt"]) == ("completed", 1)
    assert job.bodies("thought")[-2:] == ["before", "after"]
    pods["daemon"].completed()
    assert client.machines.all() == []

"""`helm install` and `helm upgrade` against a real kube-apiserver, which has no nodes."""

import json
import secrets

import httpx
import pytest

from tests.ops.pods import render
from tests.ops.tools import CHART, run, tool

pytestmark = [pytest.mark.xdist_group("kubernetes"), pytest.mark.timeout(400)]

POOL = {"enrolmentSecret": "pool", "gitSecret": "git", "envSecrets": ["keys"], "labels": ["gpu"]}
EVERYTHING = {
    "image": {"pullSecrets": ["pull"]},
    "ingress": {"host": "airside.example.com", "tlsSecret": "tls", "className": "traefik"},
    "trustedProxies": ["10.0.0.0/8"],
    "settings": {"AIRSIDE_RETENTION__EVERY": 1_000_000},
    "pools": {"fixed": {"enrolmentSecret": "pool", "replicas": 0}, "gpu": POOL | {"autoscaling": {"enabled": True}}},
    "networkPolicy": {"apiFrom": [{"namespaceSelector": {"matchLabels": {"role": "ingress"}}}]},
    "monitoring": {"operator": True, "dashboards": True, "prometheusUrl": "http://p", "otlpEndpoint": "http://c:4318"},
}
EXTERNAL = {name: {"enabled": False} for name in ("postgres", "nats", "redis", "files")} | {
    "services": {"backups": None},
    "settingsSecret": "mine",
    "existingSecret": "mine",
    "settings": {"AIRSIDE_S3_BUCKET": "files"},
}
OPERATORS = {
    "ScaledObject": "keda.sh/v1alpha1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
}


def any_content(kind, api):
    """Stands in for an operator's own definition, so it checks nothing in the object's body."""
    (group, version), plural = api.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}


@pytest.fixture(scope="module")
def kubernetes(host):
    address, folder, token = host.new_address(), host.folder("kubernetes"), secrets.token_hex(16)
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "key", 2048)
    store, peers = "http://0.0.0.0:2379", "http://0.0.0.0:2380"
    etcd = f"--data-dir=/k/etcd --listen-client-urls={store} --advertise-client-urls={store} --listen-peer-urls={peers}"
    flags = f"""--etcd-servers={store} --bind-address=0.0.0.0 --advertise-address=0.0.0.0 --cert-dir=/k/certs
        --token-auth-file=/k/tokens --service-account-issuer=https://test --service-account-key-file=/k/key
        --service-account-signing-key-file=/k/key --endpoint-reconciler-type=none
        --service-cluster-ip-range=10.96.0.0/24 --disable-admission-plugins=ServiceAccount"""
    host.start("etcd", address, [str(tool("etcd")), *etcd.split()], {}, {"/k": folder})
    server = host.start("apiserver", address, [str(tool("kube-apiserver")), *flags.split()], {}, {"/k": folder})
    url, headers = f"https://{address}:6443", {"Authorization": f"Bearer {token}"}

    def is_ready():
        try:
            return http.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def helm(verb, values):
        access = ["--kube-apiserver", url, "--kube-token", token, "--kube-insecure-skip-tls-verify", "-n", "team"]
        done = run(tool("helm"), verb, "airside", CHART, "-f", "-", *access, input=json.dumps(values), env=host.env)
        assert "PodSecurity" not in done.stderr

    with httpx.Client(base_url=url, headers=headers, verify=False, trust_env=False, timeout=60) as http:
        server.until(is_ready)
        for kind, api in OPERATORS.items():
            path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
            http.post(path, json=any_content(kind, api)).raise_for_status()
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        http.post("/api/v1/namespaces", json={"metadata": {"name": "team", "labels": labels}}).raise_for_status()
        yield http, helm


def test_install_and_upgrade_keep_the_secrets_and_meet_the_restricted_level(kubernetes):
    http, helm = kubernetes

    def listed(group, plural):
        return {
            each["metadata"]["name"]: each for each in http.get(f"/{group}/namespaces/team/{plural}").json()["items"]
        }

    def admit(spec):
        pod = {"metadata": {"name": "trial"}, "spec": spec}
        return http.post("/api/v1/namespaces/team/pods?dryRun=All&fieldValidation=Strict", json=pod)

    helm("install", {})
    generated = listed("api/v1", "secrets")["airside"]["data"]
    assert len(set(generated.values())) == 4
    helm("upgrade", EVERYTHING)
    assert listed("api/v1", "secrets")["airside"]["data"] == generated

    workloads = listed("apis/apps/v1", "deployments") | listed("apis/apps/v1", "statefulsets")
    workloads |= {"migrate": listed("apis/batch/v1", "jobs")["airside-migrate-2"]}
    assert len(workloads) == 11
    assert workloads["airside-pool-fixed"]["spec"]["replicas"] == 0
    assert len(listed("api/v1", "configmaps")["airside-dashboards"]["data"]) == 3
    for workload in workloads.values():
        pod = workload["spec"]["template"]["spec"]
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            pod["volumes"].append({"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "c"}})
        assert (reply := admit(pod)).status_code == 201, reply.text
    assert "violates PodSecurity" in admit(pod | {"securityContext": {}}).text


@pytest.mark.parametrize("values", [{}, EVERYTHING, EXTERNAL], ids=["defaults", "everything", "external"])
def test_lint(values, tmp_path):
    (tmp_path / "values.json").write_text(json.dumps(values))
    assert "0 chart(s) failed" in run(tool("helm"), "lint", "--strict", CHART, "-f", tmp_path / "values.json").stdout


def test_with_external_stores_the_chart_holds_no_state():
    assert not {kind for kind, _ in render(EXTERNAL)} & {"Secret", "StatefulSet", "PersistentVolumeClaim"}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"replicas": 3}, "replicas"),
        ({"services": {"api": {"replicas": "many"}}}, "/services/api/replicas"),
        ({"pools": {"gpu": {}}}, "pools.gpu needs an enrolmentSecret"),
        ({"pools": {"gpu": POOL | {"autoscaling": {"enabled": True}}}}, "monitoring.prometheusUrl"),
        ({"postgres": {"enabled": False}}, "settingsSecret"),
        ({"files": {"enabled": False}}, "AIRSIDE_S3_BUCKET"),
    ],
)
def test_bad_values_are_refused_by_name(values, cause):
    assert cause in render(values, check=False)


def test_git_in_a_pool_finds_the_credentials_of_its_secret(host):
    (host.folder("git") / "credentials").write_text("https://robot:sesame@git.example.com\n")
    [daemon] = render(EVERYTHING)["Deployment", "airside-pool-gpu"]["spec"]["template"]["spec"]["containers"]
    env = {each["name"]: each["value"].replace("/run/git", str(host.folder("git"))) for each in daemon["env"]}
    asked = run("git", "credential", "fill", input="url=https://git.example.com/a.git\n", env=host.env | env)
    assert "password=sesame" in asked.stdout


def test_a_pools_sandbox_is_on_unless_it_is_turned_off():
    objects = render({"pools": {"usual": POOL, "gvisor": POOL | {"sandbox": False}}})
    for pool, value in (("usual", "true"), ("gvisor", "false")):
        [daemon] = objects["Deployment", f"airside-pool-{pool}"]["spec"]["template"]["spec"]["containers"]
        assert {"name": "AIRSIDE_DAEMON_SANDBOX", "value": value} in daemon["env"]

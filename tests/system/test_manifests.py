"""The pods that the chart makes, run as local processes."""

import base64
import re
import sys
from pathlib import Path

import pytest
import redis
import tritonclient.grpc as triton
import urllib3
import yaml

from pitsight import Client
from pitsight.errors import TokenError, UnavailableError
from pitsight.items import Model
from pitsight_console import Server
from tests.support.kubelet import Node, can_mount, selects
from tests.support.running import eventually

pytestmark = [
    pytest.mark.system,
    pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning"),
]

STORES = {"minio", "redis"}


class Installed:
    def __init__(self, site, folder):
        self.site, self.notes = site, site.deploy(triton={"instances": 1})
        self.node = Node(
            folder, site, {**site.pods(), "test": yaml.safe_load(site.helm("get", "hooks", "pit"))}
        )
        self.names = self.node.pods.keys() - {"test"}
        self.entry, self.ca, secrets = (
            self.node.address("pit-pitsight-entry", 8470),
            folder / "ca.crt",
            site.secrets(),
        )
        self.ca.write_bytes(base64.b64decode(secrets["pit-pitsight-entry-tls"]["ca.crt"]))
        self.token = base64.b64decode(secrets["pit-pitsight-passwords"]["operator-token"]).decode()


@pytest.fixture(scope="module")
def installed(new_namespace, tmp_path_factory):
    if not can_mount():
        pytest.skip("Triton's trust store needs a mount namespace, which `unshare` may not make here")
    made = Installed(new_namespace("pods"), tmp_path_factory.mktemp("node"))
    try:
        made.node.start(made.names)
        for name in made.names:
            made.node.await_probes(name)
        yield made
        statuses = made.node.stop(made.names - STORES) | made.node.stop(STORES)
        # Uvicorn drains, and then ends by the signal.
        assert {name: status for name, status in statuses.items() if status} == {"dashboard": -15}
    finally:
        made.node.kill()


def test_helms_test_runs_a_job_and_a_detection(installed):
    installed.node.start(["test"])
    assert installed.node.processes["test"].wait(300) == 0, installed.node.log("test")
    assert "mine-lidar:1 found the excavator" in installed.node.log("test")


def test_the_notes_end_in_a_working_first_call(installed, tmp_path):
    script = installed.notes.rpartition("detection:")[2].replace("127.0.0.1:8470", installed.entry)
    setting = f"set -e; cd {tmp_path}; PATH={Path(sys.executable).parent}:$PATH"
    assert "The server works" in installed.site.run("bash", "-c", f"{setting}\n{script}")
    with Server(installed.entry, installed.token, ca=installed.ca) as server:
        assert server.jobs.all() == []


def test_a_vehicle_comes_in_by_the_entry_and_shows_on_the_dashboard(installed, busy_cloud):
    with Server(installed.entry, installed.token, ca=installed.ca) as server:
        secret = server.tokens.create("shovel-1")
    with Client(installed.entry, secret, ca=installed.ca, max_age_s=20) as client:
        assert client.detect(busy_cloud).detections
    url = f"https://{installed.node.address('pit-pitsight-dashboard', 8471)}/"
    with urllib3.PoolManager(ca_certs=str(installed.ca)) as browser:
        assert browser.request("GET", url).status == 401
        signed = browser.request(
            "POST", f"{url}sign-in", fields={"token": installed.token}, headers={"origin": url}
        )
        cookie, *flags = signed.headers["set-cookie"].split("; ")
        assert {"HttpOnly", "Secure", "SameSite=strict"} <= set(flags)
        eventually(lambda: b"shovel-1" in browser.request("GET", url, headers={"cookie": cookie}).data)


def test_what_lies_behind_the_entry_needs_a_certificate_or_a_password(installed):
    address = installed.node.address
    with Server(installed.entry, "wrong", ca=installed.ca) as server, pytest.raises(TokenError):
        server.all(Model)
    for inner in (address("pit-pitsight-console", 8472), address("pit-pitsight-inference", 8470)):
        with (
            Server(inner, installed.token, ca=installed.ca, patience_s=0) as server,
            pytest.raises(UnavailableError),
        ):
            server.load_model("mine-lidar")
    with pytest.raises(triton.InferenceServerException, match="UNAVAILABLE"):
        triton.InferenceServerClient(
            address("pit-pitsight-triton", 8001), ssl=True, root_certificates=installed.ca
        ).is_server_live()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(
            f"rediss://{address('pit-pitsight-redis', 6379)}?ssl_ca_certs={installed.ca}"
        ).ping()
    with urllib3.PoolManager(ca_certs=str(installed.ca)) as pool:
        assert pool.request("GET", f"https://{address('pit-pitsight-minio', 9000)}/pitsight").status == 403


def test_the_network_policies_allow_just_the_calls_that_the_pods_name(installed):
    policies, pods = [one["spec"] for one in installed.site.all("networkpolicies")], installed.node.pods
    labels = {name: pod["metadata"]["labels"] for name, pod in pods.items()} | {"stranger": {}}
    assert all(any(selects(one["podSelector"], labels[name]) for one in policies) for name in pods)
    allowed = {
        (caller, callee, port["port"])
        for policy in policies
        for rule in policy["ingress"]
        for port in rule["ports"]
        for callee in pods
        for caller in labels
        if selects(policy["podSelector"], labels[callee])
        and any(
            "podSelector" in peer and selects(peer["podSelector"], labels[caller])
            for peer in rule.get("from", [{"podSelector": {}}])
        )
    }
    public = {("console", "entry"), ("dashboard", "https")}
    assert {call[1:] for call in allowed if call[0] == "stranger"} == public
    named = {
        (caller, *installed.node.target(service, int(port)))
        for caller, pod in pods.items()
        for service, port in re.findall(r"([\w-]+)\.pods\.svc:(\d+)", str(pod["spec"]))
    }
    # Triton's first step is given Redis with the store, and does not use it.
    assert {call for call in allowed if call[1:] not in public} == named - {("triton", "redis", "redis")}

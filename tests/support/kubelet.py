"""Runs pod specs as local processes. It changes only addresses, ports and mount paths."""

import base64
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import urllib3

from pitsight_console.up import install
from tests.support.running import eventually, free_port

START_S = 240
TRUST_STORE = "/etc/ssl/certs"
"""The one mount that no setting names. A process gets it in a mount namespace of its own."""
MOUNTED = (
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    f'mount --bind "$0" {TRUST_STORE} && exec "$@"',
)


def can_mount():
    return bool(shutil.which("unshare")) and not subprocess.run([*MOUNTED, TRUST_STORE, "true"]).returncode


def as_in_its_image(command):
    """The command with this machine's programs, and the environment that their image would give."""
    programs, (program, *arguments) = install.conda_programs(*install.SERVERS), command
    given = {"PATH": f"{Path(sys.executable).parent}:{programs}:{os.defpath}"}
    if program != "tritonserver":
        return list(command), given
    triton = install.triton()
    given |= triton.environment()
    return [
        str(triton.root / "bin" / program),
        *arguments,
        f"--backend-directory={triton.root / 'backends'}",
    ], given


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(one["operator"] == "In" for one in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(one["key"]) in one["values"] for one in expressions
    )


class Node:
    def __init__(self, folder, namespace, pods):
        self._folder, self._namespace, self.pods = folder, namespace, pods
        self._secrets, self._services = namespace.secrets(), namespace.all("services")
        self._ports = {
            name: {port["name"]: (port["containerPort"], free_port()) for port in _main(pod).get("ports", [])}
            for name, pod in pods.items()
        }
        self.processes = {}

    def start(self, names):
        """All at once, as a cluster does."""

        def start_pod(name):
            for container in self.pods[name]["spec"].get("initContainers", []):
                assert self._spawn(name, container).wait(START_S) == 0, self.log(name)
            self.processes[name] = self._spawn(name, _main(self.pods[name]))

        threads = [threading.Thread(target=start_pod, args=[name]) for name in names]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)

    def await_probes(self, name):
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = _main(self.pods[name])[kind]
            eventually(lambda probe=probe: self._passes(name, probe), START_S)

    def stop(self, names):
        """Gives each one's exit status, within its grace period."""
        for name in names:
            self.processes[name].terminate()
        return {
            name: self.processes[name].wait(self.pods[name]["spec"]["terminationGracePeriodSeconds"])
            for name in names
        }

    def kill(self):
        for process in self.processes.values():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.wait()

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()[-3000:]

    def address(self, service, port):
        name, target = self.target(service, port)
        return f"127.0.0.1:{self._ports[name][target][1]}"

    def target(self, service, port):
        """The pod behind a Service's port, and the name of its own port."""
        spec = next(one["spec"] for one in self._services if one["metadata"]["name"] == service)
        [target] = (one["targetPort"] for one in spec["ports"] if one["port"] == port)
        [name] = (
            name
            for name, pod in self.pods.items()
            if spec["selector"].items() <= pod["metadata"]["labels"].items()
        )
        return name, target

    def _spawn(self, name, container):
        command, environment = self._prepared(name, container, container["command"])
        with (self._folder / f"{name}.log").open("a") as log:
            return subprocess.Popen(
                command,
                env=environment,
                cwd=environment["TMPDIR"],
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _prepared(self, name, container, command):
        mounts = {one["mountPath"]: self._volume(name, one["name"]) for one in container["volumeMounts"]}
        ports = {str(own): str(local) for own, local in self._ports[name].values()} | {"0.0.0.0": "127.0.0.1"}
        pattern = rf"([\w-]+)\.{self._namespace.name}\.svc:(\d+)|(?<![\w/])({'|'.join(mounts)})\b|[\d.]+"

        def local(found):
            if found[1]:
                return self.address(found[1], int(found[2]))
            return str(mounts[found[3]]) if found[3] else ports.get(found[0], found[0])

        environment = {
            one["name"]: re.sub(pattern, local, one["value"])
            if "value" in one
            else self._secret(**one["valueFrom"]["secretKeyRef"]).decode()
            for one in container["env"]
        }
        words = [
            re.sub(r"\$\((\w+)\)", lambda found: environment[found[1]], re.sub(pattern, local, word))
            for word in command
        ]
        words, given = as_in_its_image(words)
        if TRUST_STORE in mounts:
            words = [*MOUNTED, mounts[TRUST_STORE], *words]
        return words, given | environment | {"TMPDIR": str(mounts["/tmp"]), "HOME": str(mounts["/tmp"])}

    def _secret(self, name, key):
        return base64.b64decode(self._secrets[name][key])

    def _volume(self, pod, name):
        folder = self._folder / pod / name
        [volume] = (one for one in self.pods[pod]["spec"]["volumes"] if one["name"] == name)
        if not folder.exists():
            folder.mkdir(parents=True)
            for item in volume.get("secret", {}).get("items", []):
                (folder / item["path"]).parent.mkdir(exist_ok=True)
                (folder / item["path"]).write_bytes(self._secret(volume["secret"]["secretName"], item["key"]))
        return folder

    def _passes(self, name, probe):
        assert self.processes[name].poll() is None, self.log(name)
        if "exec" in probe:
            command, environment = self._prepared(name, _main(self.pods[name]), probe["exec"]["command"])
            return subprocess.run(command, env=environment, capture_output=True).returncode == 0
        asked = probe["httpGet"]
        url = f"{asked['scheme'].lower()}://127.0.0.1:{self._ports[name][asked['port']][1]}{asked['path']}"
        # The kubelet checks no certificate either.
        with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(cert_reqs="CERT_NONE") as pool:
            return pool.request("GET", url, retries=False, timeout=5).status == 200
        return False


def _main(pod):
    [container] = pod["spec"]["containers"]
    return container

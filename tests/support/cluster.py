"""A real kube-apiserver, etcd and controller manager on loopback. It has no node, so no pod runs."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pitsight_console.up.install import conda_programs
from tests.support.running import eventually, free_port

ROOT = Path(__file__).parents[2]
CHART = ROOT / "charts" / "pitsight"
PACKAGES = ("kubernetes-helm=4.2", "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd=3.4")
COMPONENT = "app.kubernetes.io/component"


class CommandError(Exception):
    pass


def run(*command, stdin=None, **environment):
    own = {**os.environ, "PATH": f"{conda_programs(*PACKAGES)}:{os.environ['PATH']}", **environment}
    done = subprocess.run(list(map(str, command)), input=stdin, env=own, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(done.stderr or done.stdout)
    return done.stdout


def rendered(*options, **values):
    text = run(
        "helm",
        "template",
        "pit",
        CHART,
        *options,
        "--values=-",
        stdin=json.dumps(values),
        KUBECONFIG=os.devnull,
    )
    return list(filter(None, yaml.safe_load_all(text)))


class Namespace:
    """It enforces the restricted Pod Security profile, and its release is named pit."""

    def __init__(self, config, name):
        self.name, self._environment = (
            name,
            {"KUBECONFIG": str(config), "KUBECACHEDIR": str(config.parent / "cache")},
        )
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})

    def run(self, *command, **more):
        return run(*command, **self._environment, **more)

    def kubectl(self, *arguments, stdin=None):
        return self.run("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def helm(self, *arguments, stdin=None):
        return self.run("helm", "--namespace", self.name, *arguments, stdin=stdin)

    def deploy(self, *options, **values):
        """Install or upgrade, and give the notes."""
        return self.helm(
            "upgrade", "--install", "pit", CHART, *options, "--values=-", stdin=json.dumps(values)
        )

    def create(self, manifest, *options):
        self.kubectl("create", "--filename=-", *options, stdin=json.dumps(manifest))

    def all(self, kinds):
        return json.loads(self.kubectl("get", kinds, "--output=json"))["items"]

    def secrets(self):
        return {
            one["metadata"]["name"]: one["data"]
            for one in self.all("secrets")
            if "helm.sh" not in one["type"]
        }

    def pods(self):
        """One of each component, once the controllers have had a pod admitted for every workload."""
        wanted = {one["metadata"]["labels"][COMPONENT] for one in self.all("deployments,statefulsets")}

        def admitted():
            found = {pod["metadata"]["labels"][COMPONENT]: pod for pod in self.all("pods")}
            return found if found.keys() >= wanted else None

        return eventually(admitted)


@contextmanager
def control_plane(folder):
    """Gives a function from a name to a new Namespace."""
    programs, (client, peer, api) = conda_programs(*PACKAGES), (free_port() for _ in range(3))
    pem = (
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    (folder / "accounts.key").write_bytes(ec.generate_private_key(ec.SECP256R1()).private_bytes(*pem))
    token, config = os.urandom(16).hex(), folder / "kubeconfig"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    server = {"server": f"https://127.0.0.1:{api}", "certificate-authority": str(folder / "apiserver.crt")}
    settings = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "own", "cluster": server}],
        "users": [{"name": "own", "user": {"token": token}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    config.write_text(json.dumps(settings))
    config.chmod(0o600)
    with ExitStack() as stack:

        def start(program, flags):
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            command = [programs / program, *(f"--{flag}={value}" for flag, value in flags.items())]
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)

        clients, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        start(
            "etcd",
            {
                "data-dir": folder / "etcd",
                "listen-client-urls": clients,
                "advertise-client-urls": clients,
                "listen-peer-urls": peers,
                "initial-advertise-peer-urls": peers,
                "initial-cluster": f"default={peers}",
            },
        )
        start(
            "kube-apiserver",
            {
                "etcd-servers": clients,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": api,
                "cert-dir": folder,
                "endpoint-reconciler-type": "none",
                "token-auth-file": folder / "tokens.csv",
                "authorization-mode": "RBAC",
                "service-cluster-ip-range": "10.96.0.0/16",
                "service-account-issuer": "https://127.0.0.1",
                "service-account-key-file": folder / "accounts.key",
                "service-account-signing-key-file": folder / "accounts.key",
            },
        )
        is_ready = ("kubectl", "get", "--raw=/readyz", f"--kubeconfig={config}")
        eventually(lambda: (folder / "apiserver.crt").exists() and run(*is_ready), 180, [CommandError])
        controllers = "deployment,replicaset,statefulset,serviceaccount,garbagecollector,pvc-protection"
        start(
            "kube-controller-manager",
            {"kubeconfig": config, "secure-port": 0, "leader-elect": "false", "controllers": controllers},
        )
        yield lambda name: Namespace(config, name)

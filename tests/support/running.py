"""A real `pitsight up`, for tests and benchmarks."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import redis
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from pitsight.s3 import S3Store

RECOVERY_S = 60


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition, within_s=RECOVERY_S, tolerating=()):
    """The first true value that it gives."""
    deadline = time.monotonic() + within_s
    while time.monotonic() < deadline:
        with suppress(*tolerating):
            if value := condition():
                return value
        time.sleep(0.05)
    raise AssertionError(f"It did not happen within {within_s} s.")


class System:
    def __init__(self, home, *options, **environment):
        self.home, self.folder, self.port = home, home / "server", free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._options, self._environment = (f"--dashboard-port={free_port()}", *options), environment

    def __enter__(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "pitsight_console", "up", f"--port={self.port}", *map(str, self._options)],
            env={**os.environ, "PITSIGHT_HOME": str(self.home), **self._environment},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.greeting = self.process.stdout.readline()
        if "is ready" not in self.greeting:
            raise RuntimeError(f"`pitsight up` ended with status {self.process.wait()}.")
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=120)

    @property
    def state(self):
        return json.loads((self.folder / "running.json").read_text())

    @property
    def secrets(self):
        return json.loads((self.folder / "secrets.json").read_text())

    def address_of(self, name):
        return f"127.0.0.1:{self.state['ports'][name]}"

    def child(self, name):
        return psutil.Process(self.state["pids"][name])

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self, name, number=signal.SIGKILL):
        """Returns once the supervisor has started it again, which is before it is ready."""
        victim = self.child(name)
        victim.send_signal(number)
        eventually(lambda: self.state["pids"][name] != victim.pid)

    def store(self, bucket="pitsight"):
        return S3Store(f"http://{self.address_of('minio')}", bucket, "pitsight", self.secrets["minio"])

    @property
    def redis_url(self):
        return f"redis://:{self.secrets['redis']}@{self.address_of('redis')}/0"

    def redis(self):
        return redis.Redis.from_url(self.redis_url)

    def log(self, name):
        lines = (self.folder / "logs" / f"{name}.log").read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def metric(self, name, metric, **labels):
        page = urllib3.request("GET", f"http://127.0.0.1:{self.state['metrics_ports'][name]}/metrics")
        samples = (s for family in text_string_to_metric_families(page.data.decode()) for s in family.samples)
        return sum(s.value for s in samples if s.name == metric and labels.items() <= s.labels.items())

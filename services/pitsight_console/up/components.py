"""How each process of a system on one machine is started, and how to tell that it is ready."""

import json
import os
import secrets
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import redis
import urllib3

from pitsight.errors import ConflictError
from pitsight.s3 import S3Store
from pitsight.store import FolderStore, digest
from pitsight_console.up import install
from pitsight_console.up.supervisor import Child
from pitsight_inference.repository import prepare

LOOPBACK = "127.0.0.1"
BUCKET = S3_USER = "pitsight"
QUEUES = ("capture", "annotation", "training")
FIRST_PORT, PORT_BLOCKS, PORTS_PER_BLOCK = 20_000, 300, 40
"""Below the ports that the system lends to outgoing connections, so a restarted child finds its own free."""
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
"""Otherwise glibc gives each frame's buffers back to the kernel, and faulting them in again costs 10 ms."""
RESTRICTED = "health,metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging"
NOT_INHERITED = (
    "MINIO_",
    "AWS_",
    "CELERY_",
    "PITSIGHT_TLS_",
    "PITSIGHT_CLIENT_",
    "PITSIGHT_S3_",
    "PITSIGHT_TRITON",
    "PITSIGHT_REDIS_",
    "PITSIGHT_SERVICES_",
    "PITSIGHT_INSIDE_",
    "PITSIGHT_CA",
    "PITSIGHT_OPERATOR_TOKEN",
)


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    dashboard_port: int
    with_triton: bool
    workers: int
    tls_cert: Path | None
    tls_key: Path | None
    client_ca: Path | None


class Components:
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = folder, options
        self._programs = install.conda_programs(*install.SERVERS)
        self._triton = install.triton() if options.with_triton else None
        self._secrets = _secrets(FolderStore(folder))
        self._free_ports = _free_ports(options.port, options.dashboard_port)
        self.ports = {
            name: next(self._free_ports)
            for name in ("minio", "redis", "triton", *QUEUES, "inference", "console")
        }
        self.metrics_ports: dict[str, int] = {}
        self._inherited = KEEP_FREED_MEMORY | {
            key: value for key, value in os.environ.items() if not key.startswith(NOT_INHERITED)
        }
        self.operator_token = os.environ.get("PITSIGHT_OPERATOR_TOKEN") or self._secrets["operator"]

    def storage(self) -> list[Child]:
        return [self._minio(), self._redis()]

    def scrape_targets(self) -> list[Mapping[str, object]]:
        """As Prometheus reads them from a file."""
        minio = {"component": "minio", "__metrics_path__": "/minio/v2/metrics/cluster"}
        return [
            {"targets": [self._address("minio")], "labels": minio},
            *(
                {"targets": [f"{LOOPBACK}:{port}"], "labels": {"component": name.rstrip("-0123456789")}}
                for name, port in self.metrics_ports.items()
            ),
        ]

    def prepare_store(self) -> None:
        store = S3Store(f"http://{self._address('minio')}", BUCKET, S3_USER, self._secrets["minio"])
        prepare(store)

    def backends(self) -> list[Child]:
        return [self._triton_server(self._triton)] if self._triton else []

    def services(self) -> list[Child]:
        options = self._options
        triton = (
            {"TRITON": self._address("triton"), "TRITON_SECRET": self._secrets["triton"]}
            if self._triton
            else {}
        )
        outside = {
            "HOST": options.host,
            "TLS_CERT": options.tls_cert,
            "TLS_KEY": options.tls_key,
            "CLIENT_CA": options.client_ca,
        }
        front = outside | {
            "PORT": options.port,
            "INSIDE_PORT": self.ports["console"],
            **{service.upper(): self._address(service) for service in (*QUEUES, "inference")},
        }
        # Training has one more, so that a long run does not hold up every evaluation and promotion.
        workers = [
            (queue, n)
            for queue in (*QUEUES, "inference")
            for n in range(1, options.workers + (queue == "training") + 1)
        ]
        return [
            self._service("inference", triton),
            *(self._service(queue, {}) for queue in QUEUES),
            self._python("console", ["pitsight_console.service", "serve"], front),
            self._python(
                "dashboard",
                ["pitsight_console.dashboard"],
                outside | {"PORT": options.dashboard_port, "CONSOLE": self._address("console")},
            ),
            *(self._worker(queue, number) for queue, number in workers),
        ]

    def _address(self, name: str) -> str:
        return f"{LOOPBACK}:{self.ports[name]}"

    def _minio(self) -> Child:
        environment = {
            "MINIO_ROOT_USER": S3_USER,
            "MINIO_ROOT_PASSWORD": self._secrets["minio"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_PROMETHEUS_AUTH_TYPE": "public",
        }
        flags = ["--quiet", "--json", "--address", self._address("minio"), "--certs-dir", "certs"]
        command: list[str | Path] = [self._programs / "minio", "server", *flags, self._folder / "minio"]
        is_ready = partial(_is_ok, f"http://{self._address('minio')}/minio/health/cluster")
        return Child("minio", command, {**self._inherited, **environment}, is_ready)

    def _redis(self) -> Child:
        data = self._folder / "redis"
        data.mkdir(exist_ok=True)
        settings = {
            "bind": LOOPBACK,
            "port": self.ports["redis"],
            # In a file, since anyone on the machine can read a command line.
            "requirepass": self._secrets["redis"],
            "dir": json.dumps(str(data), ensure_ascii=False),
            "appendonly": "yes",
            "save": '""',
            "maxmemory-policy": "noeviction",
        }
        (data / "redis.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))

        def is_ready() -> bool:
            with (
                suppress(redis.RedisError),
                redis.Redis.from_url(self._redis_url, socket_timeout=1) as client,
            ):
                return bool(client.ping())
            return False

        return Child(
            "redis", [self._programs / "redis-server", data / "redis.conf"], self._inherited, is_ready
        )

    @property
    def _redis_url(self) -> str:
        return f"redis://:{self._secrets['redis']}@{self._address('redis')}/0"

    def _triton_server(self, triton: install.Triton) -> Child:
        region = f"pitsight_{digest(str(self._folder))[:8]}"
        self.metrics_ports["triton"] = next(self._free_ports)
        flags = {
            "model-repository": f"s3://{self._address('minio')}/{BUCKET}/triton",
            "model-control-mode": "explicit",
            "backend-directory": triton.root / "backends",
            "backend-config": f"python,shm-region-prefix-name={region}",
            "disable-auto-complete-config": None,
            "allow-http": "false",
            "grpc-address": LOOPBACK,
            "grpc-port": self.ports["triton"],
            "grpc-restricted-protocol": f"{RESTRICTED}:secret={self._secrets['triton']}",
            "metrics-address": LOOPBACK,
            "metrics-port": self.metrics_ports["triton"],
            "exit-timeout-secs": 5,
        }
        environment = {
            **self._inherited,
            **triton.environment(),
            "AWS_ACCESS_KEY_ID": S3_USER,
            "AWS_SECRET_ACCESS_KEY": self._secrets["minio"],
            "AWS_DEFAULT_REGION": "us-east-1",
            "TRITON_AWS_MOUNT_DIRECTORY": ".",
            "no_proxy": LOOPBACK,
        }
        arguments = [f"--{flag}" if value is None else f"--{flag}={value}" for flag, value in flags.items()]

        def free_shared_memory() -> None:
            for path in Path("/dev/shm").glob(f"*{region}*"):
                path.unlink(missing_ok=True)

        is_ready = partial(_listens, self.ports["triton"])
        return Child(
            "triton",
            [triton.root / "bin" / "tritonserver", *arguments],
            environment,
            is_ready,
            free_shared_memory,
        )

    def _service(self, name: str, settings: Mapping[str, object]) -> Child:
        return self._python(name, [f"pitsight_{name}", "serve"], {"PORT": self.ports[name], **settings})

    def _worker(self, queue: str, number: int) -> Child:
        return self._python(f"{queue}-worker-{number}", [f"pitsight_{queue}", "work"], {})

    def _python(self, name: str, module: list[str], own: Mapping[str, object]) -> Child:
        self.metrics_ports[name] = next(self._free_ports)
        settings = {
            "HOST": LOOPBACK,
            "METRICS_HOST": LOOPBACK,
            "METRICS_PORT": self.metrics_ports[name],
            "S3_URL": f"http://{self._address('minio')}",
            "S3_USER": S3_USER,
            "S3_PASSWORD": self._secrets["minio"],
            "REDIS_URL": self._redis_url,
            "OPERATOR_TOKEN": self.operator_token,
            **own,
        }
        environment = {f"PITSIGHT_{key}": str(value) for key, value in settings.items() if value}
        is_ready = partial(_is_ok, f"http://{LOOPBACK}:{self.metrics_ports[name]}/ready")
        return Child(name, [sys.executable, "-m", *module], {**self._inherited, **environment}, is_ready)


def require_free_port(host: str, port: int, option: str) -> None:
    try:
        _bind(host, port)
    except OSError as error:
        raise ConflictError(
            f"Cannot listen on {host}:{port} ({error.strerror}); choose another with {option}."
        ) from None


def _bind(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host.strip("[]"), port), family=family).close()


def _free_ports(front: int, dashboard: int) -> Iterator[int]:
    """They follow from the front port, so they stay the same from run to run."""
    for port in range(FIRST_PORT + front % PORT_BLOCKS * PORTS_PER_BLOCK, 65536):
        with suppress(OSError):
            if port not in (front, dashboard):
                _bind(LOOPBACK, port)
                yield port


def _secrets(folder: FolderStore) -> dict[str, str]:
    with suppress(ConflictError):
        made = {name: secrets.token_hex(20) for name in ("minio", "redis", "triton", "operator")}
        folder.put_new("secrets.json", json.dumps(made).encode())
    folder.path("secrets.json").chmod(0o600)
    kept: dict[str, str] = json.loads(folder.get("secrets.json"))
    return kept


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=1):
        return True
    return False


def _is_ok(url: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, timeout=1, retries=False).status == 200
    return False

"""How each process of a system on one machine is started, and how to tell that it is ready."""

import json
import os
import secrets
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import grpc
import redis
import urllib3
from grpc_health.v1 import health_pb2, health_pb2_grpc

from pitsight.errors import ConflictError
from pitsight.rpc.transport import CLIENT_OPTIONS
from pitsight.s3 import S3Store
from pitsight.store import FolderStore, digest
from pitsight_console.up import install
from pitsight_console.up.supervisor import Child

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
)


@dataclass(frozen=True)
class Options:
    host: str
    port: int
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
        self._free_ports = _free_ports(options.port)
        self.ports = {
            name: next(self._free_ports) for name in ("minio", "redis", "triton", *QUEUES, "inference")
        }
        self.metrics_ports: dict[str, int] = {}
        self._inherited = KEEP_FREED_MEMORY | {
            key: value for key, value in os.environ.items() if not key.startswith(NOT_INHERITED)
        }

    def storage(self) -> list[Child]:
        return [self._minio(), self._redis()]

    def prepare_store(self) -> None:
        store = S3Store(f"http://{self._address('minio')}", BUCKET, S3_USER, self._secrets["minio"])
        store.create_bucket()
        # Triton will not start on a repository that has no key.
        store.put("triton/README", b"The gateway keeps Triton's models here.")

    def backends(self) -> list[Child]:
        return [self._triton_server(self._triton)] if self._triton else []

    def services(self) -> list[Child]:
        options = self._options
        triton = (
            {"TRITON": self._address("triton"), "TRITON_SECRET": self._secrets["triton"]}
            if self._triton
            else {}
        )
        front = {
            "HOST": options.host,
            "PORT": options.port,
            "TLS_CERT": options.tls_cert,
            "TLS_KEY": options.tls_key,
            "CLIENT_CA": options.client_ca,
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
            self._python(
                "console",
                ["pitsight_console.service", "serve"],
                front,
                partial(_listens, options.host, options.port),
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

        is_ready = partial(_listens, LOOPBACK, self.ports["triton"])
        return Child(
            "triton",
            [triton.root / "bin" / "tritonserver", *arguments],
            environment,
            is_ready,
            free_shared_memory,
        )

    def _service(self, name: str, settings: Mapping[str, object]) -> Child:
        own = {"PORT": self.ports[name], **settings}
        return self._python(
            name, [f"pitsight_{name}", "serve"], own, partial(_is_serving, self._address(name))
        )

    def _worker(self, queue: str, number: int) -> Child:
        name = f"{queue}-worker-{number}"
        return self._python(
            name, [f"pitsight_{queue}", "work"], {}, lambda: _listens(LOOPBACK, self.metrics_ports[name])
        )

    def _python(
        self, name: str, module: list[str], own: Mapping[str, object], is_ready: Callable[[], bool]
    ) -> Child:
        self.metrics_ports[name] = next(self._free_ports)
        settings = {
            "HOST": LOOPBACK,
            "METRICS_HOST": LOOPBACK,
            "METRICS_PORT": self.metrics_ports[name],
            "S3_URL": f"http://{self._address('minio')}",
            "S3_USER": S3_USER,
            "S3_PASSWORD": self._secrets["minio"],
            "REDIS_URL": self._redis_url,
            **own,
        }
        environment = {f"PITSIGHT_{key}": str(value) for key, value in settings.items() if value}
        return Child(name, [sys.executable, "-m", *module], {**self._inherited, **environment}, is_ready)


def require_free_port(host: str, port: int) -> None:
    try:
        _bind(host, port)
    except OSError as error:
        raise ConflictError(
            f"Cannot listen on {host}:{port} ({error.strerror}); choose another with --port."
        ) from None


def _bind(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host.strip("[]"), port), family=family).close()


def _free_ports(front: int) -> Iterator[int]:
    """They follow from the front port, so they stay the same from run to run."""
    for port in range(FIRST_PORT + front % PORT_BLOCKS * PORTS_PER_BLOCK, 65536):
        with suppress(OSError):
            if port != front:
                _bind(LOOPBACK, port)
                yield port


def _secrets(folder: FolderStore) -> dict[str, str]:
    with suppress(ConflictError):
        made = {name: secrets.token_hex(20) for name in ("minio", "redis", "triton")}
        folder.put_new("secrets.json", json.dumps(made).encode())
    folder.path("secrets.json").chmod(0o600)
    kept: dict[str, str] = json.loads(folder.get("secrets.json"))
    return kept


def _listens(host: str, port: int) -> bool:
    reachable = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host.strip("[]"), host.strip("[]"))
    with suppress(OSError), socket.create_connection((reachable, port), timeout=1):
        return True
    return False


def _is_ok(url: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, timeout=1, retries=False).status == 200
    return False


def _is_serving(address: str) -> bool:
    with suppress(grpc.RpcError), grpc.insecure_channel(address, CLIENT_OPTIONS) as channel:
        status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=1).status
        return bool(status == health_pb2.HealthCheckResponse.SERVING)
    return False

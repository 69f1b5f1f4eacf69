"""A service's settings. Each comes from the environment variable PITSIGHT_ and its name."""

from pathlib import Path
from typing import Self
from urllib.parse import quote

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from urllib3.util import parse_url

from pitsight.errors import InputError
from pitsight.rpc.connection import DEFAULT_PORT
from pitsight.s3 import S3Store

REDIS_TIMEOUTS = {"socket_timeout": 3, "socket_connect_timeout": 2}


class ProcessSettings(BaseSettings):
    """Of anything that listens."""

    model_config = SettingsConfigDict(env_prefix="PITSIGHT_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=1, le=65535)
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=1, le=65535)

    tls_cert: Path | None = None
    tls_key: Path | None = None
    client_ca: Path | None = None
    """If set, every caller must show a certificate that this authority signed."""
    services_ca: Path | None = None
    """Who signed the other services' certificates. Beyond loopback they are reached by TLS alone."""
    services_cert: Path | None = None
    services_key: Path | None = None
    """What this process shows them."""

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"PITSIGHT_{str(first['loc'][0]).upper()} is wrong: {first['msg'].lower()}."
            ) from None


class ServiceSettings(ProcessSettings):
    inside_host: str = "127.0.0.1"
    inside_port: int | None = Field(None, ge=1, le=65535)
    """A second address for the same calls, guarded by the services' certificates in place of the first's."""
    connection_age_s: int | None = Field(None, ge=1)
    """Callers are then asked to connect anew, which is how they find new replicas. No call is cut."""
    calls_per_s: int = Field(1000, ge=1)
    """For each token. A stream is one call."""
    operator_token: SecretStr | None = Field(None, min_length=24)
    """A token that needs no store, for the first contact."""

    s3_url: str
    s3_bucket: str = "pitsight"
    s3_user: str
    s3_password: SecretStr
    s3_region: str = "us-east-1"
    s3_ca: Path | None = None
    redis_url: SecretStr
    redis_password: SecretStr | None = None
    """In place of one in the URL, where it would have to be quoted."""

    lease_s: float = Field(20.0, ge=5)
    """A job whose worker is silent for this long goes to another."""

    def store(self) -> S3Store:
        password = self.s3_password.get_secret_value()
        return S3Store(self.s3_url, self.s3_bucket, self.s3_user, password, self.s3_region, ca=self.s3_ca)

    def whole_redis_url(self) -> str:
        url = parse_url(self.redis_url.get_secret_value())
        if self.redis_password:
            user = (url.auth or "").partition(":")[0]
            url = url._replace(auth=f"{user}:{quote(self.redis_password.get_secret_value(), safe='')}")
        # Without this, Celery would trust any certificate.
        if url.scheme == "rediss" and "ssl_cert_reqs" not in (url.query or ""):
            url = url._replace(query="&".join(filter(None, [url.query, "ssl_cert_reqs=required"])))
        return url.url

    def redis(self) -> Redis:
        return Redis.from_url(self.whole_redis_url(), retry=Retry(NoBackoff(), 1), **REDIS_TIMEOUTS)

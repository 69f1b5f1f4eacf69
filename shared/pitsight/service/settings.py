"""A service's settings. Each comes from the environment variable PITSIGHT_ and its name."""

from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from pitsight.errors import InputError
from pitsight.rpc.connection import DEFAULT_PORT
from pitsight.s3 import S3Store


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PITSIGHT_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(DEFAULT_PORT, ge=1, le=65535)
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=1, le=65535)

    tls_cert: Path | None = None
    tls_key: Path | None = None
    client_ca: Path | None = None
    """If set, every caller must show a certificate that this authority signed."""
    operator_token: SecretStr | None = Field(None, min_length=24)
    """A token that needs no store, for the first contact."""

    s3_url: str
    s3_bucket: str = "pitsight"
    s3_user: str
    s3_password: SecretStr
    s3_region: str = "us-east-1"
    redis_url: SecretStr

    lease_s: float = Field(20.0, ge=5)
    """A job whose worker is silent for this long goes to another."""

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"PITSIGHT_{str(first['loc'][0]).upper()} is wrong: {first['msg'].lower()}."
            ) from None

    def store(self) -> S3Store:
        return S3Store(
            self.s3_url, self.s3_bucket, self.s3_user, self.s3_password.get_secret_value(), self.s3_region
        )

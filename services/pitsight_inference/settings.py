"""The gateway's own settings."""

from pydantic import Field, SecretStr

from pitsight.service.settings import ServiceSettings


class InferenceSettings(ServiceSettings):
    triton: str = ""
    """host:port of each replica, with commas between. A name stands for all its addresses.
    Without any, the gateway predicts by itself."""
    triton_secret: SecretStr = SecretStr("")
    """What Triton was told to require in the header triton-grpc-protocol-secret."""
    instances: int = Field(2, ge=1, le=64)
    """How many frames of one model a replica works on at once."""
    frames_per_instance: int = Field(8, ge=1)
    """More frames than this, waiting or being searched, are refused at once."""

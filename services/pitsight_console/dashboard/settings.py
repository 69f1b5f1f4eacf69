"""The dashboard's own settings."""

from pydantic import Field

from pitsight.rpc.connection import DEFAULT_PORT
from pitsight.service.settings import ProcessSettings
from pitsight_console.remote import Server


class DashboardSettings(ProcessSettings):
    port: int = Field(DEFAULT_PORT + 1, ge=1, le=65535)
    console: str
    """The host:port of the gRPC API."""

    def server(self, token: str) -> Server:
        """It waits out no outage, as a page that says so is better than one that hangs."""
        return Server(
            self.console,
            token,
            ca=self.services_ca,
            client_cert=self.services_cert,
            client_key=self.services_key,
            patience_s=0,
        )

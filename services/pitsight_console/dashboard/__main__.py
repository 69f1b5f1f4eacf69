import logging
import ssl
import sys

import uvicorn

from pitsight.errors import PitsightError
from pitsight.service.guard import require_tls
from pitsight.service.logs import log_as_json
from pitsight.service.probes import Probes
from pitsight.service.server import DRAIN_S
from pitsight_console.dashboard import scenes
from pitsight_console.dashboard.app import build
from pitsight_console.dashboard.settings import DashboardSettings


def serve(settings: DashboardSettings) -> None:
    require_tls(settings.host, settings.tls_cert, settings.tls_key, settings.client_ca)
    probes = Probes(settings.metrics_host, settings.metrics_port)
    scenes.warm_up()
    server = uvicorn.Server(
        uvicorn.Config(
            build(settings),
            settings.host,
            settings.port,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ssl_ca_certs=settings.client_ca and str(settings.client_ca),
            ssl_cert_reqs=ssl.CERT_REQUIRED if settings.client_ca else ssl.CERT_NONE,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=int(DRAIN_S),
        )
    )
    probes.is_ready = lambda: server.started and not server.should_exit
    server.run()


log_as_json("dashboard")
try:
    serve(DashboardSettings.from_environment())
except PitsightError as error:
    logging.getLogger("pitsight").error(str(error))
    sys.exit(1)

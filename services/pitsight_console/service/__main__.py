import asyncio

from pitsight.catalog import Catalog
from pitsight.removal import collect_leftovers
from pitsight.service.main import main
from pitsight.service.routes import routes_of
from pitsight.service.server import Application, Chore
from pitsight.store import Store
from pitsight.v1 import access_pb2, catalog_pb2, jobs_pb2
from pitsight_console.service.access import Access
from pitsight_console.service.catalog import CatalogServicer
from pitsight_console.service.forwarding import ConsoleSettings, Forwarder
from pitsight_console.service.jobs import Jobs

COLLECT_EVERY_S = 600.0


def build(settings: ConsoleSettings, store: Store) -> Application:
    forwarder = Forwarder(settings)
    routes = [
        *forwarder.routes(),
        *routes_of(catalog_pb2.DESCRIPTOR, CatalogServicer(store)),
        *routes_of(jobs_pb2.DESCRIPTOR, Jobs(store, forwarder)),
        *routes_of(access_pb2.DESCRIPTOR, Access(store)),
    ]
    return Application(
        routes, [Chore(COLLECT_EVERY_S, lambda: asyncio.to_thread(collect_leftovers, Catalog(store)))]
    )


main("console", ConsoleSettings, build)

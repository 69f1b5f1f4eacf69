import asyncio

import prometheus_client

from pitsight.catalog import Catalog
from pitsight.removal import collect_leftovers
from pitsight.s3 import S3Store
from pitsight.service.fleet import FleetState
from pitsight.service.main import main
from pitsight.service.routes import routes_of
from pitsight.service.server import Application, Chore
from pitsight.v1 import access_pb2, catalog_pb2, fleet_pb2, jobs_pb2
from pitsight_console.service import dependencies
from pitsight_console.service.access import Access
from pitsight_console.service.catalog import CatalogServicer
from pitsight_console.service.fleet import Fleet
from pitsight_console.service.forwarding import ConsoleSettings, Forwarder
from pitsight_console.service.job_index import JobIndex
from pitsight_console.service.jobs import Jobs

COLLECT_EVERY_S, INDEX_EVERY_S = 600.0, 60.0


def build(settings: ConsoleSettings, store: S3Store) -> Application:
    forwarder, index, redis = Forwarder(settings), JobIndex(store), settings.redis()
    fleet = Fleet(FleetState(redis))
    prometheus_client.REGISTRY.register(fleet)
    routes = [
        *forwarder.routes(),
        *routes_of(catalog_pb2.DESCRIPTOR, CatalogServicer(store)),
        *routes_of(jobs_pb2.DESCRIPTOR, Jobs(store, index, forwarder)),
        *routes_of(fleet_pb2.DESCRIPTOR, fleet),
        *routes_of(access_pb2.DESCRIPTOR, Access(store)),
    ]
    chores = [
        Chore(COLLECT_EVERY_S, lambda: asyncio.to_thread(collect_leftovers, Catalog(store))),
        Chore(INDEX_EVERY_S, lambda: asyncio.to_thread(index.current)),
        Chore(dependencies.LOOK_EVERY_S, lambda: asyncio.to_thread(dependencies.look, store, redis)),
    ]
    return Application(routes, chores)


main("console", ConsoleSettings, build)

"""A server's vehicles."""

from pitsight.rpc.connection import Connection
from pitsight.v1 import fleet_pb2 as pb
from pitsight.v1.fleet_pb2_grpc import FleetServiceStub
from pitsight_console.remote.paging import pages


class RemoteFleet:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, FleetServiceStub(connection.channel)

    def feeds(self) -> list[pb.Feed]:
        listed = pages(self._connection, self._stub.ListFeeds, pb.ListFeedsRequest(page_size=1000))
        return [feed for page in listed for feed in page.feeds]

    def watch(self, vehicle: str, task: str) -> pb.GetFeedResponse:
        return self._connection.call(self._stub.GetFeed, pb.GetFeedRequest(vehicle=vehicle, task=task))

    def forget(self, vehicle: str) -> None:
        self._connection.call(self._stub.ForgetVehicle, pb.ForgetVehicleRequest(vehicle=vehicle))

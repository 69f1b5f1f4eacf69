"""FleetService, and the same state as metrics."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily, Metric

from pitsight.errors import NotFoundError, UnavailableError
from pitsight.service.fleet import FleetState, silence_s
from pitsight.service.guard import Call
from pitsight.service.paging import page
from pitsight.v1 import fleet_pb2 as pb

GAUGES: dict[str, tuple[str, Callable[[pb.Feed], float]]] = {
    "silence_seconds": ("Since its last frame", silence_s),
    "frames_per_second": ("Frames that arrive", lambda feed: feed.frames_per_s),
    "bytes_per_second": ("Of those frames", lambda feed: feed.bytes_per_s),
    "latency_seconds": ("The mean from arrival to answer", lambda feed: feed.mean_latency_s),
    "skipped_ratio": (
        "The share that newer frames overtook",
        lambda feed: _share(feed.skipped_frames, feed.answered_frames + feed.failed_frames),
    ),
    "failed_ratio": (
        "Of the rest, the share that was refused or late",
        lambda feed: _share(feed.failed_frames, feed.answered_frames),
    ),
}


class Fleet:
    def __init__(self, state: FleetState) -> None:
        self._state = state

    def list_feeds(self, request: pb.ListFeedsRequest, call: Call) -> pb.ListFeedsResponse:
        feeds = self._state.feeds()
        names, following = page(list(feeds), request.page_size, request.page_token)
        return pb.ListFeedsResponse(feeds=[feeds[name] for name in names], next_page_token=following)

    def get_feed(self, request: pb.GetFeedRequest, call: Call) -> pb.GetFeedResponse:
        name = f"{request.vehicle}/{request.task}"
        if not (feed := self._state.feeds().get(name)):
            raise NotFoundError(f"No {request.task[:20]} frame of '{request.vehicle[:80]}' is known.")
        return pb.GetFeedResponse(feed=feed, frame=self._state.watch(name))

    def forget_vehicle(self, request: pb.ForgetVehicleRequest, call: Call) -> pb.ForgetVehicleResponse:
        self._state.forget(request.vehicle)
        return pb.ForgetVehicleResponse()

    def collect(self) -> Iterator[Metric]:
        """For Prometheus. While Redis is down there are none, and another metric says so."""
        with suppress(UnavailableError):
            feeds = self._state.feeds().values()
            for name, (meaning, value) in GAUGES.items():
                gauge = GaugeMetricFamily(f"pitsight_vehicle_{name}", meaning, labels=["vehicle", "task"])
                for feed in feeds:
                    gauge.add_metric([feed.vehicle, feed.task], value(feed))
                yield gauge
            labels = ["vehicle", "task", "model", "measure"]
            recent = GaugeMetricFamily("pitsight_vehicle_measure", "Its recent mean", labels=labels)
            drifted = GaugeMetricFamily("pitsight_vehicle_drifted", "1 if that has drifted", labels=labels)
            for feed in (feed for feed in feeds if feed.frames_per_s):
                for drift in feed.drifts:
                    own = [feed.vehicle, feed.task, drift.model, drift.measure]
                    recent.add_metric(own, drift.recent)
                    drifted.add_metric(own, bool(drift.finding))
            yield from (recent, drifted)


def _share(frames: int, others: int) -> float:
    return frames / max(frames + others, 1)

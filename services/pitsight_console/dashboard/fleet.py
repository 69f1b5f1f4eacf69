"""The fleet's page."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from pitsight.service.fleet import name_of, seconds, silence_s
from pitsight.v1.fleet_pb2 import Feed, GetFeedResponse
from pitsight_console.dashboard.answers import answered, unanswered
from pitsight_console.dashboard.pages import Api, duration, render
from pitsight_console.dashboard.scenes import Scene

SILENT_S, FAILING_SHARE, MOST_ROWS = 10.0, 0.1, 100
OLD_FRAME_S = 5.0
STATES = ("failing", "drifting", "silent", "live")
"""In the order in which they need an operator."""

router = APIRouter()


@dataclass(frozen=True)
class Row:
    feed: Feed

    @property
    def name(self) -> str:
        return name_of(self.feed)

    @property
    def silence_s(self) -> float:
        return silence_s(self.feed)

    @property
    def findings(self) -> list[str]:
        return list(dict.fromkeys(drift.finding for drift in self.feed.drifts if drift.finding))

    @property
    def state(self) -> str:
        feed = self.feed
        if self.silence_s > SILENT_S:
            return "silent"
        if feed.failed_frames > FAILING_SHARE * (feed.answered_frames + feed.failed_frames):
            return "failing"
        return "drifting" if self.findings else "live"


@router.get("/")
def fleet(request: Request, api: Api, feed: str = "", find: str = "") -> Response:
    every = sorted(map(Row, api.fleet.feeds()), key=lambda row: (STATES.index(row.state), row.name))
    found = [row for row in every if find.strip().lower() in row.feed.vehicle.lower()]
    chosen = next((row for row in every if row.name == feed), next(iter(found), None))
    watched = api.fleet.watch(chosen.feed.vehicle, chosen.feed.task) if chosen else GetFeedResponse()
    return render(
        request,
        "fleet",
        counts=Counter(row.state for row in every),
        frames_per_s=sum(row.feed.frames_per_s for row in every),
        rows=found[:MOST_ROWS] + [row for row in found[MOST_ROWS:] if row is chosen],
        more=len(found[MOST_ROWS:]),
        find=find,
        chosen=chosen,
        scene=_scene(watched),
    )


@router.post("/forget")
def forget(api: Api, vehicle: Annotated[str, Form()]) -> Response:
    api.fleet.forget(vehicle)
    return RedirectResponse("/", 303)


def _scene(watched: GetFeedResponse) -> Scene | None:
    if not watched.HasField("frame"):
        return None
    request, outcome = watched.frame.request, watched.frame.outcome
    scene = (
        unanswered(request, outcome.no_answer.reason)
        if outcome.HasField("no_answer")
        else answered(request, outcome)
    )
    age_s = seconds(watched.feed.update_time) - seconds(watched.frame.arrive_time)
    if age_s <= OLD_FRAME_S:
        return scene
    return replace(scene, headline=f"Old frame, of {duration(age_s)} ago: {scene.headline}", tone="warn")

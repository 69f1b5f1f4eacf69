"""Where the sensor and each object were at every scan."""

from dataclasses import dataclass, field

import numpy as np

from pitsight.arrays import Floats, Mask
from pitsight.errors import InputError
from pitsight.geometry.transforms import pose
from pitsight.ros.messages import listing
from pitsight_capture.ingest.objects import ImportSettings, ObjectRule
from pitsight_capture.ingest.pose_tree import PoseTree

LEVEL_RAD = 0.002


@dataclass(frozen=True)
class Placing:
    """For F scans and N objects."""

    world_from_sensor: Floats
    is_usable: Mask
    """(F,): every pose is known."""
    is_present: Mask
    """(F, N)"""
    world_from_base: Floats
    """(F, N, 4, 4)"""
    rules: list[ObjectRule] = field(default_factory=list)
    level_from_sensor: Floats = field(default_factory=lambda: np.eye(4))
    notes: list[str] = field(default_factory=list)

    @classmethod
    def unknown(cls, scans: int) -> "Placing":
        return cls(
            np.tile(np.eye(4), (scans, 1, 1)),
            np.ones(scans, bool),
            np.ones((scans, 0), bool),
            np.empty((scans, 0, 4, 4)),
        )


def place(tree: PoseTree, settings: ImportSettings, cloud_frame: str, times_s: Floats) -> Placing:
    frames, sensor = tree.frames(), settings.sensor.frame if settings.sensor else cloud_frame
    sensor = next(iter(tree.matching(sensor)), sensor) if settings.sensor else sensor
    if sensor not in frames:
        raise InputError(
            f"The sensor's frame '{sensor}' has no pose; the frames are {listing(frames)}. "
            "Say under 'sensor' in the objects file which one carries it, and where."
        )
    carriers, objects, notes = tree.chain(sensor), _matched(tree, settings.objects), []
    for frame in [frame for frame in objects if frame in carriers[:-1]]:
        del objects[frame]
        notes.append(f"'{frame}' carries the sensor, and is not labelled.")
    for frame in objects:
        if (root := tree.chain(frame)[-1]) != carriers[-1]:
            raise InputError(
                f"Nothing links '{frame}', which is under '{root}', to the sensor's '{sensor}', which "
                "is under "
                f"'{carriers[-1]}'; the frames are {listing(frames)}. Record the missing transform, "
                "or set 'sensor'."
            )
    notes.append(f"The objects are {listing(list(objects))}.")
    if once := sorted({link for frame in (sensor, *objects) for link in tree.posed_once(frame)}):
        notes.append(f"Only one pose came for {listing(once)}, which is therefore taken never to move.")
    own, *tracks = (tree.track(frame, times_s, settings.max_gap_s) for frame in (sensor, *objects))
    is_usable = np.all([own.is_known, *(track.is_known | track.is_absent for track in tracks)], axis=0)
    if not is_usable.all():
        gaps = [
            name
            for name, track in zip((sensor, *objects), (own, *tracks), strict=True)
            if not (track.is_known | track.is_absent).all()
        ]
        cause = f"at whose stamps the pose of {listing(gaps)} is not known"
        if not is_usable.any():
            raise InputError(f"There are only scans {cause}; record for longer, or raise 'max_gap_s'.")
        notes.append(f"Left out {np.count_nonzero(~is_usable)} of {len(times_s)} scans, {cause}.")
    world_from_sensor = own.root_from_frame @ (
        settings.sensor.frame_from_sensor if settings.sensor else np.eye(4)
    )
    up = np.median(world_from_sensor[is_usable, 2, :3], axis=0)
    pitch, roll = np.arctan2(-up[0], np.hypot(up[1], up[2])), np.arctan2(up[1], up[2])
    is_tilted = max(abs(pitch), abs(roll)) > LEVEL_RAD
    if is_tilted:
        notes.append(
            "The sensor is tilted, so labels are in its level frame; detect with --pitch-deg "
            f"{np.degrees(pitch):.2f} "
            f"--roll-deg {np.degrees(roll):.2f}."
        )
    bases = [
        track.root_from_frame @ rule.frame_from_base
        for track, rule in zip(tracks, objects.values(), strict=True)
    ]
    return Placing(
        world_from_sensor,
        is_usable,
        np.array([track.is_known for track in tracks], bool).reshape(-1, len(times_s)).T,
        np.array(bases).reshape(-1, len(times_s), 4, 4).swapaxes(0, 1),
        list(objects.values()),
        pose(pitch=pitch, roll=roll) if is_tilted else np.eye(4),
        notes,
    )


def _matched(tree: PoseTree, rules: list[ObjectRule]) -> dict[str, ObjectRule]:
    """A frame takes the first rule that names it."""
    frames, objects = tree.frames(), dict[str, ObjectRule]()
    for rule in rules:
        for pattern in rule.frames:
            named = tree.matching(pattern)
            if not named:
                raise InputError(f"No frame matches '{pattern}'; the frames are {listing(frames)}.")
            for frame in named:
                objects.setdefault(tree.canonical(frame), rule)
    for frame, rule in objects.items():
        for whole in (*tree.chain(frame)[1:], frame.rpartition("::")[0]):
            if objects.get(whole) is rule:
                raise InputError(
                    f"'{frame}' is a part of '{whole}', and both match {rule.label}'s frames; "
                    "narrow the pattern, so that each object gets one box."
                )
    return objects

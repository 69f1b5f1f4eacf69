"""Clouds, mountings and answers as the API's messages, and back."""

from collections.abc import Iterable

import numpy as np

from pitsight.arrays import Floats
from pitsight.errors import BlindError, InputError, PitsightError
from pitsight.lidar import codec
from pitsight.lidar.answers import CloudAnswer, Detection, Search
from pitsight.lidar.cloud import LATTICE_M, Cloud
from pitsight.lidar.mounting import Mounting, Volume
from pitsight.lidar.tiling import FEWEST_POINTS
from pitsight.v1 import cloud_pb2 as pb

MAX_SERVED_POINTS = 2_000_000
SQUARE_M, MAX_SERVED_SQUARES = 500.0, 16
"""Search time grows with the ground covered, and one frame must not hold up the fleet."""
FEWEST_CLEAR_POINTS, WINDOW_M = 200, 1.0
"""Mud or a cover leaves only points close to the sensor, and an empty answer would then mislead."""
MAX_DROPPED = 1 << 32

_FLOATS = {pb.ENCODING_UNSPECIFIED: "<f4", pb.ENCODING_FLOAT32: "<f4", pb.ENCODING_FLOAT64: "<f8"}


def require_servable(cloud: Cloud) -> None:
    require_few(len(cloud.points))
    if (clear := _clear_points(cloud.points[::64])) < FEWEST_CLEAR_POINTS:
        clear = _clear_points(cloud.points)
    if clear < FEWEST_CLEAR_POINTS:
        raise BlindError(f"The frame has only {clear} usable points beyond {WINDOW_M:g} m; check the sensor.")
    if np.prod((cloud.high - cloud.low)[:2] // SQUARE_M + 1) > MAX_SERVED_SQUARES:
        squares = ((cloud.points[:, :2] - cloud.low[:2]) // SQUARE_M).astype(np.int64)
        counts = np.unique(squares[:, 0] << 32 | squares[:, 1], return_counts=True)[1]
        if np.count_nonzero(counts >= FEWEST_POINTS // 4) > MAX_SERVED_SQUARES:
            raise InputError(
                "The cloud covers over 4 km², which is too much for one frame; check that it is in metres, "
                "or search it with `pitsight detect`."
            )


def _clear_points(points: Floats) -> int:
    return int(np.count_nonzero(np.square(points).sum(axis=1) > WINDOW_M**2))


def require_few(points: int) -> None:
    if points > MAX_SERVED_POINTS:
        raise InputError(
            f"The frame has {points:,} points and the limit is {MAX_SERVED_POINTS:,}; thin it, "
            "or search it with `pitsight detect`."
        )


def cloud_message(cloud: Cloud, compact: bool = True, step_m: float = LATTICE_M) -> pb.PointCloud:
    """Compact if asked for and possible, else in the smallest floats that are exact."""
    if compact and codec.fits(cloud, step_m):
        return pb.PointCloud(data=codec.encode(cloud, step_m), encoding=pb.ENCODING_COMPACT)
    rows = cloud.points if cloud.intensity is None else np.column_stack([cloud.points, cloud.intensity])
    singles, width = rows.astype("<f4"), rows.shape[1]
    if np.array_equal(singles, rows):
        return pb.PointCloud(data=singles.tobytes(), encoding=pb.ENCODING_FLOAT32, values_per_point=width)
    return pb.PointCloud(
        data=rows.astype("<f8").tobytes(), encoding=pb.ENCODING_FLOAT64, values_per_point=width
    )


def cloud_of(message: pb.PointCloud) -> Cloud:
    data, width = message.data, message.values_per_point
    if message.encoding == pb.ENCODING_COMPACT:
        require_few(codec.point_count(data))
        cloud = codec.decode(data)
        if cloud.dropped > MAX_DROPPED:
            raise InputError("The compact cloud's header is damaged; encode it again.")
        return cloud
    if message.encoding not in _FLOATS:
        raise InputError(f"There is no cloud encoding {message.encoding}; send float32.")
    if not 3 <= width <= 32:
        raise InputError(
            "Give a cloud with values_per_point from 3 to 32: 3 for x, y, z, and 4 with an intensity."
        )
    kind = np.dtype(_FLOATS[message.encoding])
    rows, rest = divmod(len(data), width * kind.itemsize)
    if rest:
        raise InputError(
            f"{len(data):,} bytes are not a whole number of points of {width} {kind.name} values."
        )
    require_few(rows)
    # A writable copy, as Numba would compile anew for a read-only array.
    return Cloud.of(np.frombuffer(data, kind).reshape(rows, width)[:, :4].copy())


def warm_up() -> None:
    """Load the compiled loops, so that the first frame does not wait for them."""
    for kind in (np.float32, np.float64):
        cloud_of(cloud_message(Cloud.of(np.ones((2, 3), kind))))


def _vector_message(values: Iterable[float]) -> pb.Vector:
    x, y, z = values
    return pb.Vector(x=x, y=y, z=z)


def _vector_of(message: pb.Vector) -> tuple[float, float, float]:
    return message.x, message.y, message.z


def mounting_message(mounting: Mounting) -> pb.Mounting:
    position = _vector_message(mounting.position)
    return pb.Mounting(
        position_m=position, roll_rad=mounting.roll, pitch_rad=mounting.pitch, yaw_rad=mounting.yaw
    )


def mounting_of(message: pb.Mounting) -> Mounting:
    return Mounting(_vector_of(message.position_m), message.roll_rad, message.pitch_rad, message.yaw_rad)


def box_message(box: Volume | Detection) -> pb.Box:
    return pb.Box(center_m=_vector_message(box.center), size_m=_vector_message(box.size), yaw_rad=box.yaw)


def volume_of(message: pb.Box) -> Volume:
    return Volume(_vector_of(message.center_m), _vector_of(message.size_m), message.yaw_rad)


def answer_message(answer: CloudAnswer) -> pb.CloudAnswer:
    return pb.CloudAnswer(
        detections=[
            pb.Detection(label=item.label, score=item.score, box=box_message(item), model=item.model)
            for item in answer.detections
        ],
        searched=[pb.Search(**search.model_dump()) for search in answer.searched],
        points=answer.points,
        dropped=answer.dropped,
        ignored=answer.ignored,
    )


def answer_of(message: pb.CloudAnswer, cloud: Cloud | None = None, source: str | None = None) -> CloudAnswer:
    """Give the cloud that was sent, if it is at hand: it knows its file's units and unusable rows."""
    if not message.searched:
        raise PitsightError("The server's answer names no model, so it cannot be trusted.")
    found = [
        Detection(
            label=item.label,
            score=item.score,
            center=_vector_of(item.box.center_m),
            size=_vector_of(item.box.size_m),
            yaw=item.box.yaw_rad,
            model=item.model,
        )
        for item in message.detections
    ]
    searched = [
        Search(
            model=search.model,
            classes=list(search.classes),
            min_score=search.min_score,
            range_m=search.range_m,
            z_range_m=tuple(search.z_range_m) or None,
            reach_m=search.reach_m if search.HasField("reach_m") else None,
            points_outside=search.points_outside,
        )
        for search in message.searched
    ]
    return CloudAnswer.of(
        searched,
        found,
        source,
        points=message.points,
        dropped=cloud.dropped if cloud else message.dropped,
        ignored=message.ignored,
        source_units_m=cloud.source_units_m if cloud else (1.0, 1.0),
    )

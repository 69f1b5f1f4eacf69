"""What Pitsight reads in ROS messages, whether they come from a bag or as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pitsight.errors import InputError
from pitsight.lidar.cloud import Cloud, require_point_count

CLOUD, IMAGES = "PointCloud2", ("Image", "CompressedImage")
FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
MOST_LISTED = 30


@dataclass(frozen=True)
class Message:
    topic: str
    kind: str
    """Its type without the package, such as Odometry."""
    arrived_ns: int
    """By the recorder's clock, which need not be that of the stamps."""
    body: Any


@dataclass(frozen=True)
class Scan:
    cloud: Cloud
    stamp_ns: int
    frame_id: str

    @classmethod
    def of(cls, message: Message) -> "Scan":
        header = message.body.header
        return cls(cloud_of(message.body), nanoseconds(header.stamp), frame_name(header.frame_id))


def nanoseconds(time: Any) -> int:
    seconds, rest = (time.secs, time.nsecs) if hasattr(time, "secs") else (time.sec, time.nanosec)
    return int(seconds) * 10**9 + int(rest)


def frame_name(frame_id: str) -> str:
    return frame_id.strip().lstrip("/")


def cloud_of(message: Any) -> Cloud:
    """Fields lie at their offsets, and points and rows may be padded."""
    fields = {field.name.lower(): field for field in message.fields if field.datatype in FIELD_TYPES}
    rows, columns, step = message.height, message.width, message.point_step
    require_point_count(rows * columns)
    if not rows * columns:
        return Cloud.of([])
    if not {"x", "y", "z"} <= fields.keys():
        raise InputError(f"A cloud needs the fields x, y and z, but has {listing(list(fields))}.")
    order, data = ">" if message.is_bigendian else "<", memoryview(message.data)
    # Some drivers leave row_step at 0.
    strides = max(message.row_step, columns * step), step
    try:
        values = [
            np.ndarray((rows, columns), order + FIELD_TYPES[field.datatype], data, field.offset, strides)
            for name in ("x", "y", "z", "intensity")
            if (field := fields.get(name))
        ]
    except (TypeError, ValueError):
        raise InputError(f"A cloud of {rows} × {columns} points has only {len(data):,} bytes.") from None
    kind = np.float32 if all(axis.dtype.char == "f" for axis in values[:3]) else np.float64
    return Cloud.of(np.stack(values, axis=-1, dtype=kind))


def cloud_topic(topics: Mapping[str, str], wanted: str | None, source: str) -> str:
    """The topic that was asked for, or the only one with clouds. `topics` gives each one's kind."""
    clouds = [topic for topic, kind in topics.items() if kind == CLOUD]
    matching = [topic for topic in clouds if not wanted or frame_name(topic) == frame_name(wanted)]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise InputError(f"{source} has clouds on {listing(clouds)}; choose one with --topic.")
    on_topic = f" on '{wanted}'" if wanted else ""
    raise InputError(f"{source} has no point cloud{on_topic}; its topics are {topic_listing(topics)}.")


def topic_listing(topics: Mapping[str, str]) -> str:
    return listing([f"{topic} ({kind})" for topic, kind in topics.items()])


def listing(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(sorted(names)[:MOST_LISTED]) + more or "none"

"""ROS 1 bags, and ROS 2 recordings in SQLite or MCAP, read one message at a time."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from pitsight.errors import InputError, PitsightError
from pitsight.ros.messages import Message, Scan, cloud_topic

ENDINGS = (".bag", ".mcap", ".db3")
UNSTAMPED = ("Clock", "ModelStates", "LinkStates")
UNSTAMPED_EVERY_NS = 10_000_000
"""Gazebo sends these a thousand times a second, which is far more than interpolation needs."""
OVERLAP_NS = 10**9
STATES = "string[] name\ngeometry_msgs/Pose[] pose\ngeometry_msgs/Twist[] twist"


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (
            any(child.suffix.lower() in ENDINGS for child in path.iterdir())
            or (path / "metadata.yaml").exists()
        )
    return path.suffix.lower() in ENDINGS


class Bag:
    def __init__(self, path: Path, reader: Any) -> None:
        self._path, self._reader = path, reader
        self._connections = [connection for connection in reader.connections if connection.msgcount]
        self.topics = {one.topic: str(one.msgtype).rpartition("/")[2] for one in self._connections}

    def count(self, topic: str) -> int:
        return sum(one.msgcount for one in self._connections if one.topic == topic)

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        due_ns = dict.fromkeys(topics, 0)
        with _translated(self._path):
            for one, arrived_ns, raw in self._reader.messages(
                [c for c in self._connections if c.topic in topics]
            ):
                kind = self.topics[one.topic]
                if arrived_ns >= due_ns[one.topic]:
                    due_ns[one.topic] = arrived_ns + UNSTAMPED_EVERY_NS if kind in UNSTAMPED else 0
                    yield Message(one.topic, kind, arrived_ns, self._reader.deserialize(raw, one.msgtype))


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """A folder is a ROS 2 recording, or the parts of a split ROS 1 bag."""
    from rosbags.highlevel import AnyReader

    if not path.exists():
        raise InputError(f"{path} does not exist.")
    is_whole = path.is_file() or (path / "metadata.yaml").exists()
    parts = [path] if is_whole else sorted(part for part in path.iterdir() if part.suffix.lower() in ENDINGS)
    with _translated(path):
        reader = AnyReader([_LowerCase(part) for part in parts], default_typestore=_usual_types())
        reader.open()
    try:
        spans = sorted((part.start_time, part.end_time) for part in reader.readers)
        if any(later[0] < earlier[1] - OVERLAP_NS for earlier, later in pairwise(spans)):
            raise InputError(
                f"The bags in {path} overlap in time, so they are no parts of one; name one of them."
            )
        yield Bag(path, reader)
    finally:
        reader.close()


def read_bag(path: str | os.PathLike[str], topic: str | None = None) -> Iterator[Scan]:
    """Each cloud of a bag. The topic need only be named if several have clouds."""
    with open_bag(Path(path)) as bag:
        yield from map(Scan.of, bag.messages([cloud_topic(bag.topics, topic, os.fspath(path))]))


class _LowerCase(type(Path())):  # type: ignore[misc]
    """rosbags tells the formats apart by the exact ending."""

    @property
    def suffix(self) -> str:
        return str(super().suffix).lower()


def _usual_types() -> Any:
    """For SQLite bags from before ROS 2 Iron, which do not describe their messages."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = get_typestore(Stores.ROS2_HUMBLE)
    for name in ("ModelStates", "LinkStates"):
        types.register(get_types_from_msg(STATES, f"gazebo_msgs/msg/{name}"))
    return types


@contextmanager
def _translated(path: Path) -> Iterator[None]:
    try:
        yield
    except (PitsightError, PermissionError):
        raise
    except Exception as error:  # The readers and their decompressors each fail in their own ways.
        raise InputError(
            f"{path} is truncated, damaged or not a bag ({str(error)[:120].rstrip('.')}); copy it again, "
            "or mend it with `rosbag reindex` or `mcap recover`."
        ) from error

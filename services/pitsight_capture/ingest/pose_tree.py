"""Every frame's pose over time, from tf, odometry, stamped poses and Gazebo's states."""

from array import array
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from pitsight.arrays import Floats, Mask
from pitsight.errors import InputError
from pitsight.ros.messages import Message, frame_name, listing, nanoseconds

POSE_KINDS = ("TFMessage", "tfMessage", "Odometry", "PoseStamped", "ModelStates", "LinkStates", "Clock")
EDGE_S = 1e-3
"""A scan this near the first or last pose takes it."""
STILL = 1e-3
GAZEBO_WORLD = "world"


@dataclass
class _Edge:
    parent: str
    topic: str
    is_static: bool = False
    is_stamped: bool = True
    rows: "array[float]" = field(default_factory=lambda: array("d"))
    """Time, position and quaternion."""

    def add(self, time_ns: int, position: Any, turn: Any) -> None:
        values = (time_ns / 1e9, position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w)
        if None not in values:  # A rosbridge sends NaN as null.
            self.rows.extend(values)


@dataclass(frozen=True)
class Track:
    """One frame at the scans' times."""

    root_from_frame: Floats
    is_known: Mask
    is_absent: Mask
    """Gazebo listed its models then, and this was not one."""


class PoseTree:
    def __init__(self) -> None:
        self._edges: dict[str, _Edge] = {}
        self._odometry_topics: dict[str, set[str]] = {}
        self._clock = array("d")
        self._listed_at: dict[str, array[float]] = {}

    def add(self, message: Message) -> None:
        # A topic keeps its slash and a frame has none, so /odom and the frame odom stay apart.
        body, topic = message.body, f"/{frame_name(message.topic)}"
        if message.kind == "Clock":
            self._clock.extend((message.arrived_ns / 1e9, nanoseconds(body.clock) / 1e9))
        elif message.kind.endswith("States"):
            self._listed_at.setdefault(topic, array("d")).append(message.arrived_ns / 1e9)
            for name, place in zip(body.name, body.pose, strict=True):
                edge = self._edges.setdefault(frame_name(name), _Edge(GAZEBO_WORLD, topic, is_stamped=False))
                if edge.topic == topic:
                    edge.add(message.arrived_ns, place.position, place.orientation)
        elif message.kind in ("Odometry", "PoseStamped"):
            place = body.pose
            if message.kind == "Odometry":
                place = body.pose.pose
                self._odometry_topics.setdefault(frame_name(body.child_frame_id), set()).add(topic)
            edge = self._edges.setdefault(topic, _Edge(frame_name(body.header.frame_id), topic))
            edge.add(nanoseconds(body.header.stamp), place.position, place.orientation)
        else:
            for one in body.transforms:
                self._add_transform(one, topic)

    def frames(self) -> list[str]:
        aliases = [name for name, topics in self._odometry_topics.items() if name and len(topics) == 1]
        return sorted({*self._edges, *aliases, *(edge.parent for edge in self._edges.values())})

    def matching(self, pattern: str) -> list[str]:
        """Frames, or else topics. A pattern that starts with a slash tries topics first."""
        bare, names = frame_name(pattern), self.frames()
        named = [name for name in names if frame_name(name) == bare or fnmatchcase(frame_name(name), bare)]
        return [name for name in named if name.startswith("/") == pattern.startswith("/")] or named

    def posed_once(self, frame: str) -> list[str]:
        """The links of its chain that are taken as fixed, though not published as such."""
        edges = {child: self._edges[child] for child in self.chain(frame)[:-1]}
        return [child for child, edge in edges.items() if len(edge.rows) == 8 and not edge.is_static]

    def canonical(self, frame: str) -> str:
        """Odometry goes by its topic, since many vehicles may all call their frame base_link."""
        topics = self._odometry_topics.get(frame, set())
        return next(iter(topics)) if frame not in self._edges and len(topics) == 1 else frame

    def chain(self, frame: str) -> list[str]:
        """From the frame up to its root."""
        chain = [self.canonical(frame)]
        while chain[-1] in self._edges:
            if (parent := self.canonical(self._edges[chain[-1]].parent)) in chain:
                raise InputError(f"The frames {listing(chain)} are each other's parents; mend the tf tree.")
            chain.append(parent)
        return chain

    def track(self, frame: str, times_s: Floats, max_gap_s: float) -> Track:
        matrices = np.tile(np.eye(4), (len(times_s), 1, 1))
        is_known, is_absent = np.ones(len(times_s), bool), np.zeros(len(times_s), bool)
        for child in self.chain(frame)[:-1]:
            edge = self._edges[child]
            rows = self._rows(child, edge)
            if edge.is_static or (len(rows) == 1 and edge.is_stamped):
                matrices = _matrices(rows[-1:, 1:]) @ matrices
                continue
            listed = rows[:, 0] if edge.is_stamped else self._on_clock(np.array(self._listed_at[edge.topic]))
            if times_s.max() < listed.min() - max_gap_s or times_s.min() > listed.max() + max_gap_s:
                raise InputError(
                    f"The clocks disagree: the scans are stamped {_span(times_s)}, but the poses of "
                    f"'{child}' on "
                    f"{edge.topic} {_span(listed)}; record with one clock (use_sim_time), or with /clock."
                )
            poses, covered = _interpolated(rows, times_s, max_gap_s)
            matrices, is_known = _matrices(poses) @ matrices, is_known & covered
            if not edge.is_stamped:
                after = np.searchsorted(listed, times_s).clip(1, max(len(listed) - 1, 1))
                around = np.isin(listed, rows[:, 0])[np.minimum([after - 1, after], len(listed) - 1)]
                is_absent |= ~around.any(axis=0)
        return Track(matrices, is_known & ~is_absent, is_absent)

    def _add_transform(self, stamped: Any, topic: str) -> None:
        child, parent = frame_name(stamped.child_frame_id), frame_name(stamped.header.frame_id)
        if child not in self._edges or not self._edges[child].is_stamped:
            self._edges[child] = _Edge(parent, topic, is_static=topic.endswith("tf_static"))
        if self._edges[child].parent == parent:
            self._edges[child].add(
                nanoseconds(stamped.header.stamp), stamped.transform.translation, stamped.transform.rotation
            )

    def _rows(self, child: str, edge: _Edge) -> Floats:
        rows: Floats = np.array(edge.rows).reshape(-1, 8)
        rows = rows[np.isfinite(rows).all(axis=1) & rows[:, 4:].any(axis=1)]
        if not len(rows):
            raise InputError(f"Every pose of '{child}' on {edge.topic} is NaN or has no rotation.")
        if edge.is_static:
            return rows
        rows[:, 0] = rows[:, 0] if edge.is_stamped else self._on_clock(rows[:, 0])
        return rows.take(np.unique(rows[:, 0], return_index=True)[1], axis=0)

    def _on_clock(self, arrived_s: Floats) -> Floats:
        if not self._clock:
            return arrived_s
        ticks = np.array(self._clock).reshape(-1, 2)
        offsets: Floats = np.interp(arrived_s, ticks[:, 0], ticks[:, 1] - ticks[:, 0])
        return arrived_s + offsets


def _interpolated(rows: Floats, times_s: Floats, max_gap_s: float) -> tuple[Floats, Mask]:
    after = np.searchsorted(rows[:, 0], times_s).clip(0, len(rows) - 1)
    early, late = rows[np.maximum(after - 1, 0)], rows[after]
    gap_s = late[:, 0] - early[:, 0]
    share = ((times_s - early[:, 0]) / np.maximum(gap_s, 1e-9)).clip(0, 1)[:, None]
    start, shift = Rotation.from_quat(early[:, 4:]), late[:, 1:4] - early[:, 1:4]
    turn = (start.inv() * Rotation.from_quat(late[:, 4:])).as_rotvec()
    poses = np.column_stack(
        [early[:, 1:4] + share * shift, (start * Rotation.from_rotvec(share * turn)).as_quat()]
    )
    is_between = (rows[0, 0] <= times_s) & (times_s <= rows[-1, 0])
    is_bridged = (gap_s <= max_gap_s) | (abs(np.column_stack([shift, turn])).max(axis=1) < STILL)
    is_exact = np.minimum(abs(times_s - early[:, 0]), abs(times_s - late[:, 0])) <= EDGE_S
    return poses, is_exact | (is_between & is_bridged)


def _matrices(poses: Floats) -> Floats:
    matrices = np.tile(np.eye(4), (len(poses), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = Rotation.from_quat(poses[:, 3:]).as_matrix(), poses[:, :3]
    return matrices


def _span(times_s: Floats) -> str:
    return f"{times_s.min():.1f} to {times_s.max():.1f} s"

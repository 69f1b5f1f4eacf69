"""A recorded robot's speed over time, and the speed that it was asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from pitsight.arrays import Array, Floats
from pitsight.errors import InputError
from pitsight.ros.messages import Message, nanoseconds
from pitsight.traverse.recording import Odometry

EVERY_S = 0.1
"""Quicker odometry is thinned to this, which also steadies speeds that come from poses."""
COMMAND_LASTS_S = 1.0
SLOWEST_MPS = 0.02
SLOWEST_INTERVAL_S = 1.1
COMPARED_S, AGREEMENT, SPINNING = 1.5, 0.3, 0.25
"""Twist and poses are compared over so long. Wheels spin where the poses show under that last share."""


@dataclass(frozen=True)
class Motion:
    arrivals_s: Floats
    """By the recorder's clock."""
    times_s: Floats
    """By the robot's, if its stamps are usable."""
    speeds_mps: Floats
    sideways_mps: Floats
    turn_rates: Floats
    commanded_mps: Floats | None
    notes: list[str]

    @classmethod
    def of(cls, messages: Iterable[Message], has_commands: bool) -> Self:
        rows, commands = [], [(-np.inf, 0.0)]
        for message in messages:
            body, arrived_s = message.body, message.arrived_ns / 1e9
            if message.kind == "Odometry":
                at, turn, twist = body.pose.pose.position, body.pose.pose.orientation, body.twist.twist
                stamp_s, rates = (
                    nanoseconds(body.header.stamp) / 1e9,
                    (twist.linear.x, twist.linear.y, twist.angular.z),
                )
                rows.append((arrived_s, stamp_s, *rates, at.x, at.y, turn.x, turn.y, turn.z, turn.w))
            else:
                commands.append((arrived_s, getattr(body, "twist", body).linear.x))
        table = np.array(rows).reshape(-1, 11)
        table = table[np.isfinite(table).all(axis=1)]
        steps = np.diff(table[:, 1])
        if not (steps > 0).any() or (steps < -1).any():
            table[:, 1] = table[:, 0]
        table = table[np.unique(np.rint((table[:, 1] - table[:1, 1]) / EVERY_S), return_index=True)[1]]
        if len(table) < 3:
            raise InputError("The odometry has under three usable messages, so nothing can be labelled.")
        if (interval_s := np.median(np.diff(table[:, 1]))) > SLOWEST_INTERVAL_S:
            raise InputError(f"The odometry comes every {interval_s:.1f} s; labels need it once a second.")
        (speeds, sideways), turn_rates, notes = _rates(table)
        commanded = _commanded(np.nan_to_num(commands), table[:, 0], speeds) if has_commands else None
        return cls(table[:, 0], table[:, 1], speeds, sideways, turn_rates, commanded, notes)

    def cruise_mps(self) -> float:
        """The upper quartile of its speeds under way."""
        forwards = self.speeds_mps[self.speeds_mps > SLOWEST_MPS]
        if not len(forwards):
            raise InputError("By its odometry the robot never drove forwards, so nothing can be labelled.")
        return float(np.quantile(forwards[forwards > 0.2 * np.quantile(forwards, 0.98)], 0.75))

    def between(self, start_s: float, end_s: float) -> Odometry:
        """With its times counted from the first of all, and a sample beyond each end where there is one."""
        first, last = np.searchsorted(self.times_s - self.times_s[0], (start_s, end_s))
        own = slice(max(first - 1, 0), last + 1)
        return Odometry(
            times_s=(self.times_s[own] - self.times_s[0]).round(3).tolist(),
            speeds_mps=self.speeds_mps[own].round(4).tolist(),
            sideways_mps=self.sideways_mps[own].round(4).tolist(),
            turn_rates=self.turn_rates[own].round(4).tolist(),
            commanded_mps=None if self.commanded_mps is None else self.commanded_mps[own].round(4).tolist(),
        )


def _commanded(commands: Floats, arrivals_s: Floats, speeds: Floats) -> Floats:
    """A command expires, unless this robot mostly drives on old ones, as it does from a keyboard."""
    sent_s, asked = commands[np.searchsorted(commands[:, 0], arrivals_s, "right") - 1].T
    is_live, is_moving = arrivals_s - sent_s < COMMAND_LASTS_S, speeds > SLOWEST_MPS
    do_expire = (is_live & is_moving).sum() > (~is_live & is_moving).sum()
    return np.where(is_live | (not do_expire), asked, 0.0)


def _rates(table: Floats) -> tuple[Floats, Floats, list[str]]:
    """The speeds forwards and sideways, and the turn rates: from the twist, unless the poses belie it."""
    times, twist, turn_rates, turns = table[:, 1], table[:, 2:4].T.copy(), table[:, 4], table[:, 7:]
    turns = np.where(turns.any(axis=1, keepdims=True), turns, (0, 0, 0, 1))
    ahead = Rotation.from_quat(turns).apply([1, 0, 0])
    yaws = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    turn_rates = np.gradient(yaws, times) if np.ptp(yaws) else turn_rates
    own = np.gradient(_without_steps(table[:, 5] + 1j * table[:, 6], times), times) * np.exp(-1j * yaws)
    if not own.any():
        return twist, turn_rates, []
    posed, window = np.array([own.real, own.imag]), max(round(COMPARED_S / np.median(np.diff(times))), 1)
    by_twist, by_poses = ndimage.uniform_filter1d([twist[0], posed[0]], window)
    if abs(by_twist - by_poses).sum() > AGREEMENT * np.maximum(abs(by_twist), abs(by_poses)).sum():
        # The median takes out the jumps of a pose that is found anew.
        steady = ndimage.median_filter(posed, (1, window // 6 * 2 + 1), mode="nearest")
        return steady, turn_rates, ["The odometry's twist belies its poses, so speeds come from the poses."]
    is_spinning = (np.minimum(twist[0], by_twist) > 2 * SLOWEST_MPS) & (abs(by_poses) < SPINNING * by_twist)
    twist[0, ndimage.maximum_filter1d(is_spinning, window // 2 + 1)] = 0
    note = "At times the wheels turn while the pose stands still. That counts as a stop."
    return twist, turn_rates, [note] * bool(is_spinning.any())


def _without_steps(places: Array, times: Floats) -> Array:
    """Poses that are worked out less often than they are sent would look like stops and leaps."""
    moved_s = times[np.diff(places, prepend=np.inf) != 0]
    if len(moved_s) < 3:
        return places
    held_s = min(float(np.median(np.diff(moved_s))), SLOWEST_INTERVAL_S)
    until_next_s = np.append(moved_s, np.inf)[np.searchsorted(moved_s, times)] - times
    is_fresh = (until_next_s == 0) | (until_next_s > 0.99 * held_s)
    return np.asarray(np.interp(times, times[is_fresh], places[is_fresh]))

"""A recorded robot's speed over time, and the speed that it was asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from pitsight.arrays import Floats
from pitsight.errors import InputError
from pitsight.ros.messages import Message, nanoseconds
from pitsight.traverse.recording import Odometry

EVERY_S = 0.1
"""Quicker odometry is thinned to this, which also steadies speeds that come from poses."""
COMMAND_LASTS_S = 1.0
SLOWEST_MPS = 0.02
AGREEMENT = 0.3


@dataclass(frozen=True)
class Motion:
    arrivals_s: Floats
    """By the recorder's clock."""
    times_s: Floats
    """By the robot's, if its stamps are usable."""
    speeds_mps: Floats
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
                stamp_s, rates = nanoseconds(body.header.stamp) / 1e9, (twist.linear.x, twist.angular.z)
                rows.append((arrived_s, stamp_s, *rates, at.x, at.y, turn.x, turn.y, turn.z, turn.w))
            else:
                commands.append((arrived_s, getattr(body, "twist", body).linear.x))
        table = np.array(rows).reshape(-1, 10)
        table = table[np.isfinite(table).all(axis=1)]
        steps = np.diff(table[:, 1])
        if not (steps > 0).any() or (steps < -1).any():
            table[:, 1] = table[:, 0]
        table = table[np.unique(np.rint((table[:, 1] - table[:1, 1]) / EVERY_S), return_index=True)[1]]
        if len(table) < 3:
            raise InputError("The odometry has under three usable messages, so nothing can be labelled.")
        speeds, turn_rates, notes = _rates(table)
        sent_s, asked = np.nan_to_num(commands).T
        latest = np.searchsorted(sent_s, table[:, 0], "right") - 1
        commanded = np.where(table[:, 0] - sent_s[latest] < COMMAND_LASTS_S, asked[latest], 0.0)
        return cls(table[:, 0], table[:, 1], speeds, turn_rates, commanded if has_commands else None, notes)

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
            turn_rates=self.turn_rates[own].round(4).tolist(),
            commanded_mps=None if self.commanded_mps is None else self.commanded_mps[own].round(4).tolist(),
        )


def _rates(table: Floats) -> tuple[Floats, Floats, list[str]]:
    """From the twist, unless the poses show that it is empty or in another frame."""
    times, speeds, turn_rates, turns = table[:, 1], table[:, 2], table[:, 3], table[:, 6:]
    turns = np.where(turns.any(axis=1, keepdims=True), turns, (0, 0, 0, 1))
    ahead = Rotation.from_quat(turns).apply([1, 0, 0])
    yaws = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    by_poses = (np.gradient(table[:, 4:6], times, axis=0) * ahead[:, :2]).sum(axis=1)
    turn_rates = np.gradient(yaws, times) if np.ptp(yaws) else turn_rates
    if not by_poses.any() or abs(speeds - by_poses).sum() <= AGREEMENT * abs(by_poses).sum():
        return speeds, turn_rates, []
    return (
        by_poses,
        turn_rates,
        ["The odometry's twist disagrees with its poses, so speeds come from the poses."],
    )

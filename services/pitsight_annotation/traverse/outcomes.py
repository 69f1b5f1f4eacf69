"""What became of a robot just after each picture, read from its odometry alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.integrate import cumulative_trapezoid

from pitsight.arrays import Ints, Mask
from pitsight.settings import Settings
from pitsight.traverse.dataset import GO, NO_GO, Label
from pitsight.traverse.recording import Run

LONGEST_SILENCE_S = 1.0
"""Over a longer hole in the odometry, nothing is known."""
WANTED_SHARE = 0.3
"""Of the cruising speed. A robot that was asked for less meant to stop."""
START_S = 2.0
"""A robot that starts from rest gets so long before it counts as stopped."""
SLOWEST_SHARE = 0.1
"""A robot that took ten times as long as at its cruising speed did not get through "just afterwards"."""


class OutcomeSettings(Settings):
    horizon_s: float = Field(1.5, ge=0.1, le=10)
    """A picture is NO GO if the robot was stopped within the distance that it cruises in this time."""
    margin_s: float = Field(0.5, ge=0, le=10)
    """And GO if it got this much further still. In between, it gets no label."""
    stop_share: float = Field(0.2, gt=0, lt=1)
    """Of the cruising speed. Below it, the robot is stopped,"""
    stop_s: float = Field(0.4, ge=0, le=10)
    """if that lasts so long."""
    max_turn_deg: float = Field(10.0, gt=0, le=180)
    """A robot that turned further, or went as far aside, did not drive where the picture looked."""


@dataclass(frozen=True)
class Outcome:
    label: Label
    stop_m: float | None = None


def outcomes(run: Run, rules: OutcomeSettings) -> list[Outcome | None]:
    """For each picture. None where the robot turned, reversed, stopped by choice or went unrecorded."""
    track = _Track(run, rules)
    return [track.outcome(time) for time in run.picture_times_s]


class _Track:
    def __init__(self, run: Run, rules: OutcomeSettings) -> None:
        odometry, self._rules, self._cruise = run.odometry, rules, run.cruise_mps
        self._times, speeds = np.array(odometry.times_s), np.array(odometry.speeds_mps)
        self._gone = cumulative_trapezoid(speeds.clip(0), self._times, initial=0)
        self._yaws = cumulative_trapezoid(odometry.turn_rates, self._times, initial=0)
        self._left = cumulative_trapezoid(odometry.sideways_mps or 0 * speeds, self._times, initial=0)
        is_slow, is_reversing = (
            speeds < rules.stop_share * self._cruise,
            speeds < -rules.stop_share * self._cruise,
        )
        is_trying = np.array(odometry.commanded_mps or [np.inf] * len(speeds)) > WANTED_SHARE * self._cruise
        self._is_stopped = np.zeros_like(is_slow)
        for start in self._stops(is_slow, is_trying, odometry.commanded_mps is not None):
            # One horizon's worth: after that the pictures only repeat, or the robot is parked.
            own = slice(start, np.searchsorted(self._times, self._times[start] + rules.horizon_s, "right"))
            is_facing = abs(self._yaws[own] - self._yaws[start]) < np.radians(rules.max_turn_deg)
            self._is_stopped[own] |= np.logical_and.accumulate((is_slow & ~is_reversing)[own] & is_facing)
            self._is_stopped[start] = True
        self._steps_s = np.diff(self._times, prepend=self._times[0])
        is_silent = self._steps_s > max(LONGEST_SILENCE_S, 1.5 * float(np.median(self._steps_s)))
        self._is_open = ((is_slow & ~is_trying) | is_reversing) & ~self._is_stopped | is_silent
        self._is_idle = is_slow & ~self._is_stopped

    def _stops(self, is_slow: Mask, is_trying: Mask, knows_commands: bool) -> Iterator[int]:
        """Where the robot slowed down against its will, or failed to start."""

        def lasted_s(start: int, end: int) -> float:
            return float(self._times[min(end, len(self._times) - 1)] - self._times[start])

        for start, end in _stretches(is_slow):
            if is_trying[start] and (start or knows_commands) and lasted_s(start, end) >= self._rules.stop_s:
                yield start
        for start, end in _stretches(is_slow & is_trying) if knows_commands else ():
            if lasted_s(start, end) >= START_S:
                yield start

    def outcome(self, time: float) -> Outcome | None:
        times, rules = self._times, self._rules
        if not times[0] <= time <= times[-1]:
            return None
        first, here = int(np.searchsorted(times, time)), float(np.interp(time, times, self._gone))
        reach, span_s = self._cruise * rules.horizon_s, rules.horizon_s + rules.margin_s
        through = int(np.searchsorted(self._gone, here + self._cruise * span_s))
        last = min(through, int(np.searchsorted(times, time + span_s / SLOWEST_SHARE)))
        ahead = slice(first, last + 1)
        has_turned = abs(self._yaws[ahead] - np.interp(time, times, self._yaws)) > np.radians(
            rules.max_turn_deg
        )
        aside_m = abs(self._left[ahead] - np.interp(time, times, self._left))
        is_open = self._is_open[ahead] | has_turned | (aside_m > reach * np.radians(rules.max_turn_deg) / 2)
        ends = np.flatnonzero(is_open | self._is_stopped[ahead])
        if len(ends):
            stop_m = max(float(self._gone[first + ends[0]]) - here, 0.0)
            is_blocked = not is_open[ends[0]] and stop_m <= reach
            return Outcome(NO_GO, round(stop_m, 2)) if is_blocked else None
        # What stood before a waiting robot may have left before it drove on.
        has_waited = self._steps_s[ahead] @ self._is_idle[ahead] > rules.stop_s
        return Outcome(GO) if last == through < len(times) and not has_waited else None


def _stretches(is_so: Mask) -> Ints:
    """Rows of the first index and the end of each."""
    return np.flatnonzero(np.diff(is_so, prepend=False, append=False)).reshape(-1, 2)

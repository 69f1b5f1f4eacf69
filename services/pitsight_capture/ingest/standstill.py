"""Noticing from its pictures that a robot stands still while its wheels say that it drives."""

from dataclasses import replace

import numpy as np

from pitsight.arrays import Array, Floats
from pitsight.camera.images import resized
from pitsight_capture.ingest.odometry import Motion

GLIMPSE_PX = 16, 12
"""So coarse that noise and a slight shaking change nothing."""
COMPARED_S, STILL_SHARE, UNDER_WAY = 1.0, 0.25, 0.5
LEAST_CONTRAST, LEAST_USUAL_CHANGE = 2.0, 0.04
"""In grey levels, and in contrasts. Pictures that change less while driving cannot tell a stop."""
NOTE = "At times the wheels turn while the picture stands still. That counts as a stop."


def glimpse(pixels: Array) -> Floats:
    """The same in any light."""
    grey: Floats = resized(pixels, *GLIMPSE_PX).mean(axis=2, dtype=np.float32)
    return np.ravel((grey - grey.mean()) / max(float(grey.std()), LEAST_CONTRAST))


def with_standstills(motion: Motion, times_s: Floats, glimpses: Floats) -> Motion:
    """`times_s` are the pictures', counted from the first odometry."""
    order, own_s = np.argsort(times_s), motion.times_s - motion.times_s[0]
    times_s, glimpses = times_s[order], glimpses[order]
    later = np.searchsorted(times_s, times_s + 0.9 * COMPARED_S).clip(max=len(times_s) - 1)
    spans_s, changes = times_s[later] - times_s, abs(glimpses[later] - glimpses).mean(axis=1)
    driven_m = np.interp(times_s, own_s, np.cumsum(motion.speeds_mps * np.gradient(own_s)))
    is_driving = (spans_s >= 0.9 * COMPARED_S) & (
        driven_m[later] - driven_m > UNDER_WAY * motion.cruise_mps() * spans_s
    )
    # The upper quartile is still that of real driving where the robot was stuck for most of the time.
    usual = np.quantile(changes[is_driving], 0.75) if is_driving.any() else 0
    stuck = np.flatnonzero(is_driving & (changes < STILL_SHARE * usual))
    if usual < LEAST_USUAL_CHANGE or not len(stuck):
        return motion
    speeds = motion.speeds_mps.copy()
    for first, last in np.searchsorted(own_s, np.column_stack([times_s[stuck], times_s[later[stuck]]])):
        speeds[first : last + 1] = 0
    return replace(motion, speeds_mps=speeds, notes=[*motion.notes, NOTE])

from dataclasses import replace

import numpy as np
import pytest

from pitsight.geometry.transforms import pose
from pitsight_capture.lidar import LidarSettings, scan
from pitsight_capture.meshes import box, rod
from pitsight_capture.staging import Actor, Take

STILL = Take(np.zeros(1), np.eye(4)[None], [])
CRATE = Actor("crate", [box((-2, 2), (-2, 2), (-2, 2))], pose((20, 0, 0))[None, None])


def _scan(radius, take=STILL, **settings):
    """One frame inside a round wall."""
    wall = rod((0, 0, -200), (0, 0, 200), radius, 4000)
    return next(scan(LidarSettings(**settings), wall, take, np.random.default_rng(0)))


def test_128_lines_over_22_5_degrees():
    points, _ = _scan(50, dropout=0, far_dropout=0)
    elevations = np.degrees(np.arctan2(points[:, 2], np.hypot(*points[:, :2].T)))
    assert len(points) == 131_072
    assert np.allclose(elevations.reshape(1024, 128), np.linspace(-11.25, 11.25, 128), atol=1e-3)


@pytest.mark.parametrize(("radius", "noise", "lost"), [(2, 0.025, 0.02), (232, 0.079, 0.29)])
def test_noise_and_dropouts_grow_with_range(radius, noise, lost):
    points, _ = _scan(radius)
    assert np.hypot(*points[:, :2].T).std() == pytest.approx(noise, rel=0.05)
    assert 1 - len(points) / 131_072 == pytest.approx(lost, abs=0.01)


def test_dust_returns_points_from_the_air_and_hides_what_is_behind():
    clear = replace(STILL, actors=[CRATE])
    points, instances = _scan(50, replace(clear, dust=np.array([[10, 0, 0, 4, 0.1]])))
    in_dust = np.linalg.norm(points - (10, 0, 0), axis=1) < 4.2
    assert in_dust.sum() > 500
    assert not instances[in_dust].any()
    assert instances.sum() / _scan(50, clear)[1].sum() == pytest.approx(np.exp(-0.8), abs=0.05)


def test_the_carrier_casts_a_shadow_but_returns_nothing():
    points, instances = _scan(50, replace(STILL, carrier=CRATE))
    assert not instances.any()
    assert not ((points[:, 0] > 0) & (abs(points[:, 1:]) < 1.9).all(axis=1)).any()

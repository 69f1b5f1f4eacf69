import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pitsight.lidar.cloud import Buckets, Cloud
from pitsight.lidar.tiling import tiles


@given(st.floats(-900, 900), st.floats(-900, 900), st.floats(-20, 20), st.floats(-20, 20))
def test_some_tile_holds_an_object_whole_and_trusts_it(x, y, dx, dy):
    """Also when only one far end of the object is visible."""
    visible = np.array([x + dx, y + dy, 1]) + np.random.default_rng(0).uniform(-0.01, 0.01, (20, 3))
    cloud = Cloud.of([*visible, (-2000, 0, 1), (2000, 0, 1)])
    box = np.array([[x, y, 0, 40, 40, 5, 0]])
    trusting = [tile for tile in tiles(cloud, np.zeros(2), 350, 40.1) if tile.trusts(box)[0]]
    assert trusting
    assert all(len(tile.cloud.points) == 20 for tile in trusting)


@given(st.floats(-80, 80), st.floats(-80, 80), st.floats(0, 40), st.floats(0, 40))
def test_buckets_miss_no_point(x, y, reach_x, reach_y):
    points = np.random.default_rng(0).uniform(-50, 50, (2000, 3))
    near = Buckets(Cloud.of(points), 4.0).around(x, y, reach_x, reach_y)
    wanted = points[(abs(points[:, :2] - (x, y)) <= (reach_x, reach_y)).all(axis=1)]
    assert set(map(tuple, wanted)) <= set(map(tuple, near))
    assert (abs(near[:, :2] - (x, y)) <= (reach_x + 4, reach_y + 4)).all()

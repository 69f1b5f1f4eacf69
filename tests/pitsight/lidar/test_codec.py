import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.lidar import codec, wire
from pitsight.lidar.cloud import LATTICE_M, Cloud


@st.composite
def clouds(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    spread, origin = draw(st.sampled_from([1e-4, 0.05, 3, 200, 20_000])), draw(st.floats(-7e6, 7e6))
    return Cloud.of(origin + rng.uniform(0.01, 0.01 + spread, (draw(st.integers(1, 400)), 3)))


def _ordered(points):
    return points[np.lexsort(points.T)]


@given(clouds())
def test_decoding_gives_the_very_points_that_the_predictor_would_use(cloud):
    snapped, decoded = cloud.snapped(), codec.decode(codec.encode(cloud))
    assert abs(snapped.points - cloud.points).max() <= 0.52 * LATTICE_M
    np.testing.assert_array_equal(_ordered(decoded.points), _ordered(snapped.points))
    np.testing.assert_array_equal(decoded.snapped().points, decoded.points)


@given(clouds(), st.data())
def test_a_cut_or_changed_body_is_refused_or_harmless(cloud, data):
    whole = codec.encode(cloud)
    with pytest.raises(InputError):
        codec.decode(whole[: data.draw(st.integers(0, len(whole) - 1))])
    changed = bytearray(whole)
    changed[data.draw(st.integers(codec.HEADER.size, len(whole) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        points = codec.decode(bytes(changed)).points
    except InputError:
        return
    np.testing.assert_array_equal(points, codec.decode(whole).points)


@pytest.mark.parametrize("states_size", [True, False])
def test_a_body_that_expands_beyond_its_points_is_refused(states_size):
    body = zstandard.ZstdCompressor(write_content_size=states_size).compress(bytes(50 << 20))
    with pytest.raises(InputError, match="damaged"):
        codec.decode(codec.HEADER.pack(codec.VERSION, 10, 0, 0, 0, 0, 0.02) + body)


def test_a_cloud_too_wide_for_the_lattice_travels_as_exact_floats():
    cloud = Cloud.of([[0.1, 0.2, 0.3], [50_000.123456789, 0, 0]])
    np.testing.assert_array_equal(wire.cloud_of(wire.cloud_message(cloud)).points, cloud.points)

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pitsight.geometry.transforms import pose
from pitsight_capture.meshes import Mesh, box
from pitsight_capture.sweep import Fan


def _even(columns, lines, fov, range_m):
    return Fan.spinning(columns, np.linspace(-0.5, 0.5, lines) * fov, np.zeros(lines), range_m)


def _beam_table(rng, fov):
    return Fan.spinning(180, rng.uniform(-0.5, 0.5, 24) * fov, rng.normal(0, 0.1, 24), 60.0)


def _scan(rng, fov):
    directions = rng.normal(size=(3000, 3)) * (1, fov, fov)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    fan, slots = Fan.along(directions, 60.0)
    assert np.allclose(fan.rays[slots], directions, atol=1e-6)
    return fan


def _cast(fan, mesh, sensor_from_mesh):
    ranges, owners = np.full(len(fan.rays), fan.range_m, np.float32), np.zeros(len(fan.rays), np.uint8)
    fan.cast(mesh, sensor_from_mesh, 7, ranges, owners)
    assert ((owners == 7) == (ranges < fan.range_m)).all()
    return ranges


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1.0, 8.0, 80.0]),
    st.sampled_from([0.4, 2.9]),
    st.sampled_from([_beam_table, _scan]),
)
def test_it_agrees_with_embree_on_random_triangles(seed, size, fov, make):
    rng = np.random.default_rng(seed)
    fan = make(rng, fov)
    corners = rng.normal(0, 25, (60, 1, 3)) + rng.normal(0, size, (60, 3, 3))
    mesh, placed = Mesh(corners.reshape(-1, 3), np.arange(180).reshape(-1, 3)), pose(*rng.normal(size=4))
    reference = trimesh.Trimesh(mesh.moved(placed).vertices, mesh.triangles, process=False)
    real = np.flatnonzero(fan.rays.any(axis=1))
    hits, rays, _ = reference.ray.intersects_location(
        np.zeros((len(real), 3)), fan.rays[real], multiple_hits=False
    )
    expected = np.full(len(fan.rays), 60.0)
    expected[real[rays]] = np.minimum(np.linalg.norm(hits, axis=1), 60)
    assert (abs(_cast(fan, mesh, placed) - expected) > 1e-2).sum() <= 1  # One may graze an edge in float32.


@pytest.mark.parametrize("yaw", [0, np.pi / 4, 1.0])
def test_no_ray_leaks_from_a_closed_room(yaw):
    fan = _even(1024, 129, 2.0, 100.0)
    ranges = _cast(fan, box((-5, 5), (-5, 5), (-5, 5)), pose(yaw=yaw))
    assert np.allclose(abs(fan.rays * ranges[:, None] @ pose(yaw=yaw)[:3, :3]).max(axis=1), 5, atol=1e-4)

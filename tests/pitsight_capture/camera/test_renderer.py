import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pitsight.geometry.transforms import pose
from pitsight_capture.camera.renderer import Renderer
from pitsight_capture.camera.sky import random_sky
from pitsight_capture.harbour.traffic import BUILDERS
from pitsight_capture.meshes import box, merge
from pitsight_capture.paint import Finish
from pitsight_capture.sea import Sea
from pitsight_capture.staging import Actor, Take

WIDTH, HEIGHT, FOCAL = 160, 90, 100.0
RED, GREY = Finish.PLAIN.of(0xFF0000), Finish.PLAIN.of(0x808080)
GROUND = box((-500, 500), (-500, 500), (-1, 0)).painted(GREY)
LEVEL = pose((0, 0, 2))


def _sky(**changes):
    sky = random_sky("clear", "afternoon", np.random.default_rng(0))
    return sky._replace(**{"cloud_cover": -9.0, "extinction": 1e-9, **changes})


def _render(meshes, scenery=GROUND, camera=LEVEL, sky=None, **take):
    actors = [Actor("thing", [mesh], np.eye(4)[None, None]) for mesh in meshes]
    renderer = Renderer(scenery)
    renderer.stage(Take(np.zeros(1), camera[None], actors, **take), 0, sky or _sky())
    return renderer.render(camera, FOCAL, WIDTH, HEIGHT)


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_depth_and_instances_are_embrees(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(list(BUILDERS), 4)
    meshes = [
        BUILDERS[kind](rng).moved(pose((*rng.uniform((-5, -25), (60, 25)), 0), rng.uniform(0, 6)))
        for kind in kinds
    ]
    camera = pose((0, 0, rng.uniform(1, 20)), *rng.normal(0, 0.25, 3))
    seen, whole = _render(meshes, camera=camera), merge([GROUND, *meshes])

    rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1) + 0.5
    rays = (
        np.column_stack([np.full(len(rows), FOCAL), WIDTH / 2 - columns, HEIGHT / 2 - rows])
        / FOCAL
        @ camera[:3, :3].T
    )
    caster = trimesh.ray.ray_pyembree.RayMeshIntersector(
        trimesh.Trimesh(whole.vertices, whole.triangles, process=False)
    )
    faces, hit, points = caster.intersects_id(
        camera[:3, 3] + 0.2 * rays, rays, multiple_hits=False, return_locations=True
    )
    owners = np.repeat(np.arange(5), [len(mesh.triangles) for mesh in (GROUND, *meshes)])
    instances, depth = np.zeros(len(rays)), np.full(len(rays), np.inf)
    instances[hit], depth[hit] = owners[faces], (points - camera[:3, 3]) @ camera[:3, 0]
    assert (instances != seen.instances.ravel()).sum() <= 3
    assert (~np.isclose(depth, seen.depth_m.ravel(), rtol=1e-3)).sum() <= 3


def test_the_whole_outline_counts_what_is_hidden_and_what_is_cut_off():
    plain, hidden = box((20, 20.01), (4, 8), (1, 5)), box((20, 20.01), (-4, 0), (1, 5))
    cut, screen = box((20, 20.01), (-19, -15), (1, 5)), box((10, 10.01), (-1, 0.5), (0, 9))
    seen = _render([plain, hidden, cut], scenery=merge([GROUND, screen]))
    assert seen.whole_pixels == {1: 400, 2: 400, 3: 400}
    assert np.bincount(seen.instances.ravel())[1:].tolist() == [400, 200, 100]


def test_an_edge_between_pixels_is_blended():
    def edge(left_m):
        return _render([box((20, 21), (-5, left_m), (0, 9)).painted(RED)]).radiance[30, 78:81, 2]

    sky, half, thing = edge(0.05)
    assert thing < half < sky


def test_a_shadow_falls_away_from_the_sun():
    sky = _sky(towards_sun=(0.0, 0.6, 0.8))
    above, pillar = pose((0, 0, 50), pitch=np.pi / 2), box((-2, 2), (-1, 1), (0, 8))
    light = _render([pillar], camera=above, sky=sky).radiance[HEIGHT // 2, :, 1]
    towards, away, beyond = light[WIDTH // 2 - 9], light[WIDTH // 2 + 9], light[WIDTH // 2 + 20]
    assert away < 0.5 * towards
    assert beyond == pytest.approx(towards, rel=0.1)


def test_still_water_mirrors_a_hull_which_the_mask_leaves_out():
    sea, hull = (
        Sea(np.array([[0.0, 1, 0, 0]]), 0.0, (0.0, 0.0, 0.0)),
        box((30, 31), (-6, 6), (-3, 9)).painted(RED),
    )
    seen = _render([hull], scenery=merge([]), sea=sea, sky=_sky(towards_sun=(-0.6, 0.0, 0.8)))
    waterline = HEIGHT // 2 + round(2 / 30 * FOCAL)
    assert np.flatnonzero(seen.instances[:, 80]).max() == waterline - 1
    (red, _, blue), (open_red, _, open_blue) = seen.radiance[waterline + 8, [80, 10]]
    assert red > 3 * blue
    assert open_red < open_blue


@pytest.mark.parametrize("air", [{"sky": _sky(extinction=0.08)}, {"dust": np.array([[20.0, 0, 2, 12, 0.1]])}])
def test_haze_and_dust_fade_a_thing_but_not_its_mask(air):
    thing = box((40, 41), (-4, 4), (0, 9)).painted(RED)
    clear, faded = _render([thing]), _render([thing], **air)
    assert faded.radiance[40, 80, 1] > 3 * clear.radiance[40, 80, 1]
    assert np.array_equal(clear.instances, faded.instances)

import json

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.geometry.transforms import pose, transform
from pitsight.shape.blender import BlenderPose, posed_files, read_transforms
from pitsight.shape.cameras import SPAN, Camera, centred_lens, fitted
from pitsight.shape.cutout import cut_out
from pitsight.shape.guide import Proxy
from pitsight.shape.lifting import Lifted, from_logarithms, logarithms
from pitsight.shape.shots import SIZE, Shot
from pitsight.shape.solids import measure_mesh
from pitsight.shape.tying import middle_and_size
from pitsight.shape.views import pose_numbers

angles, LENS = st.floats(-3, 3), centred_lens(300, SIZE, SIZE)


@given(angles, st.floats(-1.5, 1.5), st.floats(2, 50))
def test_an_orbiting_camera_is_upright_and_looks_at_the_origin(azimuth, elevation, distance):
    camera = Camera.orbiting(azimuth, elevation, distance, LENS)
    assert (camera.azimuth, camera.elevation, camera.distance) == pytest.approx(
        (azimuth, elevation, distance), abs=1e-9
    )
    middle, above = camera.pixels_of(np.array([(0, 0, 0), (0, 0, 0.1)]))
    assert (*middle, above[0]) == pytest.approx([63.5] * 3)
    assert above[1] < middle[1]
    assert camera.pixels_of(camera.position + camera.rays(np.array([3.0, 100.0]))) == pytest.approx((3, 100))


@settings(max_examples=25)
@given(angles, angles, angles, st.lists(st.floats(0.3, 3), min_size=3, max_size=3))
def test_a_box_has_its_own_measures_however_it_lies(yaw, pitch, roll, sides):
    box = trimesh.creation.box(sides)
    measures = measure_mesh(transform(pose((1e5, 2e6, 3), yaw, pitch, roll), box.vertices), box.faces)
    assert (measures.volume, measures.area) == pytest.approx((box.volume, box.area), rel=1e-6)
    assert (measures.thickness, measures.breadth, measures.length) == pytest.approx(sorted(sides), rel=0.02)
    assert measures.roughness == pytest.approx(0, abs=1e-6)


def test_dents_are_roughness_at_any_scale():
    ball = trimesh.creation.icosphere(3)
    dented = ball.vertices * np.random.default_rng(0).uniform(0.9, 1, (len(ball.vertices), 1))
    small, large = (measure_mesh(dented * scale, ball.faces) for scale in (1, 7))
    assert small.roughness > 0.01
    assert small.scaled(7).values() == pytest.approx(large.values(), rel=1e-3)
    assert from_logarithms(logarithms(small.values(), 3.0), 3.0 * 49) == pytest.approx(
        large.values(), rel=1e-3
    )


def test_a_fitted_camera_gives_the_span():
    points = np.random.default_rng(0).normal(size=(200, 3)) * (1, 0.5, 0.3)
    assert np.ptp(fitted(1, 0.4, points, LENS, 96).pixels_of(points), axis=0).max() == pytest.approx(
        96, abs=0.1
    )


def test_framing_centres_the_rock_and_keeps_its_true_size(rock_views):
    for view in rock_views[:6]:
        shot = view.shot()
        outline = (framed := shot.framed()).outline()
        assert (outline.min(axis=0) + outline.max(axis=0)) / 2 == pytest.approx((63.5, 63.5), abs=1.1)
        assert np.ptp(outline, axis=0).max() + 1 == pytest.approx(SPAN * SIZE, abs=1.5)
        before, after = (one.pixels[..., 3].sum() * one.camera.pixel_size**2 for one in (shot, framed))
        assert after == pytest.approx(before, rel=0.01)


def test_true_depths_give_a_guide_that_is_the_true_view(rock_views):
    source, *others = rock_views
    target = min(others, key=lambda view: source.camera.angle_to(view.camera))
    depths = source.front_and_back()
    filled = [
        cv2.inpaint(np.nan_to_num(one), np.isnan(one).astype(np.uint8), 2, cv2.INPAINT_NS)
        for one in cv2.split(depths)
    ]
    maps = np.array([*(cv2.resize(one, (64, 64)) for one in filled), *np.zeros((2, 64, 64), np.float32)])
    guide, _ = Proxy(Lifted(source.shot(), maps, np.zeros(6), np.zeros(6))).guide(target.camera)
    true = target.shot().on_white()
    assert np.square(guide - true).mean() < 0.1 * np.square(source.shot().on_white() - true).mean()


def test_a_matte_gives_the_picture_and_about_the_outline_back(rock_views):
    shot = rock_views[0].shot()
    matted = Shot.matted(shot.on_white(), shot.colour(), shot.camera)
    assert abs(matted.on_white() - shot.on_white()).max() < 0.03
    assert ((matted.pixels[..., 3] > 127) != (shot.pixels[..., 3] > 127)).sum() < 200


def test_the_pose_is_zero123s():
    source, target = Camera.orbiting(3.0, 0.2, 5, LENS), Camera.orbiting(-3.0, 0.5, 5, LENS)
    turn = 2 * np.pi - 6
    assert pose_numbers(source, target)[:4] == pytest.approx((-0.3, np.sin(turn), np.cos(turn), 0), abs=1e-6)


def saved(views, folder):
    for name, data in posed_files([view.shot() for view in views], 1.0).items():
        (folder / name).write_bytes(data)
    return folder / "transforms.json"


def test_poses_go_out_as_blender_has_them_and_come_back(rock_views, tmp_path):
    frames, shared = read_transforms(saved(rock_views[:4], tmp_path))
    assert shared["metres_per_unit"] == 1
    for frame, view in zip(frames, rock_views, strict=False):
        matrix = np.array(frame.pose.transform_matrix)
        assert matrix[:3, 2] == pytest.approx(view.camera.position / view.camera.distance)
        assert matrix[2, 1] > 0
        cutout = cut_out(frame.image, None)
        point = np.array([0.05, 0.02, -0.03])
        assert frame.pose.shot(cutout).camera.pixels_of(point) + cutout.corner == pytest.approx(
            view.camera.pixels_of(point)
        )


def test_a_pose_file_as_other_tools_save_it_gives_the_same_cameras(rock_views, tmp_path):
    path = saved(rock_views[:2], tmp_path)
    clean, values = read_transforms(path)[0], json.loads(path.read_text())
    for frame in values["frames"]:
        frame["file_path"] = frame["file_path"].replace("/", "\\") + ".png"
        frame["transform_matrix"] = (np.array(frame["transform_matrix"])[:3] * (2, 2, 2, 1)).tolist()
    path.write_bytes(
        json.dumps({"camera_angle_x": values["camera_angle_x"], "frames": values["frames"]}).encode(
            "utf-8-sig"
        )
    )
    for first, second in zip(clean, read_transforms(path)[0], strict=True):
        a, b = (one.pose.shot(cut_out(one.image, None)).camera for one in (first, second))
        assert a.grid_from_world == pytest.approx(b.grid_from_world)


def test_a_lens_is_undistorted():
    image = cv2.circle(np.zeros((600, 800, 4), np.uint8), (700, 500), 10, (90, 90, 90, 255), -1)
    shot = BlenderPose(transform_matrix=np.eye(4).tolist(), fl_x=500, k1=-0.2).shot(cut_out(image, None))
    x, y, z = shot.camera.rays(np.argwhere(shot.pixels[..., 3] > 127).mean(axis=0)[::-1]) * (1, -1, -1)
    lens = np.array([[500, 0, 399.5], [0, 500, 299.5], [0, 0, 1]])
    pixel = cv2.projectPoints(
        np.array([(x, y, z)]), np.zeros(3), np.zeros(3), lens, np.array([-0.2, 0, 0, 0])
    )[0]
    assert pixel.ravel() == pytest.approx((700, 500), abs=0.7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1]", "0 frames"),
        ("{", "not JSON"),
        ('{"frames": [{"file_path": "a", "transform_matrix": [[1]]}]}', "camera_angle_x"),
        ('{"camera_angle_x": 40, "frames": [{"file_path": "a", "transform_matrix": [[1]]}]}', "radians"),
        (
            '{"fl_x": 9, "frames": [{"file_path": "a", '
            '"transform_matrix": [[1,0,0,0],[0,1,0,0],[0,0,1,0],[1,2,3,1]]}]}',
            "row by row",
        ),
    ],
)
def test_a_bad_pose_file_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "transforms.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_transforms(path)


def test_poses_that_fit_no_rock_are_refused(rock_views):
    shots = [view.shot().framed() for view in rock_views[::5]]
    middle, size = middle_and_size(shots)
    assert np.linalg.norm(middle) < 0.15 * size
    turned = [
        Shot(one.pixels, Camera(one.camera.world_from_camera @ pose(yaw=np.pi), one.camera.lens))
        for one in shots
    ]
    with pytest.raises(InputError, match="behind a camera"):
        middle_and_size(turned)
    with pytest.raises(InputError, match="along one line"):
        middle_and_size([shots[0], shots[0]])

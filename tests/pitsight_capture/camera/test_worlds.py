import json

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from pitsight.camera.dataset import samples
from pitsight.camera.images import load_image
from pitsight.camera.recording import CameraFiles
from pitsight.errors import InputError
from pitsight.items import Recording
from pitsight.lidar.recording import RecordingFiles
from pitsight_capture.harbour.traffic import BUILDERS

SMALL = {"width": 320, "height": 180}
BY_DAY = {**SMALL, "weather": ["clear"], "time": ["afternoon"]}


def _pictures(workspace, recording):
    files = CameraFiles(workspace.store, recording.data)
    return files, [one for site in range(len(recording.sites)) for one in files.site(site).pictures]


@pytest.mark.parametrize("kind", BUILDERS)
def test_every_kind_floats_and_varies(kind):
    meshes = [BUILDERS[kind](np.random.default_rng(seed)) for seed in range(40)]
    for mesh in meshes:
        assert np.isfinite(mesh.vertices).all()
        assert mesh.vertices[:, 2].min() < 0 < mesh.vertices[:, 2].max()
    assert len({round(np.ptp(mesh.vertices[:, 0]), 3) for mesh in meshes}) > 30


def test_labels_are_the_masks_own_boxes(harbour, pictures):
    files, filmed = _pictures(harbour, harbour.get(Recording, "port"))
    assert harbour.get(Recording, "port").classes == ["vessel", "obstacle"]
    for picture, sample in zip(filmed, pictures, strict=True):
        mask = files.mask(picture.id)
        assert [one.instance for one in picture.objects] == np.unique(mask)[1:].tolist()
        owns = [(mask == one.instance).astype(np.uint8) for one in picture.objects]
        boxes = [
            (x, y, x + w, y + h) for own in owns if own.sum() >= 4 for x, y, w, h in [cv2.boundingRect(own)]
        ]
        assert [one.box for one in sample.frame.objects] == boxes
        assert 1 <= len(boxes) <= 10
    shares = [one.visible for sample in pictures for one in sample.frame.objects]
    assert min(shares) < 0.3
    assert 0.97 < np.percentile(shares, 75) <= max(shares) <= 1


def test_four_cameras_stand_at_right_angles(harbour):
    _, filmed = _pictures(harbour, harbour.get(Recording, "port"))
    poses = np.array([one.world_from_camera for one in filmed[:4]])
    turns = np.diff(np.unwrap(np.arctan2(poses[:, 1, 0], poses[:, 0, 0])))
    assert turns == pytest.approx([np.pi / 2] * 3, abs=0.01)
    assert filmed[0].focal_px == pytest.approx(240)


def test_the_default_is_full_hd_and_one_seed_gives_one_result(workspace):
    made = [workspace.simulate("harbour", name, frames=1, seed=5) for name in "ab"]
    first, second = (
        workspace.store.get(CameraFiles(workspace.store, one.data).image_key("000000")) for one in made
    )
    assert first == second
    assert load_image(first).shape == (1080, 1920, 3)


def test_the_mines_camera_sees_what_its_lidar_hits(workspace, tmp_path):
    config = {"camera": {"width": 640, "height": 360, "count": 4}, "dust_share": 0}
    recording = workspace.simulate("mine", "pit", frames=3, seed=3, preset="camera", config=config)
    files, filmed = _pictures(workspace, recording)
    scans, agreed = RecordingFiles(workspace.store, recording.data), []
    for picture in filmed:
        frame = picture.id.partition("-")[0]
        (run,) = scans.site(int(frame)).runs
        camera_from_sensor = np.linalg.inv(picture.world_from_camera) @ scans.poses(run).world_from_sensor[0]
        x, y, z = (scans.points(frame) @ camera_from_sensor[:3, :3].T + camera_from_sensor[:3, 3]).T
        columns, rows = 320 - picture.focal_px * y / x, 180 - picture.focal_px * z / x
        kept = (
            (x > 1)
            & (columns >= 0)
            & (columns < 640)
            & (rows >= 0)
            & (rows < 360)
            & (scans.instances(frame) > 0)
        )
        at = rows[kept].astype(int), columns[kept].astype(int)
        agreed += (
            (files.mask(picture.id)[at] == scans.instances(frame)[kept])
            & (abs(files.depth_m(picture.id)[at] - x[kept]) < 1)
        ).tolist()
    assert len(agreed) > 500
    assert np.mean(agreed) > 0.8

    flat, solid = workspace.annotate("pit"), workspace.annotate("pit", name="pit-3d", task="lidar")
    assert (flat.task, solid.task) == ("camera", "lidar")
    assert flat.classes == solid.classes == ["excavator", "haul_truck", "light_vehicle", "person"]
    folder = workspace.export("pit", tmp_path / "out", format="images").folder
    first = json.loads((folder / "pictures.jsonl").read_text().splitlines()[0])["id"]
    assert np.array_equal(np.asarray(Image.open(folder / "depth" / f"{first}.tiff")), files.depth_m(first))


def test_a_recording_is_labelled_only_for_its_own_sensors(harbour):
    with pytest.raises(InputError, match="has no lidar frames"):
        harbour.annotate("port", name="port-3d", task="lidar")


def test_a_users_mesh_and_sky_are_in_the_picture(workspace, tmp_path):
    skin = trimesh.visual.TextureVisuals(np.full((8, 2), 0.5), image=Image.new("RGB", (8, 8), (250, 0, 250)))
    trimesh.Trimesh(
        *(lambda one: (one.vertices, one.faces))(trimesh.creation.box((12, 4, 4))), visual=skin
    ).export(tmp_path / "my boat.glb")
    cv2.imwrite(str(tmp_path / "sky.hdr"), np.full((32, 64, 3), (0.3, 0.9, 0.3), np.float32))
    config = {
        "kinds": {},
        "apparent_size": 0.3,
        "meshes": {"file": tmp_path / "my boat.glb", "label": "pontoon", "draught_m": 1},
        "camera": {**BY_DAY, "skies": tmp_path / "sky.hdr", "pitch_deg": 0},
    }
    files, (picture,) = _pictures(workspace, workspace.simulate("harbour", "own", frames=1, config=config))
    image, mask = load_image(workspace.store.get(files.image_key(picture.id))), files.mask(picture.id)
    red, green, _ = np.median(image[mask > 0], axis=0)
    assert red > 1.5 * green
    assert np.median(image[np.isinf(files.depth_m(picture.id))], axis=0).argmax() == 1
    dataset = workspace.annotate("own")
    assert {one.label for one in next(samples(workspace.store, dataset)).frame.objects} == {"pontoon"}


def test_a_users_texture_covers_the_ground(workspace, tmp_path):
    Image.new("RGB", (30, 20), (20, 40, 220)).save(tmp_path / "rock.png")
    config = {
        "camera": {**BY_DAY, "textures": [tmp_path / "rock.png"], "pitch_deg": 30},
        "dust_share": 0,
        "scans": False,
    }
    files, (picture,) = _pictures(workspace, workspace.simulate("mine", "blue", frames=1, config=config))
    red, _, blue = np.median(load_image(workspace.store.get(files.image_key(picture.id))), axis=(0, 1))
    assert blue > 2 * red


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"camera": {"skies": "lost.hdr"}}, "Cannot read lost.hdr"),
        ({"camera": {"widht": 100}}, "did you mean 'width'"),
        ({"camera": {"weather": ["sleet"]}}, "'clear', 'cloudy' or 'foggy'"),
        ({"kinds": {}}, "a weight above 0"),
    ],
)
def test_wrong_settings_are_named(workspace, config, reason):
    with pytest.raises(InputError, match=reason):
        workspace.simulate("harbour", "wrong", config=config)

import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
import yaml
from scipy.spatial import KDTree

from pitsight.errors import InputError
from pitsight.geometry.boxes import inside
from pitsight.geometry.transforms import heading, pose, transform
from pitsight.items import Recording
from pitsight.lidar.recording import RecordingFiles
from pitsight_capture.lidar import LidarSettings, scan
from pitsight_capture.meshes import box, merge
from pitsight_capture.own.machine_files import MachineFile, read_machine
from pitsight_capture.own.sensor_files import read_sensor
from pitsight_capture.own.terrain import place_on
from pitsight_capture.own.terrain_files import TerrainFile, read_terrain
from pitsight_capture.staging import Actor, Take
from tests.support.site_files import height, write_digger, write_terrain

SENSOR = {
    "lines": 48,
    "columns": 720,
    "vertical_fov_deg": [-25, 15],
    "range_noise_m": 0,
    "dropout": 0,
    "far_dropout": 0,
}


def _machine(path, **given):
    return read_machine(path, MachineFile(file=path.name, **given))


@pytest.mark.parametrize("name", ["pit.TIF", "pit.laz", "pit.obj", "pit.glb"])
def test_every_kind_of_terrain_gives_the_same_ground(tmp_path, name):
    path = write_terrain(tmp_path / name)
    ground = place_on(read_terrain(path, TerrainFile(file=name)), np.random.default_rng(0)).ground
    corner = np.array([ground.xs[0], ground.ys[0]])
    spots = np.array([(5, 5), (20, 50), (60, 90), (120, 10), (130, 80)], float)
    found = np.array([ground.surface(corner + spot) for spot in spots])
    assert found - found[0] == pytest.approx(height(*spots.T) - height(5, 5), abs=0.05)


def test_a_urdf_heads_along_its_boom_and_keeps_its_arm_above_ground(tmp_path):
    rig = _machine(write_digger(tmp_path), scale=2)
    assert np.ptp(rig.parts[0].vertices, axis=0) == pytest.approx((6, 4.8, 3.6), abs=0.05)
    assert np.ptp([heading(poses[0]) for poses in rig.base_from_part]) > 6
    boxes = rig.typical_boxes
    assert abs(boxes[:, 2] - boxes[:, 5] / 2).max() < 0.5
    assert (boxes[:, 3] > boxes[:, 4]).all()
    assert np.ptp(boxes[:, 5]) > 3
    fixed = _machine(
        tmp_path / "digger" / "urdf" / "digger.urdf", joint_limits={"lift": -0.5, "crowd": 0.5, "slew": 0}
    )
    assert len(fixed.base_from_part) == 1


@pytest.mark.parametrize(("ending", "y_up"), [("stl", False), ("obj", False), ("glb", True), ("dae", True)])
def test_a_mesh_stands_on_the_ground_at_its_scale(tmp_path, ending, y_up):
    solid = trimesh.creation.box((9000, 4000, 3000) if y_up else (9000, 3000, 4000)).apply_translation(
        (50, 60, 70)
    )
    solid.export(path := tmp_path / f"truck.{ending}")
    assert _machine(path, scale=0.001).typical_boxes[0] == pytest.approx([0, 0, 2, 9, 3, 4, 0], abs=1e-3)
    with pytest.raises(InputError, match=r"set 'scale', such as 0\.001"):
        _machine(path)


def test_a_mesh_that_lies_sideways_must_say_which_way_it_faces(tmp_path):
    trimesh.creation.box((3, 9, 4)).export(path := tmp_path / "truck.stl")
    with pytest.raises(InputError, match="set 'yaw_deg'"):
        _machine(path)
    assert _machine(path, yaw_deg=90).typical_boxes[0, 3:6] == pytest.approx([9, 3, 4])


BEAMS = {"beam_altitude_angles": [10.5, -2, -15], "beam_azimuth_angles": [-2, 0, 1.5]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("flat.json", json.dumps({**BEAMS, "lidar_mode": "2048x10"})),
        ("nested.json", json.dumps({"beam_intrinsics": BEAMS, "config_params": {"lidar_mode": "2048x10"}})),
        ("beams.csv", "Laser id,Elevation,Azimuth\n1,10.5,2\n2,-2,0\n3,-15,-1.5\n"),
        (
            "beams.CSV",
            "\ufeffOur sensor\r\n\r\nAZIMUTH;ELEVATION (deg)\r\n2;10,5\r\n0;-2\r\n\r\n-1,5;-15\r\n",
        ),
        ("beams.txt", "10.5 2\n-2 0\n-15 -1.5\n"),
    ],
)
def test_sensor_files_give_the_rays(tmp_path, name, text):
    (tmp_path / name).write_text(text, newline="")
    lidar = LidarSettings(**{**SENSOR, **read_sensor(tmp_path / name)})
    assert (lidar.elevations_deg, lidar.azimuth_offsets_deg) == ((10.5, -2, -15), (2, 0, -1.5))
    assert lidar.columns == (2048 if "json" in name else 720)
    points, _ = next(
        scan(
            lidar,
            box((-9, 9), (-9, 9), (-9, 9)),
            Take(np.zeros(1), np.eye(4)[None], []),
            np.random.default_rng(0),
        )
    )
    elevations = np.degrees(np.arctan2(points[:, 2], np.hypot(*points[:, :2].T)))
    assert np.allclose(elevations.reshape(-1, 3), (-15, -2, 10.5), atol=1e-3)


def test_a_real_scan_gets_the_points_and_shadow_that_a_simulation_would():
    lidar, rng = LidarSettings(**SENSOR), np.random.default_rng(0)
    scenery = merge([box((-60, 60), (-60, 60), (-3, -2)), box((9, 10), (0.5, 8), (-2, 0.5))])
    machine = Actor("machine", [box((-4, 4), (-2, 2), (0, 5))], pose((20, 0, -2), 0.5)[None, None])
    empty = Take(np.zeros(1), np.eye(4)[None], [])
    real = next(scan(lidar, scenery, empty, rng))[0]
    whole, own = next(scan(lidar, scenery, replace(empty, actors=[machine]), rng))
    mixed, mixed_own = next(
        scan(lidar, merge([]), replace(empty, actors=[machine], backdrop=rng.permutation(real)), rng)
    )
    assert np.allclose(np.sort(mixed[mixed_own == 0], axis=0), np.sort(whole[own == 0], axis=0))
    assert KDTree(whole[own == 1]).query(mixed[mixed_own == 1])[0].max() < 1e-3
    assert mixed_own.sum() > 0.9 * own.sum()
    assert mixed[mixed_own == 1, 2].max() > 2.5


def test_one_file_makes_a_dataset_whose_boxes_are_right_for_a_tilted_sensor(
    cli, workspace, frames_of, tmp_path
):
    write_terrain(tmp_path / "my pit.laz")
    write_digger(tmp_path)
    site = {
        "terrain": "my pit.laz",
        "machines": [{"label": "digger", "file": "digger/urdf/digger.urdf", "count": 3}],
        "lidar": {**SENSOR, "height_m": 6, "pitch_deg": 15},
        "trailer_tilt_rad": 0,
    }
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    assert (
        cli("simulate", "mine", "--name", "own", "--frames", 12, "--config", tmp_path / "site.yaml")[0] == 0
    )
    assert workspace.annotate("own").classes == ["digger"]
    raw, hits = RecordingFiles(workspace.store, workspace.get(Recording, "own").data), 0
    for sample in frames_of(workspace, "own"):
        points = sample.points()
        assert np.allclose(
            points, transform(pose(pitch=np.radians(15)), raw.points(sample.frame.id)), atol=1e-4
        )
        on_machines = points[sample.files.point_classes(sample.frame) > 0]
        assert np.any(
            [
                inside(on_machines, one + np.array([0, 0, 0, 0.01, 0.01, 0.01, 0]))
                for one in sample.frame.boxes()
            ],
            axis=0,
        ).all()
        hits += len(on_machines)
    assert hits > 2000
    assert str(tmp_path) not in workspace.get(Recording, "own").model_dump_json()


def test_machines_stand_on_the_open_ground_of_real_scans(workspace, frames_of, tmp_path):
    shed = box((8, 30), (-12, 12), (-2, 1))
    take, lidar = Take(np.zeros(1), np.eye(4)[None], []), LidarSettings(**SENSOR)
    (tmp_path / "scans").mkdir()
    np.save(
        tmp_path / "scans" / "1.npy",
        next(scan(lidar, merge([box((-80, 80), (-80, 80), (-3, -2)), shed]), take, np.random.default_rng(0)))[
            0
        ],
    )
    site = {
        "backgrounds": tmp_path / "scans",
        "machines": {"label": "digger", "file": write_digger(tmp_path)},
    }
    with pytest.raises(InputError, match="need the sensor that took them"):
        workspace.simulate("mine", "mixed", frames=12, config=site)
    workspace.simulate("mine", "mixed", frames=12, config={**site, "lidar": SENSOR})
    workspace.annotate("mixed")
    boxes = np.concatenate([sample.frame.boxes() for sample in frames_of(workspace, "mixed")])
    assert len(boxes) > 20
    assert abs(boxes[:, 2] - boxes[:, 5] / 2 + 2).max() < 0.3
    assert not inside(boxes[:, :3].copy(), np.array([19, 0, 0, 22, 24, 99, 0.0])).any()


@pytest.mark.parametrize(
    ("site", "sentence"),
    [
        ({"terrain": "absent.las"}, "absent.las does not exist"),
        ({"terrain": {"file": "pit.obj", "scale": 0.001}}, "check its 'scale' and 'up'"),
        ({"terrain": {"file": "pit.obj", "up": "y"}}, "too little level ground|'scale' and 'up'"),
        ({"terrain": "broken.tif"}, "truncated, damaged or not a .tif"),
        ({"machines": [{"file": "digger/urdf/digger.urdf"}]}, "'machines.label' is missing"),
        (
            {"machines": [{"label": "a", "file": "digger/urdf/digger.urdf", "cout": 2}]},
            "did you mean 'count'",
        ),
        (
            {"machines": [{"label": "a", "file": "digger/urdf/digger.urdf", "joint_limits": {"x": 0}}]},
            "slew, lift",
        ),
    ],
)
def test_mistakes(workspace, tmp_path, monkeypatch, site, sentence):
    monkeypatch.chdir(tmp_path)
    write_terrain(tmp_path / "pit.obj")
    write_digger(tmp_path)
    (tmp_path / "broken.tif").write_text("nonsense")
    with pytest.raises(InputError, match=sentence):
        workspace.simulate("mine", "own", frames=1, config=site)


def test_a_real_urdf_and_real_sensor_metadata(outside_samples):
    rig = _machine(outside_samples / "machines" / "zx120_description" / "urdf" / "zx120.urdf")
    assert 6 < np.median(rig.typical_boxes[:, 3]) < 10
    assert 3 < np.median(rig.typical_boxes[:, 4]) < 4.5
    for path in (outside_samples / "sensors").iterdir():
        assert (read_sensor(path)["lines"], read_sensor(path)["columns"]) == (128, 1024)

import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from pitsight.errors import InputError
from pitsight.items import Dataset
from pitsight.shape.rocks import samples
from pitsight.shape.solids import measure_mesh
from pitsight_annotation.shape.labeller import RockSplits
from pitsight_annotation.splits import split_of_site
from pitsight_capture.ore.recorder import outline
from pitsight_capture.ore.shapes import random_shape
from pitsight_capture.ore.tracks import directions


def test_the_default_is_the_papers_dataset():
    planned = outline({}, None)
    splits = [split_of_site(index, RockSplits()) for index in range(len(planned.sites))]
    assert (planned.frames, *map(splits.count, ("train", "val", "test"))) == (10_000, 160, 24, 16)


def test_every_rock_spans_its_share_of_a_white_frame(rocks):
    for shot in (view.shot() for rock in rocks for view in rock.views()):
        assert 0.7 <= (np.ptp(shot.outline(), axis=0).max() + 1) / 128 <= 0.8
        picture = shot.on_white()
        assert picture[[0, -1]].min() == picture[:, [0, -1]].min() == 1


def test_depths_enclose_the_true_volume(rocks):
    for rock in rocks:
        view = rock.views()[7]
        ranges = view.front_and_back() * view.camera.pixel_size + view.camera.distance
        enclosed = np.nansum(np.diff(ranges.astype(float) ** 3)) / 3 / view.camera.focal_px**2
        assert enclosed == pytest.approx(rock.frame.measures.volume, rel=0.06)


def test_kinds_have_their_shapes():
    def typical(kind):
        meshes = (random_shape(kind, np.random.default_rng(seed)) for seed in range(8))
        measures = [measure_mesh(mesh.vertices, mesh.triangles) for mesh in meshes]
        return np.mean(
            [(one.breadth / one.length, one.thickness / one.breadth, one.roughness) for one in measures],
            axis=0,
        )

    angular, slabby, elongated, concave = map(typical, ("angular", "slabby", "elongated", "concave"))
    assert elongated[0] < 0.66 < angular[0]
    assert slabby[1] < 0.66 < angular[1]
    assert concave[2] > 1.2 * angular[2]


@pytest.mark.parametrize("track", ["hemisphere", "spiral"])
def test_cameras_stray_no_further_than_their_noise(track):
    exact, strayed = (directions(track, 50, noise, np.random.default_rng(1)) for noise in (0, 0.05))
    assert 0.03 < abs(strayed - exact).max() <= 0.05
    rises = np.sin(exact[:-1, 1]) if track == "hemisphere" else exact[:, 1]
    assert np.diff(rises) == pytest.approx(np.diff(rises)[0])
    assert np.histogram(exact[:, 0] % (2 * np.pi), 4)[0].min() >= 10


def test_a_rock_is_the_same_however_many_are_made(workspace, rocks):
    workspace.simulate("ore", "few", frames=72, seed=904, config={"views": 24})
    again = samples(workspace.store, workspace.annotate("few"))[1]
    assert [view.picture for view in again.views()] == [view.picture for view in rocks[1].views()]


def test_a_users_mesh_keeps_its_size_and_colour(workspace, tmp_path):
    box = trimesh.creation.box((2000, 1000, 500))
    box.faces[::3] = box.faces[::3, ::-1]
    box.visual.face_colors = (200, 20, 20, 255)
    box.export(path := tmp_path / "block.ply")
    workspace.simulate("ore", "own", config={"views": 2, "meshes": [{"file": path, "scale": 0.001}]})
    (rock,) = samples(workspace.store, workspace.annotate("own"))
    assert rock.frame.measures.values()[:4] == pytest.approx((1, 2, 1, 0.5), rel=0.01)
    red, green, _ = rock.views()[0].shot().colour()
    assert red > 3 * green
    trimesh.Trimesh(box.vertices, box.faces[2:]).export(path)
    with pytest.raises(InputError, match="open or flat"):
        workspace.simulate("ore", "holed", config={"meshes": [path]})


def test_a_users_texture_covers_the_rock(workspace, tmp_path):
    Image.new("RGB", (64, 64), (20, 20, 200)).save(path := tmp_path / "blue.png")
    workspace.simulate("ore", "blue", frames=1, config={"camera": {"textures": path}})
    red, _, blue = samples(workspace.store, workspace.annotate("blue"))[0].views()[0].shot().colour()
    assert blue > 3 * red


def test_an_export_comes_back_as_it_was(quarry, rocks, workspace, tmp_path):
    assert quarry.export("rocks", tmp_path / "out").frames == 24 * len(rocks)
    imported = workspace.import_data(tmp_path / "out", "again")
    assert imported.splits == quarry.get(Dataset, "rocks").splits
    twin = next(
        rock for rock in samples(workspace.store, imported) if rock.frame.group == rocks[2].frame.group
    )
    assert twin.frame.measures == rocks[2].frame.measures
    first, second = (rock.views()[5].shot() for rock in (rocks[2], twin))
    assert first.camera.grid_from_world == pytest.approx(second.camera.grid_from_world)
    assert abs(first.on_white() - second.on_white()).mean() < 2e-3


def test_anothers_pictures_are_framed_about_their_rock(quarry, workspace, tmp_path, cli):
    quarry.export("rocks", tmp_path / "out")
    path = next((tmp_path / "out").rglob("transforms.json"))
    values = json.loads(path.read_text())
    for frame in values["frames"]:
        frame["transform_matrix"][0][3] += 500
    path.write_text(json.dumps({"camera_angle_x": values["camera_angle_x"], "frames": values["frames"]}))
    (rock,) = samples(workspace.store, workspace.import_data(path, "theirs"))
    assert rock.frame.measures is None
    assert np.array([view.camera.pixels_of(np.zeros(3)) for view in rock.views()]) == pytest.approx(
        np.full((24, 2), 63.5), abs=16
    )
    assert "views" in cli("datasets", "show", "theirs")[1]

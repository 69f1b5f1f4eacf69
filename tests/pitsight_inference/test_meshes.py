import json
from pathlib import Path

import numpy as np
import pytest
import trimesh

from pitsight.camera.images import to_png
from pitsight.errors import ConflictError, InputError
from pitsight.geometry.transforms import pose
from pitsight.shape.blender import posed_files
from pitsight.shape.cameras import Camera
from pitsight.shape.shots import Shot

pytestmark = pytest.mark.system

HOSTILE = "<img src=x onerror=window.hacked=1>.png"


def saved(shots, folder, metres=None):
    folder.mkdir()
    for name, data in posed_files(shots, metres).items():
        (folder / name).write_bytes(data)
    return folder / "transforms.json"


def test_one_picture_gives_a_watertight_coloured_mesh_of_the_reported_volume(
    workspace, cli, rock_views, tmp_path, page
):
    shot, out = rock_views[10].shot(), tmp_path / "out"
    (path := tmp_path / HOSTILE).write_bytes(to_png(shot.pixels))
    arguments = "shape", path, "--metres-per-pixel", 0.02, "--limit", 0.5, "--json"
    answer, quick = (json.loads(cli(*arguments, *more)[1]) for more in (("--out", out), ()))
    assert answer["volume_m3"] == quick["volume_m3"]
    assert {Path(file).name for file in answer["files"]} == {
        "rock.glb",
        "rock.ply",
        "rock.html",
        "views.png",
        "measures.json",
    }
    ply, glb = (trimesh.load_mesh(out / name) for name in ("rock.ply", "rock.glb"))
    assert ply.is_watertight
    assert glb.is_watertight
    assert (ply.volume, glb.volume) == pytest.approx([answer["volume_m3"]] * 2, rel=1e-3)
    assert ply.extents[1] == pytest.approx(0.02 * (answer["box"][2] - answer["box"][0]), rel=0.08)
    assert ply.extents[2] == pytest.approx(glb.extents[1])
    assert ply.visual.vertex_colors[:, :3].mean(axis=0) / 255 == pytest.approx(
        shot.levelled().colour(), abs=0.1
    )
    with pytest.raises(ConflictError, match="not an empty folder"):
        workspace.reconstruct(path, out)

    page.goto((out / "rock.html").as_uri())
    page.locator("#rock canvas").wait_for()
    assert (page.inner_text("h1"), page.evaluate("window.hacked")) == (HOSTILE, None)
    assert "OVERSIZE" in page.inner_text(".limit")
    before = page.locator("#rock").screenshot()
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(450, 330, steps=4)
    page.mouse.up()
    assert page.locator("#rock").screenshot() != before


def test_posed_pictures_give_the_true_rock_where_it_stands(workspace, rocks, tmp_path):
    true, elsewhere = rocks[1].frame.measures, pose((5e5, 7e6, 300), yaw=1)
    shots = [
        Shot(view.shot().pixels, Camera(elsewhere @ view.camera.world_from_camera, view.camera.lens))
        for view in rocks[1].views()[::2]
    ]
    answer = workspace.reconstruct(out=tmp_path / "out", poses=saved(shots, tmp_path / "in", 1.0))
    assert (answer.pictures, answer.volume_m3) == (12, pytest.approx(true.volume, rel=0.08))
    assert answer.volume_interval_m3[0] < true.volume < answer.volume_interval_m3[1]
    assert answer.extent_m == pytest.approx((true.length, true.breadth, true.thickness), rel=0.08)
    mesh = trimesh.load_mesh(tmp_path / "out" / "rock.ply")
    assert mesh.is_watertight
    assert mesh.volume == pytest.approx(answer.volume_m3, rel=1e-3)
    assert mesh.bounds.mean(axis=0) + answer.mesh_origin == pytest.approx(
        elsewhere[:3, 3], abs=0.1 * true.length
    )


def test_poses_have_no_metres_unless_they_are_given(workspace, rocks, tmp_path):
    shots = [view.shot() for view in rocks[2].views()[::3]]
    path = saved(shots, tmp_path / "in")
    assert workspace.reconstruct(poses=path).volume_m3 is None
    some = [tmp_path / "in" / f"r_{number}.png" for number in range(7)]
    answer = workspace.reconstruct(some, poses=path, metres_per_pixel=2 * shots[0].camera.pixel_size)
    assert (answer.pictures, answer.volume_m3) == (
        7,
        pytest.approx(8 * rocks[2].frame.measures.volume, rel=0.15),
    )


def test_wrong_poses_give_an_error_and_no_volume(workspace, rocks, tmp_path):
    shots = [view.shot() for view in rocks[1].views()[::3]]
    shrunk = np.zeros_like(shots[0].pixels)
    shrunk[43:86, 43:86] = shots[0].pixels[::3, ::3]
    with pytest.raises(InputError, match="fit no one rock"):
        workspace.reconstruct(poses=saved([Shot(shrunk, shots[0].camera), *shots[1:]], tmp_path / "in"))


def test_a_hidden_part_widens_the_interval_and_is_said(workspace, rocks, tmp_path):
    shots, true = [view.shot() for view in rocks[1].views()[::3]], rocks[1].frame.measures
    hidden = shots[0].pixels.copy()
    hidden[:, : int(np.quantile(np.nonzero(hidden[..., 3])[1], 0.15))] = 0
    poses = saved([Shot(hidden, shots[0].camera), *shots[1:]], tmp_path / "in", 1.0)
    answer = workspace.reconstruct(poses=poses, limits={"length": 99})
    assert (answer.oversize, "disagree" in answer.notes[0]) == ("maybe", True)
    assert answer.volume_interval_m3[1] > true.volume

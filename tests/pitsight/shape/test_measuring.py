import io
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import pitsight
from pitsight.camera.images import to_jpeg, to_png
from pitsight.errors import BlindError, InputError
from pitsight.shape import wire
from pitsight.shape.questions import Question


@pytest.fixture(scope="module")
def model():
    return pitsight.load_model("ore-shape")


@pytest.fixture
def shot(rock_views):
    return rock_views[10].shot()


def on_gravel(shot, size=(400, 300), corner=(150, 80)):
    """The picture, and the rock's mask."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(170, 40, size[::-1]), (0, 0), 1)
    image, mask = np.dstack([noise, noise * 0.95, noise * 0.85]), np.zeros(size[::-1], np.uint8)
    window = np.s_[corner[1] : corner[1] + 128, corner[0] : corner[0] + 128]
    mask[window] = shot.pixels[..., 3]
    image[window] += (shot.pixels[..., :3] * 0.8 - image[window]) * (shot.pixels[..., 3:] / 255)
    return image.clip(0, 255).astype(np.uint8), mask


def test_measures_are_near_the_truth_and_inside_their_intervals(model, rocks):
    held, errors = [], []
    for rock in rocks:
        for view in rock.views()[::6]:
            answer, true = (
                model.measure(view.shot().pixels, metres_per_pixel=view.camera.pixel_size),
                rock.frame.measures,
            )
            low, high = answer.volume_interval_m3
            assert low < answer.volume_m3 < high
            assert list(answer.extent_m) == sorted(answer.extent_m, reverse=True)
            held.append(low <= true.volume <= high)
            errors.append(
                [answer.volume_m3 / true.volume, answer.extent_m[0] / true.length, answer.area_m2 / true.area]
            )
    assert np.mean(held) > 0.7
    assert np.median(errors, axis=0) == pytest.approx([1, 1, 1], abs=0.2)


def test_without_a_scale_there_is_no_metric_figure(model, shot):
    answer = model.measure(shot.pixels, density_kg_m3=2700)
    assert [
        value for key, value in answer.model_dump().items() if key.endswith(("_m", "_m2", "_m3", "_kg"))
    ] == [None] * 10
    assert answer.unscaled.measures.volume * 0.01**3 == pytest.approx(
        model.measure(shot.pixels, metres_per_pixel=0.01).volume_m3, rel=1e-3
    )
    with pytest.raises(InputError, match="without a scale"):
        model.measure(shot.pixels, limits={"length": 1})


def test_a_range_is_to_the_surface_and_agrees_with_the_pixel_size(model, rocks):
    ratios = []
    for view in (rock.views()[12] for rock in rocks):
        shot, camera = view.shot(), view.camera
        column, row = np.rint((shot.outline().min(axis=0) + shot.outline().max(axis=0)) / 2).astype(int)
        range_m = camera.distance + view.front_and_back()[row, column, 0] * camera.pixel_size
        ranged = model.measure(shot.pixels, range_m=float(range_m), focal_px=camera.focal_px)
        ratios.append(
            ranged.volume_m3 / model.measure(shot.pixels, metres_per_pixel=camera.pixel_size).volume_m3
        )
    assert np.mean(ratios) == pytest.approx(1, abs=0.07)


def test_a_rock_fits_only_if_its_whole_interval_does(model, shot):
    plain = model.measure(shot.pixels, metres_per_pixel=0.01, density_kg_m3=2500)
    low, high = plain.length_interval_m
    assert plain.mass_kg == pytest.approx(2500 * plain.volume_m3, rel=1e-3)
    assert plain.oversize is None
    for limit, verdict in ((0.99 * low, "yes"), (0.99 * high, "maybe"), (1.01 * high, "no")):
        assert (
            model.measure(shot.pixels, metres_per_pixel=0.01, limits={"length": limit, "volume": 99}).oversize
            == verdict
        )
    assert (
        model.measure(shot.pixels, metres_per_pixel=0.01, scale_error=0.2).length_interval_m[1] > 1.05 * high
    )


def test_every_way_of_cutting_out_gives_about_the_same_rock(model, shot):
    image, mask = on_gravel(shot)
    exact, white = model.measure(shot.pixels), np.rint(255 * shot.on_white()).astype(np.uint8)
    large = cv2.resize(image, None, fx=8, fy=8)
    for way, scale, answer in [
        ("backdrop", 1, model.measure(white)),
        ("mask", 1, model.measure(to_png(shot.pixels))),
        ("mask", 1, model.measure(image, mask=mask > 127)),
        ("mask", 1, model.measure(image, mask=to_jpeg(np.dstack([255 - mask] * 3)))),
        ("mask", 8, model.measure(large, mask=(mask > 127).astype(np.uint8))),
        ("mask", 1, model.measure(image // 4, mask=mask)),
        ("box", 1, model.measure(image, box=np.add(exact.box, (150, 80) * 2))),
        ("automatic", 1, model.measure(image)),
        ("automatic", 8, model.measure(to_jpeg(large))),
    ]:
        assert answer.outline == way
        assert answer.box[2] - answer.box[0] == pytest.approx(scale * (exact.box[2] - exact.box[0]), rel=0.08)
        low, high = (ends.volume / scale**3 for ends in (answer.unscaled.lowest, answer.unscaled.highest))
        assert low < exact.unscaled.measures.volume < high


def test_a_rock_that_may_be_cut_never_fits_for_sure(model, shot):
    asked, cover = {"metres_per_pixel": 0.01, "limits": {"length": 9}}, shot.pixels[..., 3]
    whole = model.measure(shot.pixels, **asked)
    left, top, right, bottom = map(int, whole.box)
    short, split = cover[:, : right - 3].copy(), cover.copy()
    short[:, -1] = split[:, left + 20 : left + 23] = 0
    assert whole.oversize == "no"
    for answer in (
        model.measure(shot.pixels[:, : right - 3], mask=short, **asked),
        model.measure(shot.pixels, mask=split, **asked),
    ):
        assert (answer.oversize, "may be larger" in answer.notes[0]) == ("maybe", True)
    with pytest.raises(BlindError, match="runs out of the box"):
        model.measure(shot.pixels, box=(left, top, (left + right) / 2, bottom))


def test_a_border_is_no_backdrop_and_a_cut_out_is_a_mask(model, shot):
    image, mask = on_gravel(shot)
    cornered = np.dstack([image, np.full_like(mask, 255)])
    cornered[:3, :3] = 0
    for photo in (np.pad(image, ((4, 4), (4, 4), (0, 0)), constant_values=255), cornered):
        assert model.measure(photo).outline == "automatic"
    white = np.rint(255 * shot.on_white()).astype(np.uint8)
    assert model.measure(white, mask=white).box == pytest.approx(model.measure(shot.pixels).box, abs=1)


def test_transparency_turns_with_the_picture(model, shot):
    buffer, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(shot.pixels)).save(buffer, "PNG", exif=exif)
    assert model.measure(buffer.getvalue()) == model.measure(shot.pixels)


def test_no_single_rock_is_said_so(model, shot, rock_views):
    white = np.rint(255 * shot.on_white()).astype(np.uint8)
    heap = np.vstack(
        [
            np.hstack([on_gravel(view.shot(), (128, 128), (0, 0))[0] for view in row])
            for row in (rock_views[:3], rock_views[8:11], rock_views[16:19])
        ]
    )
    for image in (np.full((90, 90, 3), 128, np.uint8), np.hstack([white, white]), heap):
        with pytest.raises(BlindError, match=r"No (single )?rock"):
            model.measure(image)
    with pytest.raises(BlindError, match="runs out of the picture"):
        model.measure(shot.pixels[:, :64])


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"range_m": 5}, "focal length"),
        ({"range_m": 5, "focal_px": 50}, "not in millimetres"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"mask": np.full((128, 128), 255, np.uint8)}, "all one colour"),
        ({"metres_per_pixel": -1}, "metres_per_pixel"),
        ({"metres_per_pixel": float("nan")}, "metres_per_pixel"),
        ({"metres_per_pixel": 1, "range_m": 5, "focal_px": 900}, "scale once"),
        ({"metres_per_unit": 1}, "with poses"),
        ({"density_kg_m3": 2.7}, "density"),
        ({"metres_per_pixel": 1, "limits": {"mass": 5}}, "needs a density"),
        ({"box": (90, 90, 10, 10)}, "left, top, right and bottom"),
        ({"mask": np.ones((50, 90), np.uint8)}, "does not fit"),
    ],
)
def test_a_bad_question_names_its_cause(model, shot, asked, cause):
    with pytest.raises(InputError, match=cause):
        model.measure(shot.pixels, **asked)


def test_views_beat_copying_and_do_not_depend_on_each_other(model, rocks):
    gains = []
    for source, *targets in ([view.shot() for view in rock.views()[10:14]] for rock in rocks):
        made = model.generate(source, [target.camera for target in targets])
        gains += [
            np.square(source.on_white() - true.on_white()).mean() / np.square(one - true.on_white()).mean()
            for one, true in zip(made, targets, strict=True)
        ]
    assert np.median(gains) > 1.5
    assert model.generate(source, [targets[-1].camera])[0] == pytest.approx(made[-1], abs=2e-3)


def test_an_answer_crosses_the_wire_whole(model, shot):
    for asked in (
        {},
        {"metres_per_pixel": 0.01, "density_kg_m3": 2700, "limits": {"mass": 500, "length": 9}},
    ):
        message = wire.measured(
            model, wire.picture_message(shot.pixels, None, None, Question(**asked), [(40, 10)])
        )
        assert wire.answer_of(message) == model.measure(shot.pixels, **asked)
    assert np.array_equal(wire.views_of(message)[0].pixels, model.views(shot.pixels, [(40, 10)])[0].pixels)


def test_the_command_measures_each_picture_and_goes_on_after_a_bad_one(cli, shot, tmp_path):
    (good := tmp_path / "a.png").write_bytes(to_png(shot.pixels))
    (bad := tmp_path / "b.jpg").write_bytes(b"no picture")
    status, out, err = cli(
        "shape", bad, good, good, "--metres-per-pixel", 0.01, "--limit", "Breadth = 0.1", "--json"
    )
    first, second = map(json.loads, out.splitlines())
    assert (status, first == second, first["source"], len(first["extent_m"]), first["oversize"]) == (
        1,
        True,
        str(good),
        3,
        "yes",
    )
    assert "b.jpg is truncated" in err
    assert (
        "OVERSIZE: the limit on its length is 0.2 m."
        in cli("shape", good, "--metres-per-pixel", 0.01, "--limit", 0.2)[1]
    )
    assert "volume (pixel³)" in cli("shape", good)[1]
    assert "cannot measure a rock" in cli("shape", good, "--model", "mine-camera")[2]


def test_measuring_needs_no_more_than_a_vehicle_has(shot, tmp_path):
    (path := tmp_path / "a.png").write_bytes(to_png(shot.pixels))
    code = "import sys, pitsight; pitsight.load_model('ore-shape').measure(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"torch", "scipy", "trimesh", "numba"} & set(modules)


def test_real_photos_are_cut_out_where_their_polygons_are(model, outside_samples):
    folder = outside_samples / "rock-photos"
    labels = json.loads((folder / "_annotations.coco.json").read_bytes())
    near = []
    for image in labels["images"][::4]:
        boxes = [one["bbox"] for one in labels["annotations"] if one["image_id"] == image["id"]]
        try:
            left, top, right, bottom = model.measure(folder / image["file_name"]).box
        except BlindError:
            near.append(len(boxes) > 1)
        else:
            near.append(len(boxes) == 1 and np.allclose((right - left, bottom - top), boxes[0][2:], rtol=0.2))
    assert np.mean(near) > 0.8

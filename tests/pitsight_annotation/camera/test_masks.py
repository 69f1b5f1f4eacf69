import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pitsight.camera.dataset import samples
from pitsight.errors import InputError
from pitsight_annotation.camera.colours import Palette, read_palette
from pitsight_annotation.camera.mask_boxes import mask_boxes
from pitsight_annotation.camera.mask_runs import pieces_of, runs_of

BOAT, BUOY, SKY, SEA, POLE = (58, 0, 96), (200, 10, 10), (170, 36, 32), (50, 240, 15), (90, 90, 90)
PALETTE = Palette([BOAT, BUOY], ["vessel", "obstacle"])


def _mask(*patches):
    mask = np.full((200, 400, 3), SEA, np.uint8)
    mask[:90] = SKY
    for colour, (left, top, right, bottom) in patches:
        mask[top:bottom, left:right] = colour
    return mask


def _vessels(*patches):
    return sorted(box for label, box in mask_boxes(_mask(*patches), PALETTE) if label == "vessel")


@given(st.integers(0, 2**32), st.integers(1, 150))
def test_pieces_are_opencvs_components(seed, width):
    rng = np.random.default_rng(seed)
    is_boat = np.repeat(rng.random((20, width)) < rng.random(), rng.integers(1, 40), axis=1)[:, :width]
    runs = runs_of(np.where(is_boat[..., None], BOAT, SEA).astype(np.uint8))
    _, pieces = pieces_of(runs, PALETTE.entries(runs.colour))
    figures = cv2.connectedComponentsWithStats(is_boat.astype(np.uint8))[2][1:].tolist()
    assert sorted(pieces[:, :5].tolist()) == sorted(
        [x, y, x + w, y + h, area] for x, y, w, h, area in figures
    )


@pytest.mark.parametrize(
    "occluder",
    [
        (BUOY, (130, 60, 160, 140)),
        (POLE, (150, 0, 156, 200)),
        (POLE, (120, 0, 200, 200)),
        (POLE, (0, 95, 400, 101)),
        (BUOY, (90, 100, 240, 106)),
    ],
)
def test_an_object_cut_in_two_is_one_box(occluder):
    assert _vessels((BOAT, (100, 80, 220, 120)), occluder) == [(100, 80, 220, 120)]


@pytest.mark.parametrize(
    "others",
    [
        [(BOAT, (163, 80, 220, 120))],
        [(BOAT, (100, 124, 160, 150))],
        [(BOAT, (200, 80, 260, 120)), (BUOY, (170, 70, 190, 130))],
        [(BOAT, (165, 100, 175, 106))],
        [(BOAT, (200, 80, 260, 120)), (POLE, (160, 60, 200, 112))],
        [
            (BOAT, (200, 80, 260, 120)),
            (BUOY, (60, 40, 100, 116)),
            (BUOY, (160, 40, 200, 116)),
            (BUOY, (60, 40, 300, 80)),
        ],
        [(BOAT, (180, 116, 240, 160)), (BUOY, (160, 70, 180, 170))],
    ],
)
def test_separate_objects_of_one_colour_stay_apart(others):
    assert _vessels((BOAT, (100, 80, 160, 120)), *others) == sorted([(100, 80, 160, 120), others[0][1]])


def test_a_boat_seen_through_a_nearer_ones_rails_is_one_box():
    rails = [(BUOY, (x, 90, x + 4, 140)) for x in (96, 120, 150)] + [
        (BUOY, (96, 90, 154, 94)),
        (BUOY, (90, 120, 160, 150)),
    ]
    assert _vessels((BOAT, (100, 80, 220, 120)), *rails) == [(100, 80, 220, 120)]


def test_class_numbers_match_exactly():
    mask = np.zeros((50, 50, 3), np.uint8)
    mask[10:20, 10:20], mask[30:40, 30:40] = 1, 2
    assert mask_boxes(mask, Palette([(1, 1, 1)], ["vessel"])) == [("vessel", (10, 10, 20, 20))]


def test_a_sail_and_a_hull_that_meet_beyond_the_frame_are_one_box():
    assert _vessels((BOAT, (0, 0, 40, 100)), (BOAT, (0, 115, 36, 150))) == [(0, 0, 40, 150)]


def test_an_aerial_that_breaks_up_belongs_to_its_boat():
    assert _vessels((BOAT, (100, 80, 160, 120)), (BOAT, (130, 60, 131, 78))) == [(100, 60, 160, 120)]


def test_colours_off_by_one_match_even_within_an_object():
    assert _vessels(((57, 1, 95), (100, 80, 130, 120)), ((59, 0, 97), (130, 80, 160, 120))) == [
        (100, 80, 160, 120)
    ]
    assert _vessels(((58, 0, 104), (100, 80, 160, 120))) == []


@pytest.mark.parametrize(
    "text",
    [
        'vessel: "#3A0060"\nobstacle: [200, 10, 10]',
        'vessel: [[58, 0, 96]]\r\n\r\nobstacle: ["#c80a0a"]\r\n',
        '"#3a0060": vessel\n200, 10, 10: obstacle',
    ],
)
def test_a_map_reads_either_way_round(tmp_path, text):
    (tmp_path / "map.yaml").write_text(text)
    assert read_palette(tmp_path / "map.yaml") == PALETTE


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("vessel: #3a0060", "quotes"),
        ("a: [1, 2, 3]\nb: [1, 2, 3]", "to both a and b"),
        ("a: [1, 2, 300]", "no colour"),
    ],
)
def test_a_wrong_map_is_named(tmp_path, text, reason):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(InputError, match=reason):
        read_palette(tmp_path / "map.yaml")


def test_rgb_rgba_and_palette_masks_agree_under_a_rule_file(workspace, tmp_path):
    (folder := tmp_path / "sim" / "masks").mkdir(parents=True)
    mask = Image.fromarray(_mask((BOAT, (100, 80, 160, 120)), (BUOY, (300, 100, 310, 120))))
    for number, one in enumerate([mask, mask.convert("RGBA"), mask.quantize(4)]):
        one.save(folder / f"{number}.png")
        mask.rotate(number).save(folder.parent / f"{number}.JPG", "JPEG")
    Image.fromarray(np.array([[SEA, BOAT, BUOY]], np.uint8)).save(tmp_path / "color_pallete.tga")
    rules = [
        f'<Rule category="{name}" colorID="{index}"/>'
        for index, name in enumerate(("default", "Boat", "Obstacle"))
    ]
    (tmp_path / "rules.xml").write_text(f"<RuleSet>{''.join(rules)}</RuleSet>")
    dataset = workspace.import_data(folder.parent, "sim", colours=tmp_path / "rules.xml")
    found = [
        [(one.label, one.box) for one in sample.frame.objects] for sample in samples(workspace.store, dataset)
    ]
    assert found == [[("vessel", (100, 80, 160, 120)), ("obstacle", (300, 100, 310, 120))]] * 3


def test_simuships_boxes_to_the_pixel(workspace, outside_samples):
    folder = outside_samples / "simuships"
    dataset = workspace.import_data(folder, "ships", colours=folder / "GroundTruthColorMapping.xml")
    found = {
        sample.frame.id: {
            (x, y, right - x, bottom - y) for one in sample.frame.objects for x, y, right, bottom in [one.box]
        }
        for sample in samples(workspace.store, dataset)
    }
    assert found == {
        "1": {(157, 414, 387, 216), (471, 425, 216, 156)},
        "2": {(454, 427, 308, 175), (0, 0, 171, 599), (784, 431, 194, 142)},
        "5": {(512, 153, 1116, 614), (359, 457, 169, 140)},
    }

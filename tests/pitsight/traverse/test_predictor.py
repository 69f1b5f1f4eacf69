import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

import pitsight
from pitsight.camera.images import load_image, resized, to_jpeg
from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.errors import PitsightError
from pitsight.traverse import wire
from pitsight.traverse.answers import most_cautious
from pitsight.traverse.looks import Limits, looks
from pitsight.traverse.predictor import TraversePredictor
from pitsight.v1.image_pb2 import EncodedImage


@pytest.fixture(scope="module")
def model():
    return pitsight.load_model("warehouse-traverse")


@pytest.fixture(scope="module")
def clear(model, ways):
    return [
        load_image(data)
        for data, is_blocked in ways["warehouse"]
        if not is_blocked and model.traverse(data).go
    ]


@pytest.mark.parametrize("world", ["vineyard", "warehouse"])
def test_the_starters_judge_unseen_layouts_and_each_answers_for_its_own_world(workspace, ways, world):
    judge = workspace.traverser(DEFAULT_TRAVERSE_MODELS)
    answers, is_blocked = zip(*((judge(data), is_blocked) for data, is_blocked in ways[world]), strict=True)
    says_go, is_blocked = np.array([bool(answer) for answer in answers]), np.array(is_blocked)
    assert says_go[is_blocked].mean() < 0.06
    assert says_go[~is_blocked].mean() > 0.75
    assert np.mean([answer.model.startswith(world) for answer in answers]) > 0.9


@pytest.mark.parametrize(
    ("spoil", "reasons"),
    [
        (lambda image: image // 6, {"too_dark"}),
        (lambda image: 255 - (255 - image) // 8, {"too_bright"}),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 5), {"blurred"}),
        (lambda image: 0 * image + 128, {"blurred"}),
        (
            lambda image: np.random.default_rng(0).integers(0, 256, image.shape, np.uint8),
            {"unfamiliar", "blocked"},
        ),
    ],
)
def test_a_picture_far_from_the_training_is_no_go_at_any_threshold(model, clear, spoil, reasons):
    for image in clear[::4]:
        answer = model.traverse(to_jpeg(spoil(image)), min_score=0)
        assert (answer.go, answer.score) == (False, 0)
        assert answer.reason in reasons


def test_motion_in_any_direction_takes_much_of_the_detail(clear):
    for streak in (np.ones((1, 15)), np.ones((15, 1)), np.eye(11), np.eye(11)[::-1]):
        kept = [
            looks(cv2.filter2D(image, -1, streak / streak.sum()))[2] / looks(image)[2] for image in clear[::8]
        ]
        assert np.median(kept) < 0.55


def test_any_size_and_form_of_a_picture_gets_the_same_answer(model, clear):
    image = clear[0]
    large = np.repeat(np.repeat(image, 5, axis=0), 10, axis=1)
    assert model.traverse(large) == model.traverse(image)
    assert model.traverse(to_jpeg(large)).go
    assert not model.traverse(resized(image, 2, 1)).go


def test_the_heat_is_on_what_was_put_in_the_way(model, clear):
    hits = []
    for image in clear[:20]:
        image = cv2.rectangle(image.copy(), (36, 50), (76, 110), (20, 160, 40), -1)
        answer = model.traverse(image)
        row, column = np.unravel_index(np.argmax(answer.blocking), (8, 8))
        hits.append(not answer.go and 2 <= row <= 7 and 1 <= column <= 5)
    assert np.mean(hits) > 0.7
    assert not np.array_equal(pitsight.heat_map(image, answer), image)


def test_a_network_that_gives_no_number_gives_no_answer(model, clear):
    broken = TraversePredictor(model.model, {"traverse": lambda batch: np.full((1, 129), np.nan)})
    with pytest.raises(PitsightError, match="no answer"):
        broken.traverse(clear[0])


def test_any_no_go_wins_but_that_of_a_starter_that_is_a_stranger(model, clear):
    go = model.traverse(clear[0]).model_copy(update={"unfamiliarity": 1.0})
    for name, unfamiliarity, wins in (
        ("own:1", 9, True),
        ("vineyard-traverse:1", 1.1, True),
        ("vineyard-traverse:1", 9, False),
    ):
        stop = go.model_copy(update={"go": False, "model": name, "unfamiliarity": unfamiliarity})
        assert most_cautious([go, stop]) is (stop if wins else go)


def test_one_black_frame_in_training_lifts_no_limit(clear):
    assert Limits.of(np.array([0 * clear[0], *clear])) == Limits.of(np.array(clear))


def test_an_answer_survives_the_wire(model, ways):
    for data, _ in ways["warehouse"][::20]:
        assert wire.answer_of(wire.judged(model, EncodedImage(data=data), None)) == model.traverse(data)


def test_the_command_answers_each_file_and_a_bad_one_stops_no_other(cli, clear, tmp_path):
    files = {
        "clear.jpg": to_jpeg(clear[0]),
        "cut.jpg": to_jpeg(clear[0])[:700],
        "night.jpg": to_jpeg(clear[0] // 9),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    paths = [tmp_path / name for name in files]
    status, out, errors = cli("traverse", *paths, "--json", "--plot", tmp_path / "heat.png")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(line["source"], line["go"], line["score"] > 0.5) for line in lines] == [
        (str(paths[0]), True, True),
        (str(paths[2]), False, False),
    ]
    assert (status, "cut.jpg is truncated" in errors, (tmp_path / "heat.png").exists()) == (1, True, True)
    assert "NO GO, too dark" in cli("traverse", paths[2])[1]
    assert "cannot say GO or NO GO" in cli("traverse", paths[0], "--model", "mine-camera")[2]


def test_a_robot_needs_neither_torch_nor_scipy():
    program = (
        "import sys, numpy, pitsight; pitsight.TraverseClient; "
        "pitsight.load_model('vineyard-traverse').traverse(numpy.zeros((9, 9, 3), 'u1')); "
        "print({'torch', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"

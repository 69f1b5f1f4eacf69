import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster
from hypothesis import given, settings
from hypothesis import strategies as st

from pitsight.camera.dataset import Frame, LabelledObject
from pitsight.camera.predictor import Found
from pitsight_training.camera import metrics

CLASSES = ["vessel", "obstacle"]


def _outcome(objects, boxes, scores, labels, group="a", weather=""):
    frame = Frame(
        id="0", file="0", group=group, split="test", width=640, height=480, weather=weather, objects=objects
    )
    order = np.argsort(-np.array(scores))
    found = Found(
        np.array(boxes, float).reshape(-1, 4)[order], np.array(scores)[order], np.array(labels, int)[order]
    )
    return metrics.Outcome.of(frame, found, CLASSES)


def _random_outcome(rng):
    corners, labels = rng.uniform(0, 300, (8, 2)), rng.integers(0, 2, 8)
    true = np.hstack([corners, corners + np.exp(rng.uniform(2, 5.5, (8, 1))) * rng.uniform(0.7, 1.3, (8, 2))])
    objects = [
        LabelledObject(label=CLASSES[label], box=box, is_crowd=rng.random() < 0.1)
        for box, label in zip(true.tolist(), labels, strict=True)
    ]
    copied = rng.integers(0, 8, 12)
    boxes = true[copied] + rng.normal(0, 0.08, (12, 4)) * np.tile(true[copied, 2:] - true[copied, :2], 2)
    return _outcome(objects, boxes, rng.random(12), labels[copied] ^ (rng.random(12) < 0.1))


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_average_precision_is_cocos(seed):
    rng = np.random.default_rng(seed)
    outcomes = [_random_outcome(rng) for _ in range(12)]

    def entry(image, label, box):
        width, height = box[2] - box[0], box[3] - box[1]
        return {
            "image_id": image,
            "category_id": CLASSES.index(label),
            "bbox": [*box[:2], width, height],
            "area": width * height,
        }

    true = [
        {**entry(n, one.label, one.box), "iscrowd": int(one.is_crowd)}
        for n, own in enumerate(outcomes)
        for one in own.frame.objects
    ]
    found = [
        {**entry(n, label, box), "score": score}
        for n, own in enumerate(outcomes)
        for label, box, score in zip(
            own.labels, own.found.boxes.tolist(), own.found.scores.tolist(), strict=True
        )
    ]
    truth = COCO(
        {
            "images": [{"id": n} for n in range(12)],
            "categories": [{"id": 0}, {"id": 1}],
            "annotations": [{**one, "id": n} for n, one in enumerate(true, 1)],
        }
    )
    peer = COCOeval_faster(truth, truth.loadRes(found), "bbox")
    peer.run()
    ours = {row.subset: row for row in metrics.table(outcomes, CLASSES, 0.5, 0.5) if row.label == "all"}
    figures = [ours["all"].ap50_95, ours["all"].ap50, *(ours[size].ap50_95 for size in metrics.SIZES)]
    assert figures == pytest.approx(100 * peer.stats[[0, 1, 3, 4, 5]], abs=0.011)


def test_precision_recall_and_the_threshold_on_a_worked_case():
    first, second, nothing = (0, 0, 50, 50), (100, 0, 150, 50), (300, 300, 350, 350)
    objects = [LabelledObject(label="vessel", box=box) for box in (first, second)]
    outcomes = [
        _outcome(objects, [first, second, nothing], [0.9, 0.6, 0.3], [0, 0, 0], weather="clear"),
        _outcome(objects, [first, first], [0.8, 0.7], [0, 0], weather="foggy"),
    ]
    rows = {
        row.subset: (row.objects, row.precision, row.recall)
        for row in metrics.table(outcomes, CLASSES, 0.5, 0.5)
    }
    assert rows == {"all": (4, 75, 75), "clear": (2, 100, 100), "foggy": (2, 50, 50), "medium": (4, 75, 75)}
    assert 0.3 < metrics.operating_threshold(metrics.curves(outcomes, CLASSES, 0.5)) <= 0.6
    assert metrics.tallies(outcomes, CLASSES, 0.5, 0.5) == {"a": (3, 1, 4)}


def test_copies_of_a_frame_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    outcomes = [_random_outcome(rng) for _ in range(8)]
    outcomes = [
        metrics.Outcome(one.frame.model_copy(update={"group": str(n)}), one.found, one.labels)
        for n, one in enumerate(outcomes)
    ]
    once, thrice = (metrics.table(outcomes * copies, CLASSES, 0.5, 0.5)[0] for copies in (1, 3))
    assert once.ap50_low < once.ap50 < once.ap50_high
    assert (thrice.ap50_low, thrice.ap50_high) == pytest.approx((once.ap50_low, once.ap50_high), abs=0.5)


def test_slivers_count_in_all_but_not_among_the_half_visible():
    objects = [
        LabelledObject(label="vessel", box=(x, 0, x + 50, 50), visible=share)
        for x, share in ((0, 0.9), (100, 0.1), (200, 0.2))
    ]
    outcome = _outcome(objects, [objects[0].box, objects[1].box], [0.8, 0.9], [0, 0])
    rows = {
        row.subset: (row.objects, row.precision, round(row.recall))
        for row in metrics.table([outcome], CLASSES, 0.5, 0.5)
    }
    assert (rows["all"], rows["half visible or more"]) == ((3, 100, 67), (1, 100, 100))

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from scipy.spatial.distance import mahalanobis

from pitsight.arrays import sigmoid
from pitsight.catalog import Catalog
from pitsight.errors import ConflictError, InputError
from pitsight.evaluation import Evaluation
from pitsight.promotion import plan_promotion
from pitsight_training.traverse.album import Album
from pitsight_training.traverse.calibration import HeldOut, most_rate
from pitsight_training.traverse.evaluation import Row, figures
from pitsight_training.traverse.gonet_network import Gonet
from pitsight_training.traverse.patch_network import GENERAL, SHRINKAGE, Normal
from pitsight_training.traverse.settings import training_settings


def held_out(rng, negatives, apart=3.0):
    is_blocked = np.arange(2000 + negatives) < negatives
    return HeldOut(
        is_blocked, 3 * rng.normal(np.where(is_blocked, apart, -apart) / 2), np.ones((len(is_blocked), 1))
    )


def test_the_threshold_keeps_the_true_false_go_rate_as_often_as_it_claims():
    rng = np.random.default_rng(0)
    fresh = sigmoid(-3 * rng.normal(1.5, 1, 200_000))
    rates = np.array([(fresh >= held_out(rng, 1000).threshold(0.01)).mean() for _ in range(200)])
    assert (rates <= 0.01).mean() > 0.85
    assert rates.mean() > 0.004


def test_with_a_handful_of_negatives_none_of_them_passes():
    rng = np.random.default_rng(1)
    for apart in (0.0, 3.0, 20.0):
        own = held_out(rng, 8, apart)
        assert own.figures(threshold := own.threshold(0.01))["false_go"] == 0
        assert threshold >= 0.5
    assert own.figures(threshold)["accuracy"] == 100


def test_the_upper_bound_is_clopper_pearsons():
    assert most_rate(0, 100) == pytest.approx(1 - 0.1 ** (1 / 100))
    assert most_rate(5, 5) == 1


def test_figures_weigh_the_classes_alike():
    rows = {
        "GO": Row(truth="GO", frames=1000, wrong=100, wrong_percent=10),
        "NO GO": Row(truth="NO GO", frames=10, wrong=3, wrong_percent=30),
    }
    assert figures(rows) == {"accuracy": 80, "recall": 90, "precision": 75, "F1": 81.82, "false GO": 30}
    assert figures({"GO": rows["GO"]}) == {"recall": 90}


def test_folds_keep_groups_whole_and_leave_both_classes_to_learn_from():
    is_blocked = np.arange(60) % 20 == 3
    for groups in ([str(index // 4) for index in range(60)], ["one run"] * 60):
        folds = Album(np.empty(0), is_blocked, groups).folds()
        assert all(len(set(is_blocked[folds != fold])) == 2 for fold in range(5))
        assert len(set(zip(groups, folds, strict=True))) == max(len(set(groups)), 5)


def test_novelty_is_the_mahalanobis_distance():
    cells = torch.randn(40, 8, 8, GENERAL, generator=torch.Generator().manual_seed(0)).cumsum(dim=-1)
    centred = (cells - cells.mean(dim=0)).double().numpy()
    covariance = np.cov(centred[:, 2].reshape(-1, GENERAL).T, bias=True) + SHRINKAGE * np.diag(
        centred.var((0, 1, 2))
    )
    expected = mahalanobis(centred[7, 2, 5], np.zeros(GENERAL), np.linalg.inv(covariance)) ** 2 / GENERAL
    assert Normal().fitted(cells)(cells)[7, 2, 5] == pytest.approx(expected, rel=1e-3)


def test_gonet_has_the_papers_shapes():
    with torch.device("meta"):
        features = Gonet(64).features(torch.empty(2, 3, 128, 128))
    assert [feature.shape[1:] for feature in features] == [(3, 128, 128), (512, 8, 8), (512, 8, 8)]


@pytest.mark.parametrize(
    ("values", "has_base", "message"),
    [
        ({"recipe": "gonet", "features": "R+X"}, False, "some of R, D and F"),
        ({"recipe": "gonet", "steps": 0}, False, "needs steps or minutes"),
        ({"recipe": "gonet"}, True, "keeps the recipe"),
        ({"features": "R"}, False, "Unknown setting 'features'"),
    ],
)
def test_wrong_settings_are_refused(workspace, values, has_base, message):
    with pytest.raises(InputError, match=message):
        training_settings(values, Catalog(workspace.store).model("vineyard-traverse") if has_base else None)


@pytest.mark.parametrize(
    ("rate", "message"), [(0.5, None), (5.0, "5.00 %, above the 1.00 %"), (None, "cannot show")]
)
def test_a_better_score_does_not_buy_more_false_gos(farm, rate, message):
    name, starter = f"risky-{rate}", farm.catalog.model("warehouse-traverse")
    for _ in range(2):
        farm.catalog.add_model(starter.model_copy(update={"name": name}))
    farm.promote(f"{name}:1")

    def scores(asked):
        return [
            Evaluation.model_construct(
                model=one.model, dataset=one.dataset, score=score, risks={"false-GO": risk}
            )
            for one, score, risk in zip(asked, (99, 90), (rate, 1.0), strict=True)
        ]

    with pytest.raises(ConflictError, match=message) if message else nullcontext():
        assert plan_promotion(farm.catalog, f"{name}:2", "warehouse", False, scores).versions == [1, 2]

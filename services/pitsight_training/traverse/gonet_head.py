"""GONet's supervised head: one linear layer from each feature to a number, and one from those to the verdict.

A feature has far more numbers than there are labelled pictures, so its layer is a ridge regression, solved
exactly. The last layer learns from those layers' numbers for pictures that they held out.
"""

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu
from torch import Tensor, nn

from pitsight.arrays import Floats, Ints, Mask
from pitsight.jobs import JobContext
from pitsight.traverse.looks import SIZE
from pitsight.traverse.predictor import GRID
from pitsight_training.loop import best_device, quick_floats
from pitsight_training.traverse.album import FOLDS, Album, through
from pitsight_training.traverse.calibration import HeldOut
from pitsight_training.traverse.gonet_network import FEATURES, Gonet

RIDGES = (0.03, 0.3, 3.0, 30.0)
"""As multiples of a picture's mean squared distance from the mean picture."""


@torch.no_grad()
def fit_head(network: Gonet, album: Album, wanted: str, job: JobContext) -> HeldOut:
    network.eval().to(best_device())

    def flat(images: Tensor) -> Tensor:
        with quick_floats(images.device):
            return torch.cat([feature.float().flatten(1) for feature in network.features(images)], dim=1)

    count, layers = len(album.pictures), [layer for layer in network.scalars if isinstance(layer, nn.Linear)]
    mirrored = np.concatenate([album.pictures, album.pictures[:, :, ::-1]])
    features = torch.split(through(flat, mirrored, job), [layer.in_features for layer in layers], dim=1)
    network.cpu()
    is_blocked, folds = np.tile(album.is_blocked, 2), np.tile(album.folds(), 2)
    shares = np.where(is_blocked, 0.5 / is_blocked.mean(), 0.5 / (~is_blocked).mean())
    numbers = np.zeros((2 * count, len(FEATURES)))
    for index, (name, layer, feature) in enumerate(zip(FEATURES, layers, features, strict=True)):
        if name in wanted:
            numbers[:, index] = _fit_layer(layer, feature, is_blocked, shares, folds)
    signs = np.where(is_blocked, 1.0, -1.0)

    def loss(weights: Floats) -> float:
        errors = np.logaddexp(0, -signs * (numbers @ weights[1:] + weights[0]))
        return float(shares @ errors + 0.1 * weights[1:] @ weights[1:])

    weights = minimize(loss, np.zeros(1 + len(FEATURES))).x
    weights[1:] *= [name in wanted for name in FEATURES]
    network.verdict.load_state_dict(
        {"weight": torch.tensor(weights[None, 1:]), "bias": torch.tensor(weights[:1])}
    )
    residuals = nn.functional.adaptive_avg_pool2d(features[0][:count].view(count, 3, SIZE, SIZE), GRID)
    blocked = numbers[:count] @ weights[1:] + weights[0]
    return HeldOut(album.is_blocked, blocked, residuals.mean(dim=1).flatten(1).numpy())


def _fit_layer(layer: nn.Linear, feature: Tensor, is_blocked: Mask, shares: Floats, folds: Ints) -> Floats:
    """Set its weights, and give each picture's number when its fold was held out."""
    mean = torch.from_numpy(shares / shares.sum()).float() @ feature
    centred, signs = feature - mean, np.where(is_blocked, 1.0, -1.0)
    gram = (centred @ centred.T).double().numpy()
    scale = gram.diagonal().mean() + 1e-9

    def solved(ridge: float, is_used: Mask) -> Floats:
        system = gram[np.ix_(is_used, is_used)] + np.diag(ridge * scale / shares[is_used])
        return np.linalg.solve(system, signs[is_used])

    held_out = np.zeros((len(RIDGES), len(signs)))
    for row, ridge in enumerate(RIDGES):
        for is_held in folds == np.arange(FOLDS)[:, None]:
            held_out[row, is_held] = gram[np.ix_(is_held, ~is_held)] @ solved(ridge, ~is_held)
    best = int(mannwhitneyu(held_out[:, is_blocked], held_out[:, ~is_blocked], axis=1).statistic.argmax())
    spread = held_out[best].std() + 1e-9
    weights = torch.from_numpy(solved(RIDGES[best], np.ones_like(is_blocked)) / spread).float() @ centred
    layer.load_state_dict({"weight": weights[None], "bias": -(weights @ mean)[None]})
    numbers: Floats = held_out[best] / spread
    return numbers

"""Adapting the default network to a site in seconds: its Gaussian of the normal, and its linear readout."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pitsight.jobs import JobContext
from pitsight.traverse.predictor import GRID
from pitsight_training.loop import best_device
from pitsight_training.traverse.album import FOLDS, Album, through
from pitsight_training.traverse.calibration import HeldOut
from pitsight_training.traverse.patch_network import Normal, PatchNetwork, evidence

PULLS = (3.0, 0.3, 0.03, 0.003)
"""How hard the readout is held to the network's own verdict. Cross-validation chooses one."""
STEPS, RATE, MOST_MIRRORED = 120, 0.05, 1200
LOOSE = 0.01
"""The weights of the verdict and the novelty are held with this share of the pull."""


def adapt(network: PatchNetwork, album: Album, job: JobContext) -> HeldOut:
    count, views = len(album.pictures), 1 + (len(album.pictures) <= MOST_MIRRORED)
    network.eval().to(best_device())
    seen = [through(network.cells, album.pictures[:, :, ::step], job) for step in (1, -1)[:views]]
    network.cpu()
    cells = torch.cat(seen).permute(0, 2, 3, 1).contiguous()
    is_blocked, folds = (torch.from_numpy(np.tile(one, views)) for one in (album.is_blocked, album.folds()))
    # A Gaussian finds its own pictures more normal than it will find new ones.
    novelty = torch.empty(cells.shape[:3])
    for fold in range(FOLDS):
        novelty[folds == fold] = Normal().fitted(cells[~is_blocked & (folds != fold)])(cells[folds == fold])
    network.normal.fitted(cells[~is_blocked])
    network.weights, network.biases, blocked = _readout(evidence(cells, novelty), is_blocked, folds, job)
    return HeldOut(album.is_blocked, blocked[:count].double().numpy(), novelty[:count].flatten(1).numpy())


def _readout(
    facts: Tensor, is_blocked: Tensor, folds: Tensor, job: JobContext
) -> tuple[Tensor, Tensor, Tensor]:
    """Its weights and biases, and each picture's log-odds when its fold was held out.

    One readout for each pull and fold, and one with no fold held out, all learn at once.
    """
    mean, deviation = facts.mean(dim=(0, 1, 2)), facts.std(dim=(0, 1, 2)) + 1e-3
    prior, looseness = torch.zeros_like(mean), torch.ones_like(mean)
    prior[0], looseness[[0, -1]] = deviation[0], LOOSE
    facts = facts.sub_(mean).div_(deviation).flatten(1, 2)
    shape, pulls = (len(PULLS), FOLDS + 1), torch.tensor(PULLS)[:, None]
    changes, places, levels = (
        torch.zeros(*shape, size, requires_grad=True) for size in (len(mean), GRID * GRID, 1)
    )
    gains = looseness**-0.25
    is_used = folds != torch.arange(FOLDS + 1)[:, None]
    sides = torch.stack([is_used & is_blocked, is_used & ~is_blocked])
    shares = (sides / sides.sum(dim=-1, keepdim=True)).mean(dim=0)
    truth = is_blocked.float().expand(*shape, -1)

    def parts() -> tuple[Tensor, Tensor]:
        return prior + gains * changes, mean[0] + places + 10 * levels

    def log_odds() -> Tensor:
        weights, biases = parts()
        blocking = (weights.flatten(0, 1) @ facts.flatten(0, 1).T).view(*shape, *facts.shape[:2])
        return (blocking + biases[:, :, None]).logsumexp(dim=-1)

    optimiser = torch.optim.Adam([changes, places, levels], RATE, betas=(0.8, 0.95))
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        errors = functional.binary_cross_entropy_with_logits(log_odds(), truth, reduction="none")
        strain = (looseness * (gains * changes) ** 2).sum(dim=-1) + LOOSE * places.square().sum(dim=-1)
        optimiser.zero_grad()
        torch.autograd.backward(((shares * errors).sum(dim=-1) + pulls * strain).sum())
        optimiser.step()
        job.report(job.job.progress, f"adapting, step {step + 1} of {STEPS}")
    with torch.no_grad():
        held_out = log_odds()[:, folds, torch.arange(len(folds))]
        errors = functional.binary_cross_entropy_with_logits(held_out, truth[:, 0], reduction="none")
        best = int((errors @ shares[FOLDS]).argmin())
        weights, biases = (part[best, FOLDS] for part in parts())
        return weights / deviation, (biases - weights @ (mean / deviation)).view(GRID, GRID), held_out[best]

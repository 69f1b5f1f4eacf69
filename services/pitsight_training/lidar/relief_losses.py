"""The loss terms of the `relief` recipe's two stages."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pitsight.arrays import Floats, Ints
from pitsight.geometry.boxes import paired_iou
from pitsight.lidar import relief
from pitsight_training.lidar.relief_network import Refiner
from pitsight_training.lidar.relief_targets import BACKGROUND_LABEL, IGNORED_LABEL

FACE_WEIGHT, TURN_WEIGHT = 4.0, 1.5
BACKGROUND_WEIGHT = 2.0
"""A batch holds more objects than background; a real cloud's proposals are the other way round."""
VOTE_WEIGHT = 0.3
VOTER_MARGIN_UNITS = 1.0
POOR_IOU, GOOD_IOU = 0.5, 0.9


def proposal_losses(fields: Tensor, wanted: Tensor, counted: Tensor) -> dict[str, Tensor]:
    """CenterNet's focal loss on the heat, and L1 on the pose near each centre."""
    logits, heat = fields[:, 0], wanted[:, 0]
    centre, chance = heat == 1, logits.sigmoid()
    missed = -functional.logsigmoid(logits) * (1 - chance) ** 2
    invented = -functional.logsigmoid(-logits) * chance**2 * (1 - heat) ** 4 * counted
    near = heat * (heat > 0.2)
    pose_error = (fields[:, 1:] - wanted[:, 1:]).abs().sum(dim=1)
    return {
        "heat": torch.where(centre, missed, invented).sum() / centre.sum().clamp(min=1),
        "proposal": 0.5 * (pose_error * near).sum() / near.sum().clamp(min=1),
    }


def refinement_losses(
    refiner: Refiner, close_ups: Tensor, views: Floats, labels: Ints, boxes: Floats, unit: float
) -> dict[str, Tensor]:
    output, votes = refiner.with_votes(close_ups)
    classes = torch.from_numpy(labels).to(output.device)
    surprise = functional.cross_entropy(
        output[:, relief.BACKGROUND :], classes, ignore_index=IGNORED_LABEL, reduction="none"
    )
    surprise = (surprise * torch.where(classes == BACKGROUND_LABEL, BACKGROUND_WEIGHT, 1.0)).sum()
    output, votes, views, boxes = (
        output[classes > 0],
        votes[classes > 0],
        views[labels > 0],
        boxes[labels > 0],
    )
    count = max(len(views), 1)

    answered = output.detach().cpu().numpy()
    answered_turns, true_turns = relief.turns_of(answered), boxes[:, 6] - views[:, 3]
    double_turn = output.new_tensor(np.column_stack([np.sin(2 * true_turns), np.cos(2 * true_turns)]))
    faces = output.new_tensor(relief.encode_boxes(boxes, views, answered_turns, unit))
    # A face's error costs overlap in proportion to the box's size along that axis.
    face_weights = FACE_WEIGHT / (faces[:, 1::2] - faces[:, ::2]).repeat_interleave(2, dim=1)
    weights = functional.pad(face_weights, (0, 2), value=TURN_WEIGHT)
    error = (output[:, : relief.BOX_FIELDS] - torch.cat([faces, double_turn], dim=1)).abs()

    to_faces = faces[:, :, None] - refiner.face_origins(output[:, 6:8].detach())
    voters = ((to_faces[:, 0:4:2] < VOTER_MARGIN_UNITS) & (to_faces[:, 1:4:2] > -VOTER_MARGIN_UNITS)).all(
        dim=1
    )
    right_votes = torch.cat([to_faces, double_turn[:, :, None].expand(-1, -1, votes.shape[2])], dim=1)
    vote_error = ((votes - right_votes).abs() * weights[:, :, None]).sum(dim=1)

    iou = paired_iou(relief.decode_close_ups(answered, views, unit).boxes, boxes)[1]
    fit = output.new_tensor(np.clip((iou - POOR_IOU) / (GOOD_IOU - POOR_IOU), 0, 1))
    backwards = output.new_tensor(np.cos(true_turns - answered_turns) < 0)
    binary = functional.binary_cross_entropy_with_logits
    return {
        "class": 2.5 * surprise / len(labels),
        "box": (error * weights).sum() / count,
        "votes": VOTE_WEIGHT * (vote_error * voters).sum() / voters.sum().clamp(min=1),
        "direction": 0.3 * binary(output[:, relief.REVERSED], backwards, reduction="sum") / count,
        "quality": binary(output[:, relief.QUALITY], fit, reduction="sum") / count,
    }

"""People, 1.5 to 2 m tall, who stand, walk, bend or crouch. The origin is on the ground below the hips."""

import numpy as np

from pitsight.arrays import Floats
from pitsight.geometry.transforms import pose, transform
from pitsight_capture.meshes import Mesh, box, circle, loft, lump, merge, rod
from pitsight_capture.paint import RUBBER, Finish, chosen_by

THIGH_M, SHIN_M, UPPER_ARM_M, FOREARM_M = 0.44, 0.47, 0.31, 0.36
JACKETS = (
    0xF06A14,
    0xF06A14,
    0xF28A1C,
    0xD4E826,
    0xD4E826,
    0xE8D020,
    0x24304C,
    0x8A8E92,
    0xA82820,
    0x2C2C2E,
    0xDCDCD8,
)
TROUSERS = (0x1E2840, 0x1E2840, 0x2A2A2C, 0x3A4E70, 0xE06414, 0x6A604A)
SKINS, HARD_HATS = (
    (0xD8A888, 0xB8805C, 0x7A5038, 0x4A3226),
    (0xF0F0EC, 0xF0F0EC, 0xE8C820, 0x2A58B0, 0xE85A14),
)


def random_person(rng: np.random.Generator) -> Mesh:
    """Drawn at 1.75 m, then scaled."""
    posture = str(rng.choice(["stand", "walk", "bend", "crouch"], p=[0.33, 0.53, 0.08, 0.06]))
    girth, stride = rng.uniform(0.85, 1.35), rng.uniform(-0.48, 0.48) * (posture == "walk")
    squat = rng.uniform(0.8, 1.4) if posture == "crouch" else rng.uniform(0, 0.1)
    lean = {"bend": rng.uniform(0.5, 1.2), "crouch": rng.uniform(0.2, 0.7)}.get(
        posture, rng.normal(0.04, 0.05)
    )
    hips_from_chest, solids = pose(pitch=lean), [_trunk(girth, rng).moved(pose(pitch=lean))]
    for side in (-1, 1):
        swing, splay = side * stride, side * rng.uniform(0, 0.1)
        hip = np.array([0, side * 0.09 * girth, 0])
        knee = hip + THIGH_M * _hanging(swing + squat, splay)
        heel = knee + SHIN_M * _hanging(swing - squat - rng.uniform(0, 1) * max(-swing, 0), splay)
        shoulder = transform(hips_from_chest, np.array([0, side * (0.05 + 0.16 * girth), 0.48]))
        raised = rng.uniform(0.4, 2.6) if rng.random() < 0.07 else rng.normal(-0.8 * swing, 0.12)
        elbow = shoulder + UPPER_ARM_M * _hanging(raised, side * rng.uniform(0.03, 0.25))
        hand = elbow + FOREARM_M * _hanging(raised + rng.exponential(0.5), 0)
        limbs = [(hip, knee, 0.085), (knee, heel, 0.062), (shoulder, elbow, 0.053), (elbow, hand, 0.043)]
        clothes = [Finish.CLOTH.of(chosen_by(TROUSERS, girth))] * 2 + [0, 0]
        solids += [
            rod(start, end, radius * girth, 6).painted(paint)
            for (start, end, radius), paint in zip(limbs, clothes, strict=True)
        ]
        solids.append(box((-0.07, 0.19), (-0.05, 0.05), (0, 0.09)).moved(pose(heel)).painted(RUBBER))
        if rng.random() < 0.12:
            solids.append(box((-0.2, 0.2), (-0.07, 0.07), (-0.3, 0)).moved(pose(hand)))
    body = merge(solids).painted(Finish.CLOTH.of(chosen_by(JACKETS, lean)))
    return body.moved(pose((0, 0, -float(body.vertices[:, 2].min())))).scaled(rng.uniform(0.86, 1.13))


def _hanging(forward: float, outward: float) -> Floats:
    return np.array([np.sin(forward), np.sin(outward), -np.cos(forward) * np.cos(outward)])


def _trunk(girth: float, rng: np.random.Generator) -> Mesh:
    """From the hips up, perhaps with a long coat, a pack or a hard hat."""
    hem = -rng.uniform(0.15, 0.45) if rng.random() < 0.2 else -0.06
    stations = [
        (hem, 0.13, 0.19),
        (0.17, 0.115, 0.16),
        (0.4, 0.13, 0.19),
        (0.52, 0.08, 0.18),
        (0.6, 0.04, 0.05),
    ]
    solids = [
        loft(
            [np.column_stack([circle(8) * (deep, wide) * girth, np.full(8, z)]) for z, deep, wide in stations]
        ),
        lump(rng, (0.02, 0, 0.72), (0.105, 0.09, 0.125), 0.03).painted(
            Finish.CLOTH.of(chosen_by(SKINS, 3 * girth))
        ),
    ]
    if rng.random() < 0.4:
        solids.append(
            lump(rng, (0.03, 0, 0.8), (0.15, 0.12, 0.07), 0.02).painted(
                Finish.HULL.of(chosen_by(HARD_HATS, 5 * girth))
            )
        )
    if rng.random() < 0.25:
        solids.append(lump(rng, (-0.13 * girth - 0.06, 0, 0.3), (0.12, 0.16, 0.23), 0.05).painted(RUBBER))
    return merge(solids)

"""How many views of a rock can be posed by matching features, as structure from motion would."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from pitsight.arrays import Array, Floats
from pitsight.shape.cameras import Camera

MATCHED_PX, RATIO, FEWEST_INLIERS, INLIER_PX = 256, 0.8, 12, 1.0
WIDEST_RAD, MOST_ERROR_RAD = np.radians(50), np.radians(15)
OPENCV_FROM_CAMERA = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


def posed_count(pictures: Sequence[Floats], cameras: Sequence[Camera]) -> int:
    """Of the pictures after the first, those that a chain of posed pairs ties to it.

    A pair is posed if enough SIFT matches agree on an essential matrix, and its rotation is about right.
    """
    features = [_features(picture, camera) for picture, camera in zip(pictures, cameras, strict=True)]
    links = np.zeros((len(pictures),) * 2, bool)
    for a, b in combinations(range(len(pictures)), 2):
        if cameras[a].angle_to(cameras[b]) < WIDEST_RAD:
            links[a, b] = _is_posed(features[a], features[b], cameras[a], cameras[b])
    groups = connected_components(links, directed=False)[1]
    return int((groups[1:] == groups[0]).sum())


def _features(picture: Floats, camera: Camera) -> tuple[Floats, Array]:
    """Where they lie on the plane one unit ahead, and their descriptors."""
    grey = cv2.resize(picture.mean(axis=2), (MATCHED_PX, MATCHED_PX), interpolation=cv2.INTER_CUBIC)
    sift = cv2.SIFT.create(nfeatures=500, contrastThreshold=0.005)
    points, descriptors = sift.detectAndCompute((255 * grey).clip(0, 255).astype(np.uint8), None)
    lens = camera.resized(MATCHED_PX / len(picture)).lens
    return (np.reshape([point.pt for point in points], (-1, 2)) - lens[:2, 0]) / -lens[0, 1], descriptors


def _is_posed(first: tuple[Floats, Array], second: tuple[Floats, Array], a: Camera, b: Camera) -> bool:
    if min(len(first[0]), len(second[0])) < FEWEST_INLIERS:
        return False
    pairs = cv2.BFMatcher().knnMatch(first[1], second[1], 2)
    matches = [
        (best.queryIdx, best.trainIdx) for best, other in pairs if best.distance < RATIO * other.distance
    ]
    if len(matches) < FEWEST_INLIERS:
        return False
    here, there = (
        features[0][indices] for features, indices in zip((first, second), np.transpose(matches), strict=True)
    )
    essential, inliers = cv2.findEssentialMat(
        here, there, np.eye(3), cv2.USAC_ACCURATE, 0.999, INLIER_PX / a.focal_px
    )
    if essential is None or inliers.sum() < FEWEST_INLIERS:
        return False
    true = (
        OPENCV_FROM_CAMERA
        @ b.world_from_camera[:3, :3].T
        @ a.world_from_camera[:3, :3]
        @ OPENCV_FROM_CAMERA.T
    )
    turns = cv2.decomposeEssentialMat(essential[:3])[:2]
    return any((np.trace(turn @ true.T) - 1) / 2 > np.cos(MOST_ERROR_RAD) for turn in turns)

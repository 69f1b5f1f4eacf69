"""Arithmetic on triples for compiled code, in which they stay in registers."""

import math

import numpy as np

from pitsight.arrays import Floats, inlined

Vector = tuple[float, float, float]


@inlined
def triple(row: Floats) -> Vector:
    return float(row[0]), float(row[1]), float(row[2])


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def plus(a: Vector, b: Vector, factor: float) -> Vector:
    """a + b × factor"""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inlined
def mix(a: Vector, b: Vector, share: float) -> Vector:
    return plus(scaled(a, 1 - share), b, share)


@inlined
def unit(a: Vector) -> Vector:
    return scaled(a, 1 / math.sqrt(dot(a, a) + 1e-30))


@inlined
def turned(matrix: Floats, a: Vector) -> Vector:
    return dot(triple(matrix[0]), a), dot(triple(matrix[1]), a), dot(triple(matrix[2]), a)


@inlined
def moved(matrix: Floats, a: Vector) -> Vector:
    return plus(turned(matrix, a), (matrix[0, 3], matrix[1, 3], matrix[2, 3]), 1.0)


@inlined
def clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inlined
def square(value: float) -> float:
    return value * value


@inlined
def grazing(cosine: float) -> float:
    """Schlick's factor: how much more a surface reflects when it is seen at a slant."""
    return square(square(1 - cosine)) * (1 - cosine)


@inlined
def atan2(y: float, x: float) -> float:
    """To 2e-5 rad (Abramowitz and Stegun 4.4.47), at a tenth of the library's cost."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    s = ratio * ratio
    angle = ratio * (0.9998660 + s * (-0.3302995 + s * (0.1801410 + s * (-0.0851330 + s * 0.0208351))))
    angle = np.pi / 2 - angle if abs(y) > abs(x) else angle
    angle = np.pi - angle if x < 0 else angle
    return -angle if y < 0 else angle


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def edge_planes(first: Vector, second: Vector, third: Vector) -> tuple[Vector, Vector, Vector, float]:
    """The normals of the planes through the origin and each edge, and the corners' triple product.

    A ray hits where its products with all three have that one's sign, at that one over their sum.
    Neighbours compute a shared edge's plane from the same numbers, so no ray slips between them.
    """
    p, q, r = cross(second, third), cross(third, first), cross(first, second)
    return p, q, r, first[0] * p[0] + first[1] * p[1] + first[2] * p[2]

"""Affine maps, as 3 x 3 matrices on (x, y, 1). Pixel n covers n to n + 1."""

import math
from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Picture = TypeVar("Picture", NDArray[np.uint8], NDArray[np.float32])

MIRROR = np.diag([-1.0, 1.0])
"""Swaps left and right."""

_WARPING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def affine(linear: ArrayLike, shift: ArrayLike = (0, 0)) -> Floats:
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = linear, shift
    return matrix


def inverse(matrix: Floats) -> Floats:
    # Spelt out, because LAPACK takes several times as long over so small a matrix.
    (a, b, c), (d, e, f), _ = matrix.tolist()
    area = a * e - b * d
    return np.asarray(np.array([[e, -b, b * f - c * e], [-d, a, c * d - a * f], [0, 0, area]]) / area)


def turn(degrees: float) -> Floats:
    """Anticlockwise as seen on a page, where y runs down."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def symmetries_about(middle: Floats) -> list[Floats]:
    """The four quarter turns about a point, starting with none, and then the same after a mirroring."""
    linears = [turn(90 * quarters) @ flip for flip in (np.eye(2), MIRROR) for quarters in range(4)]
    return [affine(linear, middle - linear @ middle) for linear in linears]


def _linear_part(matrix: Floats) -> tuple[Any, Any, Any, Any]:
    """Arrays for a stack of maps. For one map they are Python's numbers, which are far quicker than NumPy's."""
    first, second, *_ = matrix.tolist() if matrix.ndim == 2 else np.moveaxis(matrix, 0, -1)
    return first[0], first[1], second[0], second[1]


def is_mirrored(matrix: Floats) -> NDArray[np.bool_]:
    a, b, c, d = _linear_part(matrix)
    return np.asarray(a * d < b * c)


def angle_of(matrix: Floats) -> Floats:
    """The turn, in degrees, nearest to each map. One that mirrors is taken to swap left and right first."""
    a, b, c, d = _linear_part(matrix)
    flip = 1 - 2 * (a * d < b * c)
    return np.asarray(np.degrees(np.arctan2(b - c * flip, a * flip + d)))


def scale_of(matrix: Floats) -> Floats:
    a, b, c, d = _linear_part(matrix)
    return np.asarray(abs(a * d - b * c) ** 0.5)


def distortion(matrix: Floats) -> float:
    """About half the log of the ratio of a map's two axes."""
    (a, b, _), (c, d, _), _ = matrix.tolist()
    mirroring, turning = math.hypot(a - d, b + c), math.hypot(a + d, b - c)
    return mirroring / turning if mirroring < turning else turning / mirroring


def apply(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def warp(picture: Picture, to_picture: Floats, size: tuple[int, int], zoom: float = 1.0) -> Picture:
    """A new picture of ``size`` (width, height). ``to_picture`` and then ``zoom`` take its points to the old one."""
    (a, b, c), (d, e, f), _ = to_picture.tolist()
    # OpenCV counts from the middle of the first pixel.
    x, y = (c + (a + b) / 2) * zoom - 0.5, (f + (d + e) / 2) * zoom - 0.5
    matrix = np.array(((a * zoom, b * zoom, x), (d * zoom, e * zoom, y)))
    return cast(Picture, cv2.warpAffine(picture, matrix, size, None, _WARPING))

"""Moves a stencil until its edges lie on the page's, by Gauss-Newton steps that ink beside the mark cannot pull."""

import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats
from cnnap.kernels.jit import float_kernel, kernel
from cnnap.marks.checking import Aligning
from cnnap.marks.stencil import Image, Stencil, soften
from cnnap.search.resample import Ink

Singles = NDArray[np.float32]


@float_kernel
def _sample(image: Image, points: Singles, move: Floats, shades: Singles) -> None:
    height, width = image.shape
    pixels, stride, next_one = image.reshape(-1), np.uint32(width), np.uint32(1)
    a, b, c = np.float32(move[0, 0]), np.float32(move[0, 1]), np.float32(move[0, 2] + (width - 1) / 2)
    d, e, f = np.float32(move[1, 0]), np.float32(move[1, 1]), np.float32(move[1, 2] + (height - 1) / 2)
    for n in range(len(shades)):
        x = min(max(a * points[0, n] + b * points[1, n] + c, np.float32(0)), np.float32(width - 1.001))
        y = min(max(d * points[0, n] + e * points[1, n] + f, np.float32(0)), np.float32(height - 1.001))
        left, top = np.uint32(x), np.uint32(y)
        at, along = top * stride + left, x - np.float32(left)
        upper = pixels[at] + (pixels[at + next_one] - pixels[at]) * along
        lower = pixels[at + stride] + (pixels[at + stride + next_one] - pixels[at + stride]) * along
        shades[n] = upper + (lower - upper) * (y - np.float32(top))


@float_kernel
def _weigh(
    seen: Singles, shades: Singles, on_rim: Singles, weights: Singles, palest: float, outliers: tuple[float, float]
) -> None:
    """Turns ``seen`` into errors, once the page's contrast and grey are allowed for, and weighs each anew."""
    total = own = other = squares = products = np.float32(1e-9)
    for n in range(len(seen)):
        total += weights[n]
        own += weights[n] * shades[n]
        other += weights[n] * seen[n]
        squares += weights[n] * shades[n] * shades[n]
        products += weights[n] * shades[n] * seen[n]
    variance = max(float(squares / total - (own / total) ** 2), 1e-4)
    contrast = max(float(products / total - own * other / total**2) / variance, palest)
    grey, gain = np.float32((other - contrast * own) / total), np.float32(1 / contrast)
    usual, strict = np.float32(variance * outliers[0]), np.float32(variance * outliers[1])
    for n in range(len(seen)):
        error = seen[n] = (seen[n] - grey) * gain - shades[n]
        tolerance = strict if on_rim[n] * error > 0 else usual
        weights[n] = tolerance / (tolerance + error * error)


@float_kernel
def _weighted_product(first: Singles, second: Singles, weights: Singles) -> np.float32:
    total = np.float32(0)
    for n in range(len(weights)):
        total += first[n] * second[n] * weights[n]
    return total


@kernel
def _best_step(slopes: Singles, errors: Singles, weights: Singles, spread: float, damping: float) -> Floats:
    """Solves the damped normal equations. ``spread`` is the mean square of the points' coordinates."""
    rows = np.empty((6, 7))
    for i in range(6):
        for j in range(i, 6):
            rows[i, j] = rows[j, i] = _weighted_product(slopes[i], slopes[j], weights)
        rows[i, 6] = _weighted_product(slopes[i], errors, weights)
    damping = damping * (rows[2, 2] + rows[5, 5]) + 1e-6
    for i in range(6):
        rows[i, i] += damping if i % 3 == 2 else damping * spread
    step = np.empty(6)
    for pivot in range(6):
        for i in range(6):
            factor = rows[i, pivot] / rows[pivot, pivot] if i != pivot else 0.0
            for j in range(7):
                rows[i, j] -= factor * rows[pivot, j]
    for i in range(6):
        step[i] = rows[i, 6] / rows[i, i]
    return step


@kernel
def _descend(
    seen: Ink,
    edges: Singles,
    move: Floats,
    steps: int,
    still: float,
    damping: float,
    palest: float,
    outliers: tuple[float, float],
) -> None:
    """Changes ``move``, a map of the stencil's pixels that starts as the identity."""
    height, width = seen.shape
    points, shades, on_rim, slopes = edges[:2], edges[2], edges[3], edges[4:]
    image = soften(seen.astype(np.float32), 1 / 255)
    errors, weights = np.empty_like(shades), np.ones_like(shades)
    for _ in range(steps):
        _sample(image, points, move, errors)
        _weigh(errors, shades, on_rim, weights, palest, outliers)
        a, b, c, d, e, f = _best_step(slopes, errors, weights, height * width / 12, damping)
        for row in range(2):  # A step is small, so to subtract it is to undo it.
            along, down = move[row, 0], move[row, 1]
            move[row, 0] -= along * a + down * d
            move[row, 1] -= along * b + down * e
            move[row, 2] -= along * c + down * f
        if abs(c) + abs(f) + (abs(a) + abs(d)) * width / 2 + (abs(b) + abs(e)) * height / 2 < still:
            break
    for row in range(2):  # The points are measured from the middle.
        move[row, 2] += (width, height)[row] / 2 - move[row, 0] * width / 2 - move[row, 1] * height / 2


_UNMOVED = np.eye(3)


def align(stencil: Stencil, seen: Ink, settings: Aligning) -> Floats:
    """The correction, in the stencil's pixels, to where ``seen`` was cut."""
    move = _UNMOVED.copy()
    limits = settings.steps, settings.still, settings.damping, settings.palest, settings.outliers
    _descend(seen, stencil.edges, move, *limits)
    return move

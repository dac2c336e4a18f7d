"""A mark's pixels, as the last check lays them on a page."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats, affine, inverse, turn, warp
from cnnap.kernels.jit import float_kernel, kernel
from cnnap.marks.shape import Shape

Image = NDArray[np.float32]
"""[y, x], with ink from 0 to 1."""

_BORDER = 6  # pixels round the outline, which the blur and the alignment need
_LOOSE = 0.5  # of the grip that the edges have along the other axis
_EDGE_POINTS = 700


@float_kernel
def _binomial(source: Image, stride: int, gain: float, target: Image) -> None:
    count = max(len(source) - 4 * stride, 0)
    a, b, c, d, e = source, source[stride:], source[2 * stride :], source[3 * stride :], source[4 * stride :]
    middle, scale = target[2 * stride :], np.float32(gain / 16)
    target[: 2 * stride] = 0
    middle[count:] = 0
    for n in range(count):
        middle[n] = (a[n] + e[n] + np.float32(4) * (b[n] + d[n]) + np.float32(6) * c[n]) * scale


@kernel
def soften(image: Image, gain: float) -> Image:
    """Blurs by about a pixel, so that the weight of a stroke and a small misalignment count for little.

    Two pixels along each edge are spoilt, which are part of a stencil's border.
    """
    along, soft = np.empty(image.size, np.float32), np.empty(image.size, np.float32)
    _binomial(image.reshape(-1), 1, gain, along)
    _binomial(along, image.shape[1], 1.0, soft)
    return soft.reshape(image.shape)


class Stencil:
    def __init__(self, ink: NDArray[np.uint8], cares: NDArray[np.bool_], shape: Shape, scale: float) -> None:
        """Draws an example's ``ink`` at ``scale``."""
        linear = turn(shape.levelling) * scale
        levelled = shape.outline @ linear.T
        self._size = np.ceil(np.ptp(levelled, axis=0)).astype(int) + 2 * _BORDER
        self._scale = scale
        self.to_stencil = affine(linear, (self._size - levelled.min(0) - levelled.max(0)) / 2)
        self.placement = inverse(self.to_stencil)
        """From the stencil's pixels to the mark's frame."""

        hull = np.zeros(ink.shape, np.uint8)
        sixteenths = (shape.outline + np.array(ink.shape[::-1]) / 2 - 0.5) * 16
        cv2.fillConvexPoly(hull, np.rint(sixteenths).astype(np.int32), 1, cv2.LINE_8, 4)
        self.ink = self._drawn(ink / 255)
        self.printed = np.rint(self.ink * 255).astype(np.uint8)
        """As a page that holds the example would show it."""
        self.inside = self._drawn(hull)
        """How much of each pixel lies within the outline."""
        self.area = float(self.inside.sum())
        self.cares = 1 - self._drawn(~cares)
        self.darkest = float(soften(self.ink, 1.0).max())
        nearness = soften(self.inside, 1.0)
        self.compared: Image = (nearness > 0.15) * self.cares
        """The weight of each pixel in a comparison: those within the outline, and just outside it."""
        self.edges = self._edges(nearness)
        """[fact, point], for the pixels that show where the mark lies.

        The facts are x and y from the middle; the shade; 1 if ink that touches the mark from outside would darken it;
        and how its shade changes with each of the six elements of an affine map.
        """
        grips = (self.edges[6::3] ** 2).sum(1)
        self.loose_axis = int(grips.argmin()) if grips.min() < _LOOSE * grips.max() else None
        """0 or 1 if nearly all its edges run along x or along y, so that it can slide that way."""

    def _drawn(self, picture: np.ndarray) -> Image:
        full_size = np.array(picture.shape[::-1])
        size = np.rint(full_size * min(self._scale, 1)).clip(1).astype(int)
        small = cast(Image, cv2.resize(picture.astype(np.float32), size.tolist(), interpolation=cv2.INTER_AREA))
        return warp(small, affine(np.diag(size / full_size), size / 2) @ self.placement, tuple(self._size))

    def _edges(self, nearness: Image) -> Image:
        soft = soften(self.ink, 1.0)
        down, along = np.array(np.gradient(soft), np.float64)
        steepness = soften(np.hypot(down, along).astype(np.float32), 1.0)
        ys, xs = np.nonzero((nearness > 0.2) & (self.cares > 0.9) & (steepness >= 0.2 * steepness.max()))
        chosen = np.sort(np.random.default_rng(0).permutation(len(ys))[:_EDGE_POINTS])
        ys, xs = ys[chosen], xs[chosen]
        x, y = xs + 0.5 - self._size[0] / 2, ys + 0.5 - self._size[1] / 2
        slopes = [slope[ys, xs] * term for slope in (along, down) for term in (x, y, 1)]
        return np.array([x, y, soft[ys, xs], nearness[ys, xs] < 0.97, *slopes], np.float32)

    def unsheared(self, to_sheet: Floats) -> Floats:
        """Along parallel lines a shear of the stencil looks like none. Its longer axis keeps more of its direction."""
        (a, b, x), (c, d, y), last = to_sheet.tolist()
        height, width = self.ink.shape
        along, down = a * a + c * c, b * b + d * d
        skew = (a * b + c * d) / (down * height**2 + along * width**2)
        first, second = skew * height**2, skew * width**2
        x += (first * b * width + second * a * height) / 2  # The middle stays where it is.
        y += (first * d * width + second * c * height) / 2
        return np.array(((a - first * b, b - second * a, x), (c - first * d, d - second * c, y), last))

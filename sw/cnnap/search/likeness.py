"""How much the page under a stencil looks like it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.kernels.jit import float_kernel
from cnnap.marks.checking import PixelCheck, Refill
from cnnap.marks.stencil import Image, Stencil, soften
from cnnap.search.resample import Ink

_SQUARE = np.ones((3, 3), np.uint8)


@float_kernel
def _without_lines(image: Image, compared: Image, share: float) -> None:
    """Takes off the mean, and then that share of each row's mean and of each column's."""
    height, width = image.shape
    sums, counts = np.zeros(width, np.float32), np.full(width, 1e-3, np.float32)
    for y in range(height):
        for x in range(width):
            sums[x] += image[y, x] * compared[y, x]
            counts[x] += compared[y, x]
    mean = sums.sum() / counts.sum()
    for x in range(width):
        sums[x] = mean + np.float32(share) * (sums[x] / counts[x] - mean)
    for y in range(height):
        total, count = np.float32(0), np.float32(1e-3)
        for x in range(width):
            total += (image[y, x] - sums[x]) * compared[y, x]
            count += compared[y, x]
        line = np.float32(share) * total / count
        for x in range(width):
            image[y, x] = (image[y, x] - sums[x] - line) * compared[y, x]


@float_kernel
def _pattern(seen: Ink, masks: Image, outside: float, darkest: float, lines: float) -> Image:
    shades, inside, cares = seen.reshape(-1), masks[0].reshape(-1), masks[1].reshape(-1)
    kept = np.empty(seen.size, np.float32)
    for n in range(len(kept)):
        shade = np.float32(shades[n]) * np.float32(1 / 255)
        within = min(shade, inside[n])
        kept[n] = (within + np.float32(outside) * (shade - within)) * cares[n]
    image = soften(kept.reshape(seen.shape), 1.0)
    pattern = image.reshape(-1)
    for n in range(len(pattern)):
        pattern[n] = min(pattern[n], np.float32(darkest))
    _without_lines(image, masks[2], lines)
    return pattern


@float_kernel
def _correlation(own: Image, seen: Ink, masks: Image, outside: float, darkest: float, lines: float) -> float:
    other = _pattern(seen, masks, outside, darkest, lines)
    products = own_squares = other_squares = np.float32(0)
    for n in range(len(own)):
        products += own[n] * other[n]
        own_squares += own[n] * own[n]
        other_squares += other[n] * other[n]
    return min(max(float(products) / math.sqrt(own_squares * other_squares + 1e-6), 0.0), 1.0)


class Likeness:
    """A correlation from 0 to 1, in which lines along the mark's rows and columns count for little.

    Rules, staves, walls and the bands of print are on every page. They prove little where they match, and where they
    cross a mark they should cost little.
    """

    def __init__(self, stencil: Stencil, settings: PixelCheck) -> None:
        self._printed = stencil.printed
        self._masks = np.stack([stencil.inside, stencil.cares, stencil.compared])
        self._terms = float(settings.outside), settings.darkest * stencil.darkest, float(settings.lines)
        self._own = _pattern(self._printed, self._masks, *self._terms)
        self._off_the_page = settings.off_the_page

    def of(self, seen: Ink, on_page: NDArray[np.bool_] | None = None) -> float:
        """What lies beyond the page's edge is not compared, and costs less than if it were missing."""
        if on_page is None:
            return _correlation(self._own, seen, self._masks, *self._terms)
        masks = self._masks * on_page
        own = _pattern(self._printed, masks, *self._terms)
        share = min(float(own @ own) / (float(self._own @ self._own) + 1e-6), 1)
        return float(_correlation(own, seen, masks, *self._terms) * share**self._off_the_page)


def is_refilled(stencil: Stencil, seen: Ink, settings: Refill) -> bool:
    """Whether the page differs mainly by a hollow that is filled in, or a solid that is hollowed out.

    Such a difference is enclosed by ink that both have. Wear, and things that cover a mark, pay no heed to its lines.
    """
    own = stencil.ink > settings.inked * stencil.ink.max()
    other = seen > int(settings.inked * seen[own].max(initial=0))
    unequal = (own != other) & (stencil.compared > 0.5)
    differs = cv2.morphologyEx(unequal.view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    least = settings.least * stencil.area
    if np.count_nonzero(differs) < least:
        return False
    count, patches, stats, _ = cv2.connectedComponentsWithStats(differs)
    borders = np.where(differs, 0, cv2.dilate(patches.astype(np.uint16), _SQUARE))
    shared = cv2.dilate((own & other).view(np.uint8), _SQUARE) > 0
    needed = np.where(np.bincount(patches[other], minlength=count) > 0, *settings.enclosed)
    enclosed = np.bincount(borders[shared], minlength=count) >= needed * np.bincount(borders.ravel(), minlength=count)
    areas = stats[1:, cv2.CC_STAT_AREA]
    refilled = areas[enclosed[1:] & (areas >= least)].sum()
    return bool(refilled > max(settings.mainly * areas.sum(), settings.not_clogged * np.count_nonzero(unequal)))

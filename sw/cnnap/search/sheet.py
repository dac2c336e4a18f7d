"""A page with square pixels, at each resolution that a search needs, and the pieces of it that go to a device.

Places on a sheet are in the pixels of level 0, which has the recipe's ``top_dpi``. Finer levels have negative numbers.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Pixels
from cnnap.geometry import Floats, warp
from cnnap.marks.recipe import Recipe
from cnnap.pages import Page
from cnnap.search.quantise import quantise
from cnnap.search.resample import Ink, resample
from cnnap.search.speckle import clear_specks, despeckle
from cnnap.spec.config import BEAT, LEVEL_STEP, MARGIN, Config, round_up

_LEVELS_IN_A_STRIP = 5  # strips must overlap by a mark at their deepest level, so wide pages start afresh below this
_TALLEST = 16_384  # rows of a piece


class Piece(NamedTuple):
    """What one scan sees."""

    pixels: Pixels
    levels: range
    """The levels of the page that its pyramid stands for."""
    corner: tuple[float, float]
    """Where its first pixel lies in the first of those levels, as (x, y)."""


def _spans(first: int, length: int, room: int, overlap: int) -> Iterator[slice]:
    """Covers a length with overlapping spans no longer than ``room``."""
    for start in range(first, first + max(length - overlap, min(length, 1)), room - overlap):
        yield slice(start, min(start + room, first + length))


def _all_of(ink: Ink) -> tuple[slice, slice]:
    return slice(0, len(ink)), slice(0, ink.shape[1])


class Sheet:
    def __init__(self, page: Page, config: Config, recipe: Recipe, finest: int = 0) -> None:
        self._config = config
        self._despeckling = recipe.despeckling
        # A mark's peak lies up to a window and a step beyond it, and the last row and column of cells have no peaks.
        self._margin = max(MARGIN, config.words.window + 2 * config.words.pitch)
        self.dpi = recipe.top_dpi
        # Levels finer than the page itself are enlarged a piece at a time, and never held whole.
        dpi = max(min(self.dpi / LEVEL_STEP**finest, max(page.dpi)), self.dpi)
        self.zoom = dpi / self.dpi
        """Pixels of ``ink`` in a pixel of level 0."""
        self.ink = resample(page.ink, page.full, (page.dpi[0] / dpi, page.dpi[1] / dpi))
        if recipe.despeckling:
            self.ink = despeckle(self.ink, recipe.despeckling)
        self._halved = [self.ink]
        self._size = [side / self.zoom for side in self.ink.shape[::-1]]

    @property
    def square_inches(self) -> float:
        return self.ink.size / (self.zoom * self.dpi) ** 2

    def whole(self) -> Pixels:
        return self._scannable(self.ink, *_all_of(self.ink), self._config.pyramid.levels)

    def pieces(self, levels: range) -> Iterator[Piece]:
        """Covers the ink at those levels with pieces that suit the device's line buffers."""
        pyramid = self._config.pyramid
        room = pyramid.max_width - self._margin
        grid = max(self._config.votes.columns, self._config.votes.rows) * self._config.words.pitch
        first = levels.start
        while first < levels.stop:
            shrink = self.zoom * LEVEL_STEP**first
            ink = resample(self.ink, 255, (shrink, shrink)) if shrink > 1.001 else self.ink
            growth = 1 / shrink if shrink < 0.999 else 1
            left, top, width, height = cv2.boundingRect(ink)
            deepest = pyramid.levels if width * growth <= room else min(_LEVELS_IN_A_STRIP, pyramid.levels)
            count = min(levels.stop - first, deepest)
            overlap = math.ceil((grid + self._config.words.window) * LEVEL_STEP ** (count - 1) / growth)
            for rows in _spans(top, height, int(_TALLEST / growth), overlap):
                for columns in _spans(left, width, int(room / growth), overlap):
                    if growth > 1:
                        part = cast(Ink, cv2.resize(ink[rows, columns], None, fx=growth, fy=growth))
                        pixels = self._scannable(part, *_all_of(part), count)
                    else:
                        pixels = self._scannable(ink, rows, columns, count)
                    yield Piece(pixels, range(first, first + count), (columns.start * growth, rows.start * growth))
            first += count

    def cut(self, to_sheet: Floats, shape: tuple[int, ...], inverted: bool) -> Ink:
        """A picture of that height and width, given where each of its pixels lies on the sheet."""
        # Interpolation alone would miss thin lines where it shrinks by more than half as much again.
        (a, b, _), (c, d, _), _ = to_sheet.tolist()
        halvings = max(math.floor(math.log2(math.sqrt(abs(a * d - b * c)) * self.zoom / 0.75)), 0)
        while len(self._halved) <= halvings:
            ink = np.pad(self._halved[-1], (0, 1)) if min(self._halved[-1].shape) < 2 else self._halved[-1]
            even = ink[: ink.shape[0] & ~1, : ink.shape[1] & ~1]
            self._halved.append(cast(Ink, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)))
        ink = warp(self._halved[halvings], to_sheet, (shape[1], shape[0]), self.zoom * 0.5**halvings)
        return ~ink if inverted else ink

    def on_page(self, to_sheet: Floats, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
        """Which of that picture's pixels lie on the page, or None if all do."""
        height, width = shape
        axes = list(zip(to_sheet.tolist(), self._size, strict=False))
        if all(
            abs(a * width) + abs(b * height) + abs(a * width + b * height + 2 * c - side) <= side
            for (a, b, c), side in axes
        ):
            return None
        y, x = np.ogrid[0.5:height, 0.5:width]
        across, down = (abs(a * x + b * y + c - side / 2) < side / 2 for (a, b, c), side in axes)
        return np.asarray(across & down)

    def patch(self, to_sheet: Floats, shape: tuple[int, int], inverted: bool) -> Pixels:
        """A cut as pixels for the mesh."""
        pixels = self.cut(to_sheet, shape, inverted)
        quantise(pixels, 0, 0, *shape, self._config.pyramid.patch_bits, pixels)
        return pixels

    def _scannable(self, ink: Ink, rows: slice, columns: slice, levels: int) -> Pixels:
        """Quantised, with a margin below that lasts to the deepest level. The device renews the one on the right."""
        height, width = rows.stop - rows.start, columns.stop - columns.start
        below = math.ceil(self._margin * LEVEL_STEP ** (levels - 1))
        pixels = np.empty((height + below, round_up(width + self._margin, BEAT)), np.uint8)
        pixels[height:] = pixels[:height, width:] = 0
        quantise(ink, rows.start, columns.start, height, width, self._config.pyramid.page_bits, pixels)
        if self._despeckling:
            clear_specks(pixels, self._config.pyramid.page_bits, self._despeckling)
        return pixels

"""A mark placed on a page."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats, angle_of, is_mirrored, scale_of
from cnnap.kernels.jit import kernel
from cnnap.marks.mark import Mark
from cnnap.pages import Page
from cnnap.search.detection import Box, Detection
from cnnap.search.scope import size_as_cut

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class _Placed(NamedTuple):
    outline: NDArray[np.float32]
    area: float
    bounds: Bounds


@kernel
def _place(corners: Floats, pose: Floats, outline: NDArray[np.float32]) -> tuple[float, Bounds]:
    left = top = math.inf
    right = bottom = -math.inf
    area = 0.0
    for n in range(len(corners)):
        x = outline[n, 0] = pose[0, 0] * corners[n, 0] + pose[0, 1] * corners[n, 1] + pose[0, 2]
        y = outline[n, 1] = pose[1, 0] * corners[n, 0] + pose[1, 1] * corners[n, 1] + pose[1, 2]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        area += corners[n - 1, 0] * corners[n, 1] - corners[n - 1, 1] * corners[n, 0]
    return abs(area * (pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0])) / 2, (left, top, right, bottom)


@dataclass(frozen=True, eq=False)
class Match:
    mark: Mark
    pose: Floats
    """From the mark's frame to the sheet."""
    score: float
    inverted: bool = False
    trimmed: Floats | None = None
    """Takes the place of the mark's own outline."""

    @cached_property
    def _placed(self) -> _Placed:
        corners = self.mark.shape.outline if self.trimmed is None else self.trimmed
        outline = np.empty(corners.shape, np.float32)
        return _Placed(outline, *_place(corners, self.pose, outline))

    @property
    def outline(self) -> NDArray[np.float32]:
        return self._placed.outline

    @property
    def area(self) -> float:
        return self._placed.area

    @property
    def bounds(self) -> Bounds:
        return self._placed.bounds

    def detection(self, page: Page, top_dpi: float) -> Detection:
        limits = zip(self.bounds, page.dpi * 2, page.ink.shape[::-1] * 2, strict=True)
        left, top, right, bottom = (min(max(round(at * dpi / top_dpi), 0), side) for at, dpi, side in limits)
        box = Box(left, top, right - left, bottom - top)
        stencil = self.mark.stencil
        # Adding zero turns -0.0 into 0.0.
        angle = round(float(angle_of(stencil.unsheared(self.pose @ stencil.placement) @ stencil.to_stencil)), 1) + 0.0
        example = self.mark.example
        scale = float(scale_of(self.pose)) * example.dpi / top_dpi
        if page.dpi_assumed or example.dpi_assumed:
            scale /= size_as_cut(self.mark, page.dpi)
        flips = bool(is_mirrored(self.pose)), self.inverted != example.negative
        return Detection(page.file, page.number, example.label, box, angle, self.score, round(scale, 3), *flips)

"""The outline of an example's ink, and the sizes that follow from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats, turn

_WORTH_LEVELLING = 0.7  # of the upright box's area
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.int32)


def hull_of(pixels: NDArray[np.bool_]) -> Floats:
    """The convex hull of the corners of the pixels that are set, as rows of (x, y)."""
    borders, _ = cv2.findContours(pixels.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = cv2.convexHull(np.concatenate(borders)).reshape(-1, 1, 2) + _CORNERS
    return np.asarray(cv2.convexHull(corners.reshape(-1, 2)), np.float64).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Shape:
    outline: Floats
    """The corners of the ink's convex hull in the mark's frame, as rows of (x, y)."""
    tilt: float
    """The turn that makes the mark lowest."""

    @classmethod
    def of(cls, ink: NDArray[np.uint8]) -> Self:
        outline = hull_of(ink > ink.max() // 8) - np.array(ink.shape[::-1]) / 2
        return cls(outline, float(min(range(-90, 90), key=lambda angle: np.ptp(outline @ turn(angle)[1]))))

    @cached_property
    def side(self) -> float:
        """Square root of the area."""
        return float(np.sqrt(cv2.contourArea(self.outline.astype(np.float32))))

    @cached_property
    def thickness(self) -> float:
        return float(self.extent(self.tilt)[1][1])

    @cached_property
    def levelling(self) -> float:
        """The turn for a long mark that lies aslant, or most of a table of it would be empty. For others it is 0."""
        return self.tilt if self.extent(self.tilt)[1].prod() < _WORTH_LEVELLING * self.extent(0)[1].prod() else 0

    def extent(self, angle: float) -> tuple[Floats, Floats]:
        """The middle of the upright box round the mark when turned, in the mark's frame, and that box's size."""
        turned = self.outline @ turn(angle).T
        return turn(-angle) @ (turned.min(0) + turned.max(0)) / 2, np.ptp(turned, axis=0)

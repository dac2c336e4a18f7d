"""A mark's stencil laid on a page, and moved to where it fits best."""

from operator import attrgetter
from typing import Self

import cv2
import numpy as np

from cnnap.geometry import Floats, angle_of, apply, distortion, is_mirrored, scale_of
from cnnap.marks.shape import hull_of
from cnnap.search.align import align
from cnnap.search.likeness import is_refilled
from cnnap.search.sheet import Sheet
from cnnap.search.yardstick import Yardstick

_NEARBY = np.ones((5, 5), np.uint8)
_likeness = attrgetter("likeness")


def _strangeness(pose: Floats) -> float:
    return float(is_mirrored(pose) + abs(angle_of(pose)) / 200)


class Overlay:
    def __init__(self, sheet: Sheet, yardstick: Yardstick, inverted: bool, to_sheet: Floats) -> None:
        """``to_sheet`` says where the stencil's pixels lie."""
        self._sheet = sheet
        self._yardstick = yardstick
        self._inverted = inverted
        self._to_sheet = to_sheet
        self._stencil = yardstick.mark.stencil
        self._settings = yardstick.settings
        self._seen = sheet.cut(to_sheet, self._stencil.ink.shape, inverted)
        self.likeness = yardstick.likeness.of(self._seen, sheet.on_page(to_sheet, self._seen.shape))

    @property
    def pose(self) -> Floats:
        return self._to_sheet @ self._stencil.to_stencil

    def _moved(self, move: Floats) -> Self:
        return type(self)(self._sheet, self._yardstick, self._inverted, self._to_sheet @ move)

    def _better_place(self) -> Floats:
        return align(self._stencil, self._seen, self._settings.aligning)

    def aligned(self, most_distortion: float) -> Self:
        overlay, settings = self, self._settings.aligning
        for _ in range(2):
            move = overlay._better_place()
            distorted = distortion(overlay._to_sheet @ move) > most_distortion
            if distorted or not 1 / settings.most_resizing < scale_of(move) < settings.most_resizing:
                break
            moved = overlay._moved(move)
            gain = moved.likeness - overlay.likeness
            if gain > -settings.same_likeness:
                overlay = moved
            if gain < settings.same_likeness or overlay.likeness < settings.worth_repeating:
                break
        return overlay

    def slid(self) -> Self:
        """A mark of parallel lines is held by its ends alone, which are soon out of an alignment's reach."""
        best = self
        for stretches in self._yardstick.stretches:
            best = max((best, *map(best._moved, stretches)), key=_likeness)
        return best if best is self else max(best, best._moved(best._better_place()), key=_likeness)

    def plainest(self) -> Self:
        """The best way round for a mark that is nearly symmetric, and of equals, the one least turned or mirrored."""
        variety, margin = self._yardstick.mark.example.variety, self._settings.aligning.same_likeness
        to_stencil = self._stencil.to_stencil
        moves = (move for move in self._yardstick.symmetries if variety.allows(self._to_sheet @ move @ to_stencil))
        others = [overlay._moved(overlay._better_place()) for overlay in map(self._moved, moves)]
        return max(self, *others, key=lambda each: each.likeness - margin * _strangeness(each.pose)) if others else self

    def trimmed_outline(self) -> Floats | None:
        """The mark's outline less any scraps that only its crop has, such as the end of a line beside it."""
        stencil, mark, faint = self._stencil, self._yardstick.mark, self._settings.faint
        if mark.example.negative:
            return None
        own = stencil.ink > faint * stencil.ink.max()
        there = own & (cv2.dilate(self._seen, _NEARBY) > int(faint * self._seen[own].max()))
        if not 1 - self._settings.scraps < stencil.ink[there].sum() / stencil.ink[own].sum() < 1:
            return None
        bounds = apply(stencil.placement, hull_of(there)).astype(np.float32)
        area, trimmed = cv2.intersectConvexConvex(bounds, mark.shape.outline.astype(np.float32))
        return np.asarray(trimmed, np.float64).reshape(-1, 2) if area > 0 else None

    def is_refilled(self) -> bool:
        return is_refilled(self._stencil, self._seen, self._settings.refill)

"""Marks that differ only in a detail, such as one crest over different names.

They vote in the same cells, and a cell reports one label. So the mesh must be told to try the others.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats, affine, symmetries_about, warp
from cnnap.marks.checking import Verifying
from cnnap.marks.mark import Mark
from cnnap.search.match import Match

_SIDE = 16
_BLUR = 0.8


def _thumbnail(mark: Mark) -> NDArray[np.float32]:
    small = cv2.resize(mark.example.ink, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    soft = np.asarray(cv2.GaussianBlur(small, (0, 0), _BLUR), np.float32)
    soft -= soft.mean()
    return soft / np.float32(max(float(np.linalg.norm(soft)), 1))


class Twins:
    def __init__(self, marks: Sequence[Mark], settings: Verifying) -> None:
        self._marks = marks
        self._settings = settings
        self._twins_of = cache(self._find)

    @cached_property
    def _thumbnails(self) -> NDArray[np.float32]:
        return np.array([_thumbnail(mark).ravel() for mark in self._marks])

    def _find(self, mark: Mark) -> dict[Mark, Floats]:
        """Each twin, with the map from its frame to the mark's. Examples may have been cut at different angles."""
        own, size = _thumbnail(mark), np.array(mark.example.ink.shape[::-1])
        best: dict[Mark, float] = {}
        maps: dict[Mark, Floats] = {}
        most_reshaping = self._settings.twin_reshaping
        for move in symmetries_about(np.full(2, _SIDE / 2)):
            linear, undone = move[:2, :2], warp(own, move, (_SIDE, _SIDE))
            likenesses = self._thumbnails @ undone.ravel()
            for number in np.flatnonzero(likenesses >= self._settings.twin_likeness).tolist():
                twin = self._marks[number]
                along, down = size / (abs(linear) @ twin.example.ink.shape[::-1])
                reshapes = not 1 / most_reshaping < along / down < most_reshaping
                if twin is mark or reshapes or not twin.example.variety.allows(linear):
                    continue
                if likenesses[number] > best.get(twin, 0) + self._settings.twin_turning:
                    best[twin] = likenesses[number]
                    maps[twin] = affine(np.diag([along, down]) @ linear)
        return maps

    def propose(self, match: Match) -> Iterator[Match]:
        """Each mark that looks much like the match's, in its place."""
        for twin, to_mark in self._twins_of(match.mark).items():
            if match.inverted in twin.example.polarities:
                yield Match(twin, match.pose @ to_mark, 0.0, match.inverted)

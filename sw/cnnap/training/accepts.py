"""Chooses the words that each cell of a mark accepts."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.words import WordScanner, vector_vocabulary
from cnnap.devices.interface import Vocabulary
from cnnap.geometry import Floats
from cnnap.kernels.jit import kernel
from cnnap.spec.config import BLANK
from cnnap.training.views import Views


class Accepted(NamedTuple):
    accepts: NDArray[np.bool_]
    """[row, column, column of CMM 1]."""
    expected: Floats
    """[row, column]: the share of the views that are accepted."""


@kernel
def _choose(
    seen: NDArray[np.uint16], common: Floats, shares: tuple[float, float, float], accepts: NDArray[np.bool_]
) -> float:
    """Takes the words most typical of the cell until they cover enough of ``seen`` [view, point]."""
    coverage, rarity, least_inked = shares
    share, inked = np.zeros(len(common)), 0
    for column in seen.ravel():
        share[column] += 1
        inked += column != BLANK
    if inked < least_inked * seen.size:
        return 0.0
    share[BLANK] = 0
    candidates, covered = np.flatnonzero(share), 0.0
    merit = share[candidates] / np.sqrt(common[candidates])
    while covered < coverage * inked and merit.max() > 0:
        column = candidates[merit.argmax()]
        merit[merit.argmax()], covered = 0, covered + share[column]
        accepts[column] = share[column] / inked > rarity * common[column]
    matched = 0
    for view in range(len(seen)):
        whole = True
        for point in range(seen.shape[1]):
            whole &= accepts[seen[view, point]]
        matched += whole
    return matched / len(seen)


@kernel
def _choose_all(
    seen: NDArray[np.uint16], common: Floats, shares: tuple[float, float, float], accepts: NDArray[np.bool_]
) -> Floats:
    expected = np.zeros(len(seen))
    for cell in range(len(seen)):
        expected[cell] = _choose(seen[cell], common, shares, accepts[cell])
    return expected


class Teacher:
    """Reads views with a vocabulary, knowing how common each word is on ordinary pages."""

    def __init__(self, vocabulary: Vocabulary, common: Floats) -> None:
        self.config, self.common = vocabulary.config, common
        self._scanner, self._cmm = WordScanner(self.config, 1), vector_vocabulary(vocabulary)
        self._lead = self.config.words.window - 1 + 2 * self.config.pyramid.blur
        """The last row and column of the first window that is whole."""
        self.centre = 0.5 - self._lead / 2
        """Where the middle of a window lies, from the start of its last pixel."""

    def learn(
        self,
        views: Views,
        linear: Floats,
        pivot: Floats,
        cells: NDArray[np.int64],
        pitch: int,
        phases: int,
        inverted: bool = False,
    ) -> Accepted:
        """Learns a grid of (columns, rows) cells with ``pivot`` in its middle. Each sees phases x phases windows."""
        columns, rows = cells.tolist()
        width, height = self._lead + columns * pitch, self._lead + rows * pitch
        middle = (np.array([width, height]) - (pitch - phases)) / 2
        drawn, ignored = views.draw(linear, pivot, middle, (width, height))
        if inverted:
            drawn = np.uint8(2**self.config.pyramid.grey_bits - 1) - drawn
        count = len(drawn)
        side_by_side = np.ascontiguousarray(drawn.transpose(1, 0, 2)).reshape(height, count * width)
        words = self._scanner.words(side_by_side, self._cmm).reshape(height, count, width, -1)
        if ignored.any():
            words *= ~self._touched(ignored)[:, None, :, None]
        whole = words[self._lead :, :, self._lead :].reshape(rows, pitch, count, columns, pitch, -1)
        seen = whole[:, :phases, :, :, :phases].transpose(0, 3, 1, 2, 4, 5).reshape(rows * columns, -1, words.shape[-1])
        accepts = np.zeros((rows, columns, len(self.common)), np.bool_)
        sampling = views.sampling
        expected = _choose_all(
            np.ascontiguousarray(seen),
            self.common,
            (float(sampling.coverage), float(sampling.rarity), float(sampling.least_inked)),
            accepts.reshape(rows * columns, -1),
        )
        return Accepted(accepts, expected.reshape(rows, columns))

    def _touched(self, ignored: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The windows, by their last pixel, that have an ignored one inside their rim."""
        rim = self.config.words.rim + self.config.pyramid.blur
        inside = np.pad(np.ones((self._lead + 1 - 2 * rim,) * 2, np.uint8), rim)
        return np.asarray(cv2.dilate(ignored.astype(np.uint8), inside, anchor=(self._lead, self._lead)) > 0)

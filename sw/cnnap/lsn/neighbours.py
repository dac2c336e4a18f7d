"""The CMM from which a cell's neighbours recall the parts that it may be.

It has a column for each part of each object. A row stands for a word at one offset in the neighbourhood, or for a label
at one offset. Summing the rows that a neighbourhood selects gives every part's local support at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import RowLists
from cnnap.errors import InputError
from cnnap.kernels.jit import aligned, kernel
from cnnap.spec.config import BLANK, Config, round_up

Numbers = NDArray[np.int64]
Words = NDArray[np.uint16]
"""[row, column, point]."""
Labels = NDArray[np.int32]
"""[row, column]: the number of a part, or NO_LABEL."""

NO_LABEL = -1

_ROW_BITS = 512  # a device takes rows that are padded to this
_MOST_BYTES = 2 << 30


class Parts(NamedTuple):
    """Where each part lies among the templates."""

    objects: Numbers
    rows: Numbers
    columns: Numbers


@kernel
def _associate(
    weights: NDArray[np.uint8],
    numbers: Numbers,
    places: Numbers,
    taught: RowLists,
    radius: int,
    slack: int,
) -> None:
    """Teaches each part the symbols of its neighbours, which may stray by ``slack``. Weights are [offset, symbol]."""
    _, height, width = numbers.shape
    side = 2 * radius + 1
    for offset in range(side * side):
        down, along = offset // side - radius, offset % side - radius
        stray = slack if down or along else 0
        for part in range(len(places)):
            own, row, column = places[part, 0], places[part, 1] + down, places[part, 2] + along
            for y in range(max(row - stray, 0), min(row + stray + 1, height)):
                for x in range(max(column - stray, 0), min(column + stray + 1, width)):
                    neighbour = numbers[own, y, x]
                    if neighbour != NO_LABEL:
                        for n in range(taught.starts[neighbour], taught.starts[neighbour + 1]):
                            weights[offset, taught.rows[n], part >> 3] |= 1 << (part & 7)


@kernel
def _select(
    words: Words, labels: Labels, cells: Numbers, offsets: Numbers, first_rows: Numbers, codes: Numbers
) -> RowLists:
    """``words`` and ``labels`` have their cells in one line. ``first_rows`` is [offset, (of words, of labels)]."""
    points = words.shape[1]
    rows = np.empty(len(cells) * len(offsets) * (points + 1) + 1, np.int32)
    starts = np.zeros(len(cells) + 1, np.int64)
    end = 0
    for n in range(len(cells)):
        for point in range(points):
            for offset in range(len(offsets)):
                word = words[cells[n] + offsets[offset], point]
                rows[end] = first_rows[offset, 0] + word
                end += word != BLANK
        for offset in range(len(offsets) if len(labels) else 0):
            label = labels[cells[n] + offsets[offset]]
            if label != NO_LABEL:
                rows[end] = first_rows[offset, 1] + codes[label]
                end += 1
        starts[n + 1] = end
    return RowLists(rows[:end], starts)


class Neighbours:
    """Trained from templates' ``accepts``. With no ``slack`` it has only the rows of words."""

    def __init__(self, config: Config, accepts: NDArray[np.uint8], slack: int | None = None) -> None:
        self.radius = config.mesh.radius
        steps = np.arange(-self.radius, self.radius + 1)
        self._downs: Numbers = steps.repeat(len(steps))
        self._alongs: Numbers = np.tile(steps, len(steps))
        present = np.asarray(accepts.any(-1))
        self.parts = Parts(*present.nonzero())
        self.sizes: Numbers = present.sum((1, 2))
        """The number of parts in each object."""
        count, grid = len(self.parts.objects), present[0].size
        # Objects share the rows of labels, each in an order of its own, so one's votes for another are only noise.
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(grid), (len(present), 1)), axis=1)
        self._codes = orders.reshape(present.shape)[present]

        offsets, words, labels = config.mesh.neighbours, config.words.columns, 0 if slack is None else grid
        shape = offsets * (words + labels), round_up(max(count, 1), _ROW_BITS) // 8
        if shape[0] * shape[1] > _MOST_BYTES:
            raise InputError(
                f"the method lsn would need a memory of {shape[0] * shape[1] / 2**30:.1f} GiB for this model's "
                f"{len(present):,} poses, and its limit is {_MOST_BYTES >> 30}; use cascade, or fewer labels or angles"
            )
        self.weights = aligned(np.broadcast_to(np.uint8(0), shape))
        self._first_rows = np.arange(offsets)[:, None] * [words, labels] + [0, offsets * words]

        numbers = np.where(present, present.cumsum().reshape(present.shape) - 1, NO_LABEL)
        places = np.column_stack(self.parts)
        owners, accepted = np.unpackbits(accepts[present], axis=-1, bitorder="little").view(np.bool_).nonzero()
        taught = RowLists(accepted.astype(np.int32), np.searchsorted(owners, np.arange(count + 1)))
        of_words, of_labels = np.split(self.weights, [offsets * words])
        _associate(of_words.reshape(offsets, words, -1), numbers, places, taught, self.radius, 0)
        if slack is not None:
            taught = RowLists(self._codes.astype(np.int32), np.arange(count + 1))
            _associate(of_labels.reshape(offsets, labels, -1), numbers, places, taught, self.radius, slack)

    def accept(self, parts: NDArray[np.int32], words: Words) -> NDArray[np.bool_]:
        """Whether each part accepts its word, of [part, point]."""
        rows = self._first_rows[len(self._first_rows) // 2, 0] + words
        return np.asarray((self.weights[rows, parts[:, None] >> 3] >> (parts[:, None] & 7) & 1).all(1))

    def offsets(self, width: int) -> Numbers:
        """From a cell to each of its neighbourhood, in a grid of that width."""
        return self._downs * width + self._alongs

    def select(self, words: Words, cells: Numbers, labels: Labels | None = None) -> RowLists:
        """The rows that each cell's neighbourhood selects. Cells are flat indices, a radius or more from any edge."""
        line = np.zeros(0, np.int32) if labels is None else labels.ravel()
        offsets = self.offsets(words.shape[1])
        return _select(words.reshape(-1, words.shape[2]), line, cells, offsets, self._first_rows, self._codes)

"""How CMM 2 lies in memory, with a lane for each cell of the grid and a bit for each plane.

The *screen* is a coarser copy of CMM 2, which ORs the rows that a word recalls for a *block* of 2 x 2 cells. A block's
votes are thus at least those of any of its cells, and only the few blocks that pass need their own votes counted. A
*place* is a column of blocks, and a *strip* two rows of them.

Neighbouring rows overlap in memory wherever they can, which keeps both tables within a small second-level cache.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.kernels.jit import constant, kernel, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import VoteConfig, round_up

STRIP = 4
"""Rows of cells in a strip."""

TILE = 4
"""Cells across a tile, the two blocks whose votes are counted together."""

VectorRows = NDArray[np.uint32]
"""For each column of CMM 1, and a blank one after them: its screen and then its rows, with zeros round each.

The screen is [whether the word is on the right of its place, whether an odd row, whether an odd block, row // 2 + 1,
block // 2].
"""


class Grid(NamedTuple):
    votes: VoteConfig
    word_points: int

    @property
    def places(self) -> int:
        """How many places a word votes for, along a row."""
        return self.votes.columns // 2 + 1

    @property
    def lanes(self) -> int:
        """Of a vector that holds a row of cells, or a strip's blocks."""
        return round_up(2 * self.places, 16)

    @property
    def quarter(self) -> int:
        return self.lanes // 4

    @property
    def screen_rows(self) -> int:
        """Rows of words that vote in a strip."""
        return self.votes.rows + STRIP - 1

    @property
    def screen_run(self) -> int:
        """Lanes in an eighth of a word's screen."""
        return (self.votes.rows // 2 + 2) * self.quarter

    @property
    def row_stride(self) -> int:
        return self.votes.columns + TILE

    @property
    def first_row(self) -> int:
        return 8 * self.screen_run + max(self.row_stride + TILE, self.quarter)

    @property
    def word_stride(self) -> int:
        return round_up(self.first_row + self.votes.rows * self.row_stride + max(self.row_stride, self.lanes), 16)

    @property
    def cell_depth(self) -> int:
        """Slices of a cell's votes. They start so full that the last is set just when the votes pass the floor."""
        return max((self.votes.rows * self.votes.columns).bit_length(), 8) + 1

    @property
    def block_depth(self) -> int:
        """The same for a block. Floors above a quarter of the grid are rare, so the screen lowers them."""
        return min((self.votes.rows * self.votes.columns // 4 + 1).bit_length(), 8) + 1


@step
def _lay_out_word(grid: Grid, rows: Buffer, words: Value, word: Value, vectors: Buffer) -> None:
    config = grid.votes
    lanes = grid.lanes
    size = words * (config.rows * config.columns)
    starts = [(words * row + word) * config.columns for row in range(config.rows)]
    labels = [rows.load_first(start, lanes, size - start) for start in starts]
    zero = labels[0].like(0)
    own = vectors.from_index(word * grid.word_stride)

    def picked(row: Value, columns: range) -> Value:
        return row.shuffled([column if 0 <= column < config.columns else lanes for column in columns], zero)

    for number, row in enumerate(labels):
        own[grid.first_row + number * grid.row_stride] = picked(row, range(lanes))
    for number, (this, before) in enumerate(zip([*labels, zero], [zero, *labels], strict=True)):
        for right, odd in product((0, 1), (0, 1)):
            first = config.columns - 2 * grid.places + right + 2 * odd
            one, other = (picked(this | before, range(first + n, first + n + lanes, 4)) for n in (0, 1))
            run = 4 * right + 2 * (number % 2) + odd
            own[run * grid.screen_run + (number // 2 + 1) * grid.quarter] = one | other


@cache
def compile_layout(grid: Grid) -> Callable[[NDArray[np.uint32], VectorRows], None]:
    key = constant(grid)

    @kernel
    def lay_out(rows: NDArray[np.uint32], vectors: VectorRows) -> None:
        for word in range(rows.shape[1]):
            _lay_out_word(key, rows, rows.shape[1], word, vectors)

    return lay_out

"""A level's words without its blanks, so that paper casts no votes and costs no time.

Each column of places has a list of its words, from the top down. The words that a grid covers are then one run of
each list.
"""

from collections.abc import Callable
from functools import cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.bits import lowest_bit, without_lowest_bit
from cnnap.devices.golden.grid import STRIP, Grid
from cnnap.devices.golden.words import Words
from cnnap.kernels.jit import constant, kernel, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import BLANK, NEVER, round_up

PLACES = 32
"""Places in a vector. A row has a whole number of vectors, and one more place at least than its cells need."""

Entries = NDArray[np.uint32]
"""[CMM 2 or its screen, word, point]: where its row lies in VectorRows, for the level's first cell."""

Firsts = NDArray[np.uint32]
"""[row, place]: the first entry that the place's grid covers. The last is just before that a grid's height below."""

Bounds = NDArray[np.uint8]
"""[strip, place]: the most words, up to NEVER, on the grids of any place that this one's words vote for."""


class WordLists(NamedTuple):
    entries: Entries
    firsts: Firsts
    bounds: Bounds
    rows: int
    columns: int


def longest_run(grid: Grid) -> int:
    """The most words of one place that vote in a row of blocks. So many may be read past the end of any run."""
    return round_up(2 * (grid.votes.rows + 1), 8)


@step
def _inked_cells(grid: Grid, words: Buffer, cell: Value, cells: Value, remaining: Value) -> Value:
    """A bit for each of the row's next cells. A code with BLANK in it recalls nothing, so one point tells enough."""
    points = grid.word_points
    codes = words.load_first(cell * points, 2 * PLACES * points, (cells - cell) * points)
    inked = codes.shuffled(range(0, codes.lanes, points)).differs(BLANK).packed()
    return inked & ~inked.like(0) >> (inked.like(2 * PLACES) - remaining.at_most(2 * PLACES))


@step
def _count_words(inked: Value, counts: Buffer, place: Value) -> None:
    both = inked.split(1).resized(8).packed().split(16)
    counts[place] = counts.load(place, PLACES) + ((both + (both >> 8)) & 3).resized(32)


@step
def _count_covered(firsts: Buffer, at: Value, below: Value, covered: Buffer, place: Value) -> None:
    covered[place] = (firsts.load(at + below, PLACES) - firsts.load(at, PLACES)).at_most(NEVER)


@step
def _count_on_grids(grid: Grid, covered: Buffer, place: Value, on_grid: Buffer) -> None:
    on_grid[place] = reduce(add, (covered.load(place + n, PLACES) for n in range(grid.places))).at_most(NEVER)


@step
def _most_ahead(grid: Grid, values: Buffer, place: Value, most: Buffer, at: Value) -> None:
    """For a vector of places: the largest value among the places that each one's words vote for."""
    most[at] = reduce(Value.at_least, (values.load(place + n, PLACES) for n in range(grid.places)))


@cache
def compile_lists(grid: Grid) -> Callable[[Words], tuple[Entries, Firsts, Bounds]]:
    key = constant(grid)
    points = grid.word_points
    spare = longest_run(grid)
    row_stride = grid.row_stride
    reach = grid.places
    grid_rows = grid.votes.rows
    screen_rows = grid.screen_rows
    word_stride = grid.word_stride
    first_row = grid.first_row
    screen_run = grid.screen_run
    quarter = grid.quarter

    @kernel
    def list_words(words: Words) -> tuple[Entries, Firsts, Bounds]:
        height, width, _ = words.shape
        strips = -(-height // STRIP)
        places = (width + 1) // 2
        stride = (places // PLACES + 1) * PLACES
        inked = np.zeros((strips * STRIP, stride // PLACES), np.int64)
        ends = np.zeros(stride, np.uint32)
        for y in range(height):
            for x in range(0, width, 2 * PLACES):
                cells = _inked_cells(key, words, y * width + x, height * width, width - x)
                inked[y, x // (2 * PLACES)] = cells
                _count_words(cells, ends, x // 2)
        total = 0
        for place in range(stride):
            length = ends[place]
            ends[place] = total
            total += length

        entries = np.empty((2, total + spare, points), np.uint32)
        firsts = np.empty((strips * STRIP + grid_rows + 1, stride), np.uint32)  # the spare row is read, but not used
        for y in range(-grid_rows, strips * STRIP):
            row = y + grid_rows - 1
            in_rows = np.uint32(first_row + row * row_stride)
            in_screen = np.uint32(row % 2 * 2 * screen_run + row // 2 * quarter)
            for vector in range(stride // PLACES if y >= 0 else 0):
                cells = inked[y, vector]
                while cells:
                    column = np.uint32(vector * 2 * PLACES + lowest_bit(cells))
                    cells = without_lowest_bit(cells)
                    entry = ends[column >> 1]
                    ends[column >> 1] = entry + 1
                    for point in range(points):
                        own = words[np.uint32(y), column, point] * word_stride
                        entries[0, entry, point] = own + in_rows + column
                        entries[1, entry, point] = own + in_screen + (column & 1) * 4 * screen_run
            for place in range(stride):
                firsts[y + grid_rows, place] = ends[place]

        bounds = np.zeros((strips, stride + PLACES), np.uint8)
        covered = np.zeros(stride + reach, np.uint16)
        on_grid = np.zeros(stride + reach, np.uint8)
        for strip in range(strips):
            for place in range(0, stride, PLACES):
                _count_covered(firsts, strip * STRIP * stride + place, screen_rows * stride, covered, place + reach - 1)
            for place in range(0, stride, PLACES):
                _count_on_grids(key, covered, place, on_grid)
            for place in range(0, stride, PLACES):
                _most_ahead(key, on_grid, place, bounds, strip * (stride + PLACES) + place)
            for place in range(places, stride):
                bounds[strip, place] = 0
        return entries, firsts, bounds

    return list_words

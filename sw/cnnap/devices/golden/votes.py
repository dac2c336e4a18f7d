"""The generalised Hough transform: CMM 2 recalls object labels at each offset from a word, and they accumulate."""

from collections.abc import Callable
from functools import cache, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.bits import lowest_bit, without_lowest_bit
from cnnap.devices.golden.counters import set_start
from cnnap.devices.golden.grid import STRIP, TILE, Grid, VectorRows, compile_layout
from cnnap.devices.golden.scratch import aligned_bytes
from cnnap.devices.golden.screen import screen_strip
from cnnap.devices.golden.threshold import lane_n_point
from cnnap.devices.golden.tiles import count_tile, room_for_voters
from cnnap.devices.golden.word_lists import PLACES, Bounds, Entries, Firsts, WordLists, compile_lists
from cnnap.devices.golden.words import Words
from cnnap.kernels.jit import constant, kernel, read_only, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import NEVER, Config

Cells = NDArray[np.uint32]
"""Labelled cells in raster order, each as (row, column, code, strength)."""

_PLANES = 32


@step
def _set_starts(grid: Grid, floors: Buffer, cells: Buffer, blocks: Buffer) -> Value:
    """Returns the lowest floor."""
    levels = floors.load(0, grid.votes.planes).resized(32)
    set_start(levels, grid.cell_depth, cells)
    set_start(levels, grid.block_depth, blocks)
    return ~(~levels).max()


@step
def _passed_places(passed: Buffer, at: Value) -> Value:
    return passed.load(at, PLACES).differs(0).packed()


@step
def _label(
    grid: Grid, counts: Buffer, hit: Value, lane: Value, votes: Buffer, at: Value, cells: Buffer, cell: Value
) -> None:
    """Writes the cell's code and strength, and raises ``votes`` to by how many each plane exceeds its floor."""
    config, depth = grid.votes, grid.cell_depth
    words = (counts[(hit * depth + n) * (2 * TILE) + lane] for n in range(depth))
    *slices, passed = (word.resized(_PLANES).split(1) for word in words)
    excess = passed.resized(16)
    for n, bits in enumerate(slices):
        excess = bits.choose(excess + (1 << n), excess)
    excess = passed.choose(excess, 0)
    votes[at] = votes.load(at, config.planes).at_least(excess.shuffled(range(config.planes)))
    planes, strengths = lane_n_point(excess, config.rows * config.columns, config.points + config.subtract_rival)
    cells[4 * cell + 2] = reduce(or_, (plane.like(1) << plane for plane in planes[: config.points]))
    cells[4 * cell + 3] = strengths[config.points - 1] - (strengths[-1] if config.subtract_rival else 0)


@cache
def _compile(grid: Grid) -> Callable[..., int]:
    key = constant(grid)
    depth = grid.cell_depth
    planes = grid.votes.planes
    most_voters = room_for_voters(grid)

    @kernel
    def accumulate(
        cmm: VectorRows,
        entries: Entries,
        firsts: Firsts,
        bounds: Bounds,
        height: int,
        width: int,
        floors: NDArray[np.uint8],
        cells: Cells,
        votes: NDArray[np.uint16],
    ) -> int:
        """Lists the labelled ``cells`` and counts them.

        ``votes`` takes each plane's excess: cell by cell, or if it has one cell, the most.
        """
        stride = firsts.shape[1]
        start = np.empty(depth + 1, np.uint32)
        screen_start = np.empty_like(start)
        floor = min(_set_starts(key, floors, start, screen_start), NEVER - 1)
        in_rows, in_screen = entries[0], entries[1]
        passed = np.empty(2 * stride, np.uint8)
        voters = np.empty(most_voters, np.uint32)
        counts = np.empty((stride // 2 + 1, depth, 2 * TILE), np.uint32)
        hit_columns = np.empty(len(counts), np.int64)
        count = 0
        for top in range(0, height, 2):
            if top % STRIP == 0:
                passed.fill(0)
                screen_strip(key, cmm, in_screen, firsts, stride, top, screen_start, bounds, floor, passed)
            hits = uncounted = 0
            for first in range(0, stride, PLACES):
                places = _passed_places(passed, top % STRIP // 2 * stride + first)
                while places:
                    place = first + lowest_bit(places)
                    places = without_lowest_bit(places)
                    if place >= uncounted:
                        uncounted = place + 2
                        hit_columns[hits] = 2 * place
                        hits += count_tile(key, cmm, in_rows, firsts, stride, top, place, start, voters, counts, hits)
            for y in range(top, min(top + 2, height)):
                for hit in range(hits):
                    for x in range(hit_columns[hit], min(hit_columns[hit] + TILE, width)):
                        lane = (y - top + 1) * TILE - 1 - (x - hit_columns[hit])
                        if counts[hit, depth - 1, lane]:
                            cells[count, 0] = y
                            cells[count, 1] = x
                            at = (y * width + x) * planes if votes.size > planes else 0
                            _label(key, counts, hit, lane, votes, at, cells, count)
                            count += 1
        return count

    return accumulate


class Voter:
    """Casts the votes of a level's words, which are listed once for any number of loads of CMM 2."""

    def __init__(self, config: Config) -> None:
        grid = Grid(config.votes, config.words.points)
        self._list_words = compile_lists(grid)
        self._lay_out = compile_layout(grid)
        self._accumulate = _compile(grid)
        self._bank_shape = config.votes.rows, config.words.columns, config.votes.columns
        self._lanes = (config.words.columns + 1) * grid.word_stride
        self._planes = config.votes.planes
        self._unread = np.zeros((1, 1, self._planes), np.uint16)

    def list_words(self, words: Words) -> WordLists:
        return WordLists(*self._list_words(words), *words.shape[:2])

    def lay_out(self, rows: NDArray[np.uint32], reused: VectorRows | None = None) -> VectorRows:
        """Lays out a bank's rows, over an earlier result if one is given.

        Doing so for each scan is quicker than keeping them: they are three times the size, and end up in the cache.
        """
        if rows.shape != self._bank_shape:
            raise ValueError(f"this configuration needs a bank of shape {self._bank_shape}, not {rows.shape}")
        if reused is None:
            reused = aligned_bytes(4 * self._lanes).view(np.uint32)
            reused.fill(0)
        self._lay_out(read_only(rows.astype(np.uint32, copy=False)), reused)
        return reused

    def label_cells(self, cmm: VectorRows, words: WordLists, floors: NDArray[np.uint8], cells: Cells) -> int:
        """Lists the cells where a plane passes its floor, and counts them."""
        return self._accumulate(cmm, *words, floors, cells, self._unread)

    def votes(self, cmm: VectorRows, words: WordLists) -> NDArray[np.uint16]:
        votes = np.zeros((words.rows, words.columns, self._planes), np.uint16)
        self._accumulate(cmm, *words, np.zeros(self._planes, np.uint8), room_for_cells(words), votes)
        return votes

    def most_votes(self, cmm: VectorRows, words: WordLists, floors: NDArray[np.uint8]) -> NDArray[np.uint16]:
        """[plane]: the most that any cell gets, or the floor if that is more."""
        excess = np.zeros_like(self._unread)
        self._accumulate(cmm, *words, floors, room_for_cells(words), excess)
        return np.asarray(excess[0, 0] + floors)


def room_for_cells(words: WordLists) -> Cells:
    return np.empty((words.rows * words.columns, 4), np.uint32)

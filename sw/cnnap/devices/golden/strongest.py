"""The column of a CMM that most exceeds a level of its own.

Each column's bit-sliced sum starts at half its range less the level, so the top slice shows which have reached theirs.
Few patterns reach any, and their sums are never unpacked.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.sums import sum_rows
from cnnap.devices.golden.threshold import sliced_n_point
from cnnap.devices.interface import RowLists
from cnnap.kernels.jit import constant, kernel, step
from cnnap.kernels.simd import Buffer, Value

Lanes = NDArray[np.uint64]

_LANES = 4
_BLOCK = 64 * _LANES  # columns


@step
def _add(shape: tuple[int, int], weights: Buffer, rows: Buffer, at: Value, block: Value, sums: Buffer) -> None:
    """``shape`` is the number of rows, whose places are in ``rows`` from ``at`` on, and of slices."""
    count, depth = shape
    own = sums.from_index(block * (depth * _LANES))
    addends = [weights.load(rows[at + n] + block * _LANES, _LANES) for n in range(count)]
    for n, bits in enumerate(sum_rows(addends, [own.load(n * _LANES, _LANES) for n in range(depth)], depth)):
        own[n * _LANES] = bits


@step
def _copy(depth: int, source: Buffer, block: Value, sums: Buffer) -> None:
    sums[block * (depth * _LANES)] = source.load(block * (depth * _LANES), depth * _LANES)


@step
def _reached(depth: int, sums: Buffer, block: Value) -> Value:
    return sums.load((block * depth + (depth - 1)) * _LANES, _LANES).any()


@step
def _best(depth: int, sums: Buffer, block: Value) -> Value:
    """The block's largest sum, times _BLOCK, plus its column."""
    [column], [total] = sliced_n_point([sums.load((block * depth + n) * _LANES, _LANES) for n in range(depth)], 1)
    return total * _BLOCK + column


@kernel
def _head_starts(levels: NDArray[np.uint16], depth: int) -> tuple[Lanes, NDArray[np.int64]]:
    """[block, slice, lane], and the blocks that have a level within reach."""
    slices = np.zeros((-(-len(levels) // _BLOCK), depth, _LANES), np.uint64)
    live = np.zeros(len(slices), np.bool_)
    for column in range(len(levels)):
        start = (1 << (depth - 1)) - np.int64(levels[column])
        if start > 0:
            block = column // _BLOCK
            live[block] = True
            for n in range(depth):
                slices[block, n, column // 64 % _LANES] |= np.uint64(start >> n & 1) << np.uint64(column % 64)
    return slices, np.flatnonzero(live)


@cache
def _contest(depth: int) -> Callable[..., None]:
    slices, eight, three, one = constant(depth), *(constant((count, depth)) for count in (8, 3, 1))

    @kernel
    def contest(
        weights: Lanes,
        rows: NDArray[np.int32],
        starts: NDArray[np.int64],
        levels: NDArray[np.uint16],
        columns: NDArray[np.int32],
    ) -> None:
        half = 1 << (depth - 1)
        head_starts, blocks = _head_starts(levels, depth)
        lowest = levels.min() if len(levels) else half
        sums = np.empty_like(head_starts)
        places = np.empty(half, np.int64)
        for pattern in range(len(columns)):
            count = starts[pattern + 1] - starts[pattern]
            if count < lowest:
                continue
            for n in range(count):
                places[n] = np.int64(rows[starts[pattern] + n]) * weights.shape[1]
            for block in blocks:
                _copy(slices, head_starts, block, sums)
            at = 0
            while at + 8 <= count:
                for block in blocks:
                    _add(eight, weights, places, at, block, sums)
                at += 8
            while at + 3 <= count:
                for block in blocks:
                    _add(three, weights, places, at, block, sums)
                at += 3
            while at < count:
                for block in blocks:
                    _add(one, weights, places, at, block, sums)
                at += 1
            most = 0
            for block in blocks:
                if _reached(slices, sums, block):
                    best = _best(slices, sums, block)
                    if best // _BLOCK > most:
                        columns[pattern] = block * _BLOCK + best % _BLOCK
                        most = best // _BLOCK

    return contest


def strongest(weights: NDArray[np.uint8], inputs: RowLists, levels: NDArray[np.uint16]) -> NDArray[np.int32]:
    counts = np.diff(inputs.starts)
    winners = np.full(len(counts), -1, np.int32)
    needed = int(counts.max(initial=0)).bit_length() + 1
    depth = max(needed + needed % 2, 6)  # each depth is compiled apart
    _contest(depth)(weights.view(np.uint64), *inputs, levels, winners)
    return winners

"""Bit-sliced counters of votes, whose last slice tells which planes have passed their floors."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, or_

from cnnap.devices.golden.sums import Slices, sum_rows
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import NEVER


def set_start(floors: Value, depth: int, start: Buffer) -> None:
    """Leaves each plane its floor short of the last slice, or empty if it is not searched.

    A word follows the slices, with a bit for each plane that is searched.
    """
    full = (1 << depth - 1) - 1
    filled = floors.differs(NEVER).choose(floors.like(full) - floors.at_most(full) + (1 << depth), 0)
    for n in range(depth + 1):
        start[n] = (filled >> n).resized(1).packed()


def started(start: Buffer, depth: int, lanes: int) -> Slices:
    return [start[n].resized(32).spread(lanes) for n in range(depth)]


def add_words(codes: Sequence[Sequence[Value]], row: Callable[[Value], Value], onto: Slices) -> Slices:
    """Adds what each word's entries all recall. Once the last slice is set, it stays so."""
    last = len(onto) - 1
    sums = sum_rows([reduce(and_, map(row, code)) for code in codes], onto[:last])
    return [*sums[:last], reduce(or_, sums[last:], onto[last])]

"""Finds the blocks that might hold a cell that passes a floor, by moving their counters along a strip.

The counters hold the blocks that one place's words vote for: the even ones in the first half of a vector, and the odd
ones in the second. To move along is then little more than to exchange two registers.
"""

from dataclasses import dataclass

from cnnap.devices.golden.counters import add_words, started
from cnnap.devices.golden.grid import STRIP, Grid
from cnnap.devices.golden.sums import Slices
from cnnap.devices.golden.word_lists import PLACES
from cnnap.kernels.jit import step
from cnnap.kernels.simd import Buffer, Value, branch, repeat

_BATCH = 4  # words are added in multiples of this...
_MOST_BATCHES = 2  # ...and up to this many times it at once


@dataclass(frozen=True)
class _Strip:
    grid: Grid
    rows: Buffer
    """The screen, placed so that an entry is the index of its row."""
    blank: Value
    """An entry whose row is empty."""
    entries: Buffer
    firsts: Buffer
    """[place]: its first entry."""
    ends: Buffer
    """[place]: the entry after its last."""
    start: Buffer
    passed: tuple[Buffer, Buffer]
    """[place], for the lower blocks and the upper."""

    def run(self, places: Value, gates: Buffer, level: Value) -> None:
        """Takes in each place whose gate is above ``level``, and starts afresh after any gap."""

        def visit(carried: list[Value]) -> tuple[list[Value], Value]:
            [place] = carried
            inked = self.ends.load(place, PLACES).differs(self.firsts.load(place, PLACES))
            openings = (inked & (gates.load(place, PLACES) > level.resized(8).spread(PLACES))).packed().resized(64)

            def advance(found: int) -> list[Value]:
                return [self._until_gap(place + openings.trailing_zeros(), gates, level) if found else place + PLACES]

            [reached] = branch(openings, 2, advance)
            return [reached], places > reached

        repeat([places.like(0)], visit)

    def _until_gap(self, first: Value, gates: Buffer, level: Value) -> Value:
        grid = self.grid
        empty = started(self.start, grid.block_depth, grid.lanes)
        searched = self.start[grid.block_depth].resized(32)
        order = [(upper, 2 * n + odd) for odd in (0, 1) for upper in (0, 1) for n in range(grid.quarter)]
        move = [
            grid.lanes + order.index((upper, block - 1)) if block else lane + grid.quarter - 1
            for lane, (upper, block) in enumerate(order)
        ]

        def take(carried: list[Value]) -> tuple[list[Value], Value]:
            place, *slices = carried
            slices = self._add_place(place, [new.shuffled(move, old) for new, old in zip(empty, slices, strict=True)])
            for upper, passed in enumerate(self.passed):
                passed[place] = (slices[-1].lane(order.index((upper, grid.places - 1))) & searched).differs(0)
            return [place + 1, *slices], gates[place + 1] > level

        return repeat([first, *empty], take)[0]

    def _row(self, entry: Value) -> Value:
        even, odd = (self.rows.load(entry + at, self.grid.lanes // 2) for at in (0, self.grid.screen_run))
        return even.joined(odd)

    def _add_place(self, place: Value, onto: Slices) -> Slices:
        """There is an adder for each whole number of batches. One for every count would cost more in wrong guesses."""
        points = self.grid.word_points
        end = self.ends[place]
        most = _BATCH * _MOST_BATCHES

        def add_some(carried: list[Value]) -> tuple[list[Value], Value]:
            first, *slices = carried
            count = end - first
            run = self.entries.from_index(first * points)

            def code(number: int, certain: bool) -> list[Value]:
                entries = [run[number * points + point] for point in range(points)]
                return entries if certain else [(count > number).choose(entry, self.blank) for entry in entries]

            def add(batches: int) -> Slices:
                codes = [code(n, n <= (batches - 1) * _BATCH) for n in range(batches * _BATCH)]
                return add_words(codes, self._row, slices)

            summed = branch((count + (_BATCH - 1)) // _BATCH, _MOST_BATCHES + 1, add)
            return [first + most, *summed], count > most

        return repeat([self.firsts[place], *onto], add_some)[1:]


@step
def screen_strip(
    grid: Grid,
    cmm: Buffer,
    entries: Buffer,
    firsts: Buffer,
    stride: Value,
    y: Value,
    start: Buffer,
    bounds: Buffer,
    floor: Value,
    passed: Buffer,
) -> None:
    """Marks passed[upper or lower, place] for the strip that starts at row ``y``."""
    above = (y >> 1) * grid.quarter
    lists = entries, firsts.from_index(y * stride), firsts.from_index((y + grid.screen_rows) * stride)
    strip = _Strip(grid, cmm.from_index(y.like(0) - above), above, *lists, start, (passed.from_index(stride), passed))
    strip.run(stride, bounds.from_index(y // STRIP * (stride + PLACES)), floor)

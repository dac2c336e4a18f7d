"""Cuts windows from an image and decodes them into tuples, a vector of neighbouring windows at a time.

Windows are read from a ring of recent lines. A line is stored by phase: all the pixels with the same x modulo the
pitch lie together, so that one load fetches the same sample of every window in the vector.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

from cnnap.kernels.jit import step
from cnnap.kernels.simd import Buffer, Value, branch, repeat, widest_vector
from cnnap.spec.config import MAX_OVERHANG, WordConfig, round_up
from cnnap.spec.wiring import Sample, tuple_wiring

CELLS = widest_vector()
"""Windows in a vector. Where that would take two registers, the code for one would outgrow the processor's cache."""

LEAD = round_up(MAX_OVERHANG, CELLS)
"""Blank cells kept to the left of each phase of a line. Whole vectors of them keep most loads aligned."""

_SPLIT = 16  # cells whose pixels are split into phases at once


class Scan(NamedTuple):
    words: WordConfig
    pitch: int
    blur: bool


def state_shift(config: WordConfig) -> int:
    """States are kept this far up their bytes, from where an address needs no further shift."""
    return min(8 - config.tuple_bits, 2)


def _blurred(first: Value, middle: Value, last: Value) -> Value:
    return ((first + last) >> 1).mean(middle)


def _phases(pixels: Value, pitch: int) -> list[Value]:
    """In two moves, of bytes over a short way and then of whole words, which few processors can do in one."""
    cells = range(0, pixels.lanes // pitch, 4)
    fours = pixels.shuffled([(cell + n) * pitch + phase for cell in cells for phase in range(pitch) for n in range(4)])
    words = fours.packed().split(32)
    return [words.shuffled(range(phase, words.lanes, pitch)).packed().split(8) for phase in range(pitch)]


@step
def store_line(
    scan: Scan, grey: Buffer, size: Value, width: Value, y: Value, ring: Buffer, line: Value, span: Value
) -> None:
    """Blurs row ``y``, and splits it into phases that lie ``span`` apart in the ring."""
    lanes = _SPLIT * scan.pitch

    def above(x: Value, rows: int) -> Value:
        at = (y.at_least(rows) - rows) * width + x
        return (y >= rows).choose(grey.load_first(at, lanes, size - at), 0)

    def split(carried: list[Value]) -> tuple[list[Value], Value]:
        cell, before = carried
        x = cell * scan.pitch
        rows = [above(x, back) for back in ((2, 1, 0) if scan.blur else (0,))]

        def store(inked: int) -> list[Value]:
            pixels = down = rows[0] if inked else before.like(0)
            if inked and scan.blur:
                down = _blurred(*rows)
                far, near = (before.shuffled(range(lanes - back, 2 * lanes - back), down) for back in (2, 1))
                pixels = _blurred(far, near, down)
            for phase, own in enumerate(_phases(pixels, scan.pitch)):
                ring[line + span * phase + cell + LEAD] = own
            return [down]

        [down] = branch(reduce(or_, rows, before).any().resized(8), 2, store)
        return [cell + _SPLIT, down], width > x + lanes

    zero = y.like(0)
    repeat([zero, zero.resized(8).spread(lanes)], split)


def _sampler(scan: Scan, ring: Buffer, lines: Buffer, span: Value, cell: Value) -> Callable[[Sample], Value]:
    """Each use loads its sample again. There are too many for the registers, and the ring is as near as the stack."""
    starts = [ring.from_index(lines[row] + cell) for row in range(scan.words.window)]

    def sample(place: Sample) -> Value:
        back, phase = divmod(place[1] + scan.pitch - scan.words.window, scan.pitch)
        return starts[place[0]].load(span * phase + (LEAD + back), CELLS)

    return sample


@step
def inked_windows(scan: Scan, ring: Buffer, lines: Buffer, span: Value, cell: Value) -> Value:
    """A bit for each window that has ink inside its rim."""
    sample = _sampler(scan, ring, lines, span, cell)
    inside = range(scan.words.rim, scan.words.window - scan.words.rim)
    return reduce(or_, (sample((y, x)) for y in inside for x in inside)).differs(0).packed()


@step
def decode_tuples(scan: Scan, ring: Buffer, lines: Buffer, span: Value, cell: Value, states: Buffer) -> Value:
    """Writes states[tuple, window], and returns which windows have enough bits set."""
    config = scan.words
    sample = _sampler(scan, ring, lines, span, cell)
    zero = sample((0, 0)).like(0)
    count = zero.resized(8 if config.tuples * config.tuple_bits < 256 else 16)
    for number, wires in enumerate(tuple_wiring(config)):
        state = zero
        for first, second in wires:
            bit = sample(first).exceeds_signed((sample(second) if second else zero) + config.margin)
            state = state.mean(bit.choose(~zero, 0))  # One instruction shifts the bit in from the top.
        states[number * CELLS] = state >> 8 - config.tuple_bits - state_shift(config)
        count += state.bits_set().resized(count.bits)
    return (count >= config.min_bits).packed()

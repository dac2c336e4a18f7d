"""Area resampling of a whole page, at about the speed of memory."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cnnap.kernels.jit import kernel, read_only, step
from cnnap.kernels.simd import Buffer, Value, branch, repeat

Ink = NDArray[np.uint8]
_Firsts = NDArray[np.int64]
_Weights = NDArray[np.uint16]

_LANES = 32  # outputs that are made at once
_WINDOW = 64  # inputs that they may start among


@lru_cache(32)
def _taps(outputs: int, ratio: float) -> tuple[_Firsts, _Weights]:
    """For each output: the first input under it, and the 256ths of it that this and the following ones cover."""
    starts = np.arange(outputs) * ratio
    first = np.floor(starts)
    edges = ((first[:, None] + np.arange(int(np.ceil(ratio)) + 2) - starts[:, None]) / ratio).clip(0, 1)
    return first.astype(np.int64), np.diff(np.rint(edges * 256)).astype(np.uint16)


@lru_cache(32)
def _runs(outputs: int, ratio: float) -> tuple[int, _Firsts, Ink, _Weights]:
    """The same for runs of outputs: their length, first inputs, offsets [run, lane] and weights [run, tap, lane]."""
    run = min(_LANES, int((_WINDOW - 2) / ratio) + 1)
    first, weights = _taps(outputs + run, ratio)
    lanes = np.arange(0, outputs, run)[:, None] + np.arange(_LANES).clip(max=run - 1)
    offsets = (first[lanes] - first[lanes[:, :1]]).astype(np.uint8)
    return run, first[lanes[:, 0]], offsets, weights[lanes].transpose(0, 2, 1).copy()


def _weighted_mean(taps: Value, lanes: int, term: Callable[[Value], Value]) -> Value:
    """Sums a term for each tap, in 256ths, and rounds."""

    def add_tap(carried: list[Value]) -> tuple[list[Value], Value]:
        tap, total = carried
        return [tap + 1, total + term(tap)], taps > tap + 1

    _, total = repeat([taps.like(0), taps.like(128).resized(16).spread(lanes)], add_tap)
    return total >> 8


@step
def _mix_down(
    ink: Buffer,
    size: Value,
    width: Value,
    at: Value,
    taps: Value,
    weights: Buffer,
    first: Value,
    gain: Value,
    line: Buffer,
    x: Value,
) -> Value:
    """Mixes a vector of pixels with those below them. Returns whether the result has any ink."""

    def pixels(tap: Value) -> Value:
        start = at + tap * width
        return ink.load_first(start, _WINDOW, size - start)

    def look(carried: list[Value]) -> tuple[list[Value], Value]:
        tap, seen = carried
        return [tap + 1, seen | pixels(tap)], taps > tap + 1

    def term(tap: Value) -> Value:
        return pixels(tap).resized(16) * (weights[first + tap] * gain).resized(16).spread(_WINDOW)

    _, seen = repeat([taps.like(0), taps.like(0).resized(8).spread(_WINDOW)], look)
    inked = seen.any()
    [line[x]] = branch(
        inked.resized(8), 2, lambda mix: [_weighted_mean(taps, _WINDOW, term).resized(8) if mix else seen]
    )
    return inked


@step
def _mix_along(
    line: Buffer, x: Value, run: Value, taps: Value, offsets: Buffer, weights: Buffer, reduced: Buffer, at: Value
) -> None:
    picks = offsets.load(run * _LANES, _LANES)

    def term(tap: Value) -> Value:
        inputs = line.look_up(x + tap, _WINDOW, picks)
        return inputs.resized(16) * weights.load((run * taps + tap) * _LANES, _LANES)

    def mix(inked: int) -> list[Value]:
        return [_weighted_mean(taps, _LANES, term).resized(8) if inked else picks.like(0)]

    def look(carried: list[Value]) -> tuple[list[Value], Value]:
        tap, seen = carried
        return [tap + _WINDOW, seen | line.load(x + tap.at_most(taps - 1), _WINDOW)], taps > tap + 1

    _, seen = repeat([taps.like(0), taps.like(0).resized(8).spread(_WINDOW)], look)
    [reduced[at]] = branch(seen.any().resized(8), 2, mix)


@kernel
def _resample(
    ink: Ink,
    gain: int,
    height: int,
    width: int,
    down: tuple[_Firsts, _Weights],
    along: tuple[int, _Firsts, Ink, _Weights],
) -> Ink:
    rows, row_weights = down
    length, columns, offsets, weights = along
    row_taps = row_weights.shape[1]
    taps = weights.shape[1]
    source_width = ink.shape[1]
    # A run's spare lanes spill into the next row before that is written.
    reduced = np.empty(height * width + _LANES, np.uint8)
    line = np.zeros(source_width + taps + _WINDOW, np.uint8)
    for y in range(height):
        used = min(row_taps, len(ink) - rows[y])
        while used > 1 and row_weights[y, used - 1] == 0:
            used -= 1
        inked = 0
        for x in range(0, source_width if used else 0, _WINDOW):
            at = rows[y] * source_width + x
            inked |= _mix_down(ink, ink.size, source_width, at, used, row_weights, y * row_taps, gain, line, x)
        if inked:
            line[source_width:] = 0  # the last vector ran on into the next row
            for run in range(-(-width // length)):
                _mix_along(line, columns[run], run, taps, offsets, weights, reduced, y * width + run * length)
        else:
            reduced[y * width : (y + 1) * width] = 0
    return reduced[: height * width].reshape(height, width)


def resample(ink: Ink, full: int, ratio: tuple[float, float]) -> Ink:
    """Shrinks by ``ratio`` (x, y). ``full`` is solid ink in the input, 1 or 255; in the output it is 255."""
    height, width = max(round(len(ink) / ratio[1]), 1), max(round(ink.shape[1] / ratio[0]), 1)
    # Scans differ by a few pixels, so the tables are made long enough to serve the next page too.
    down, along = _taps(1 << height.bit_length(), ratio[1]), _runs(1 << width.bit_length(), ratio[0])
    return _resample(read_only(ink), 255 // full, height, width, down, along)

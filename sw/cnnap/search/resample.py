"""Area resampling of a whole page, at the speed of memory where the paper is blank."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cnnap.model.jit import kernel

Ink = NDArray[np.uint8]
_Taps = tuple[NDArray[np.uint32], NDArray[np.uint16]]

_RUN = 8  # output pixels that are skipped together


@lru_cache(32)
def _taps(length: int, ratio: float) -> _Taps:
    """For each output: the first input under it, and the 256ths of it that this and the following ones cover."""
    starts = np.arange(max(round(length / ratio), 1)) * ratio
    first = np.floor(starts)
    edges = ((first[:, None] + np.arange(int(np.ceil(ratio)) + 2) - starts[:, None]) / ratio).clip(0, 1)
    return first.astype(np.uint32), np.diff(np.rint(edges * 256)).astype(np.uint16)


@kernel
def _resample(ink: Ink, gain: int, down: _Taps, along: _Taps) -> Ink:
    (rows, row_weights), (columns, column_weights) = down, along
    reduced, taps = np.zeros((len(rows), len(columns)), np.uint8), column_weights.shape[1]
    mixed = np.zeros((ink.shape[1] + taps + 7) // 4 * 4, np.uint16)
    fours = mixed.view(np.uint64)
    for y in range(len(rows)):
        mixed[:] = 0
        for tap in range(min(row_weights.shape[1], len(ink) - np.int64(rows[y]))):
            line, weight = ink[rows[y] + tap], np.uint16(row_weights[y, tap] * gain)
            if weight:
                for x in range(len(line)):
                    mixed[x] += np.uint16(line[x] * weight)
        for run in range(0, len(columns), _RUN):
            end, seen = min(run + _RUN, len(columns)), np.uint64(0)
            four, last = columns[run] >> 2, (columns[end - 1] + taps - 1) >> 2
            while four <= last and not seen:
                seen, four = fours[np.uint64(four)], four + 1
            if seen:
                for x in range(np.uint64(run), np.uint64(end)):
                    total, first = 1 << 15, columns[x]
                    for tap in range(taps):
                        total += mixed[np.uint64(first + tap)] * column_weights[x, np.uint64(tap)]
                    reduced[y, x] = total >> 16
    return reduced


def resample(ink: Ink, full: int, ratio: tuple[float, float]) -> Ink:
    """Shrinks by ``ratio`` (x, y). ``full`` is solid ink in the input, 1 or 255; in the output it is 255."""
    return _resample(ink, 255 // full, _taps(ink.shape[0], ratio[1]), _taps(ink.shape[1], ratio[0]))

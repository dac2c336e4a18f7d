"""The first half of ADAM: CMM 1 recalls a word for the tuples of each window."""

from collections.abc import Callable
from functools import cache, reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.bits import lowest_bit, without_lowest_bit
from cnnap.devices.golden.pyramid import Grey
from cnnap.devices.golden.scratch import aligned_bytes
from cnnap.devices.golden.sums import sum_rows
from cnnap.devices.golden.threshold import lane_n_point, one_point_in_lanes, sliced_n_point
from cnnap.devices.golden.windows import CELLS, LEAD, Scan, decode_tuples, inked_windows, state_shift, store_line
from cnnap.devices.interface import Vocabulary
from cnnap.kernels.jit import aligned, constant, kernel, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import BLANK, Config, WordConfig, round_up

Words = NDArray[np.uint16]
"""[row, column, point]."""

States = NDArray[np.uint8]
"""[row, column, tuple]."""


_NARROW = 64
"""Up to this many columns, a byte for each one's sum is one vector, and quicker to rank than slices."""


def _row_columns(config: WordConfig) -> int:
    """Of one group, padded to fill a vector."""
    return round_up(config.group_columns, 32 if config.group_columns <= 32 else 64)


def _row_bytes(config: WordConfig) -> int:
    """Narrow rows have four bits for each column, so that they are added just as they lie."""
    return _row_columns(config) // (2 if config.group_columns <= _NARROW else 8)


def vector_vocabulary(vocabulary: Vocabulary) -> NDArray[np.uint8]:
    """CMM 1 as WordScanner reads it: [group, tuple, state, byte], and then the first stage as [byte, tuple, state]."""
    config = vocabulary.config.words
    bits = np.unpackbits(vocabulary.rows.reshape(-1, config.row_bits // 8), axis=-1, bitorder="little")
    words, first_stage = np.split(bits, [config.columns], axis=1)
    groups = np.zeros((config.groups, len(bits), _row_columns(config)), np.uint8)
    groups[..., : config.group_columns] = np.split(words, config.groups, axis=1)
    low, high = np.split(groups, 2, axis=-1)
    rows = low | high << 4 if config.group_columns <= _NARROW else np.packbits(groups, bitorder="little")
    parts = rows, np.packbits(first_stage[:, : config.groups], 1, "little").T
    return aligned(np.concatenate(parts, axis=None))


@step
def _recall_groups(scan: Scan, cmm: Buffer, states: Buffer, groups: Buffer) -> None:
    """The first stage, for a vector of windows at once. A tuple's rows are so few that they are a vector too."""
    config = scan.words
    if config.groups == 1:
        return
    rows = 1 << config.tuple_bits
    first = config.groups * config.tuples * rows * _row_bytes(config)

    def recall(number: int) -> Value:
        state = states.load(number * CELLS, CELLS) >> state_shift(config)
        low = cmm.look_up(first + number * rows, rows, state)
        if config.groups <= 8:
            return low
        high = cmm.look_up(first + (config.tuples + number) * rows, rows, state)
        return high.resized(16) << 8 | low.resized(16)

    groups[0] = one_point_in_lanes(sum_rows([recall(number) for number in range(config.tuples)]))


@step
def _recall_word(
    scan: Scan, cmm: Buffer, states: Buffer, groups: Buffer, window: Value, words: Buffer, at: Value
) -> None:
    config = scan.words
    size = _row_bytes(config)
    group = groups[window] if config.groups > 1 else window.like(0)
    block = cmm.from_index(group * (size * config.tuples << config.tuple_bits))
    stride = size >> state_shift(config)
    rows = [
        block.load(states[window + n * CELLS] * stride + (n * size << config.tuple_bits), size)
        for n in range(config.tuples)
    ]
    if config.group_columns <= _NARROW:
        nibbles = (reduce(add, rows[first : first + 15]) for first in range(0, len(rows), 15))
        sums = reduce(add, ((both & 15).joined(both >> 4) for both in nibbles))
        columns, strengths = lane_n_point(sums, config.tuples, config.points)
    else:
        columns, strengths = sliced_n_point(sum_rows([row.packed().split(64) for row in rows]), config.points)
    for point, column in enumerate(columns):
        word = column + group * config.group_columns
        words[at * config.points + point] = (strengths[-1] >= config.confidence).choose(word, BLANK)


@cache
def _compile(scan: Scan) -> Callable[[Grey, NDArray[np.uint8], Words, States], None]:
    key = constant(scan)
    pitch = scan.pitch
    side = scan.words.window
    tuples = scan.words.tuples
    shift = state_shift(scan.words)

    @kernel
    def scan_windows(grey: Grey, cmm: NDArray[np.uint8], words: Words, all_states: States) -> None:
        """Recalls into ``words``, or if that is empty, stops at the tuples and fills ``all_states``."""
        height, width = grey.shape
        columns = width // pitch
        span = LEAD + (columns + CELLS) // CELLS * CELLS
        ring = aligned_bytes(side * pitch * span)
        ring.fill(0)
        states = aligned_bytes(tuples * CELLS)
        groups = aligned_bytes(CELLS)
        lines = np.empty(side, np.int64)  # where each line of the windows starts in the ring, from the top down
        for row in range(height // pitch):
            for y in range(row * pitch, (row + 1) * pitch):
                store_line(key, grey, grey.size, width, y, ring, y % side * pitch * span, span)
            for line in range(side):
                lines[line] = ((row + 1) * pitch + line) % side * pitch * span
            for cell in range(0, columns, CELLS):
                inked = inked_windows(key, ring, lines, span, cell)
                if columns - cell < CELLS:
                    inked &= (1 << (columns - cell)) - 1
                if inked:
                    inked &= decode_tuples(key, ring, lines, span, cell, states)
                if inked and words.size:
                    _recall_groups(key, cmm, states, groups)
                while inked:
                    window = lowest_bit(inked)
                    inked = without_lowest_bit(inked)
                    if words.size:
                        _recall_word(key, cmm, states, groups, window, words, row * columns + cell + window)
                    else:
                        for n in range(tuples):
                            all_states[row, cell + window, n] = states[n * CELLS + window] >> shift

    return scan_windows


_NO_CMM = np.zeros(0, np.uint8)
_NO_WORDS = np.zeros((0, 0, 0), np.uint16)
_NO_STATES = np.zeros((0, 0, 0), np.uint8)


class WordScanner:
    """Steps a window over an image, ``pitch`` pixels at a time."""

    def __init__(self, config: Config, pitch: int) -> None:
        self._config = config.words
        self._pitch = pitch
        self._scan = _compile(Scan(config.words, pitch, config.pyramid.blur))

    def words(self, grey: Grey, cmm: NDArray[np.uint8]) -> Words:
        words = np.zeros((grey.shape[0] // self._pitch, grey.shape[1] // self._pitch, self._config.points), np.uint16)
        if words.size:
            self._scan(grey, cmm, words, _NO_STATES)
        return words

    def inked_states(self, grey: Grey) -> NDArray[np.uint8]:
        """[window, tuple]: the states of the windows that are not blank. CMM 1 is trained on these."""
        states = np.zeros((grey.shape[0] // self._pitch, grey.shape[1] // self._pitch, self._config.tuples), np.uint8)
        self._scan(grey, _NO_CMM, _NO_WORDS, states)
        return np.asarray(states[states.any(-1)])

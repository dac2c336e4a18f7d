"""A CMM of any size on the core's general memory, a tile at a time."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.connection import Connection
from cnnap.devices.driver.packing import BUS_WORD, BusWords, bits_of, join_fields, split_fields
from cnnap.devices.interface import NPoint, RowLists, Willshaw
from cnnap.errors import DeviceError
from cnnap.spec.commands import BUS_BITS, LISTED, PATTERN_HEADER, Opcode

BATCH = 1024
"""Patterns in one command."""

_LARGEST_SETTING = (1 << PATTERN_HEADER["threshold"]) - 1

Numbers = NDArray[np.int64]


class _Tile(NamedTuple):
    """The part of a CMM that the core holds at one time."""

    rows: slice
    slices: slice
    weights: BusWords

    @property
    def columns(self) -> slice:
        return slice(self.slices.start * BUS_BITS, self.slices.stop * BUS_BITS)

    def select(self, inputs: RowLists) -> RowLists:
        """The rows of each pattern that lie in this tile, numbered from its first."""
        inside = (inputs.rows >= self.rows.start) & (inputs.rows < self.rows.stop)
        return RowLists(inputs.rows[inside] - self.rows.start, np.append(0, np.cumsum(inside))[inputs.starts])


class GeneralMemory:
    """The core thresholds the sums if it holds all that the threshold depends on. If not, its sums are added here."""

    def __init__(self, connection: Connection, weights: NDArray[np.uint8], columns: int, inputs: RowLists) -> None:
        if inputs.rows.size and not 0 <= inputs.rows.min() <= inputs.rows.max() < len(weights):
            raise ValueError(f"a pattern selects a row outside the memory's {len(weights)}")
        self._connection, self._columns, self._inputs = connection, columns, inputs
        self._weights = weights.view(BUS_WORD)[:, : -(-columns // BUS_BITS)]
        self._shape = len(inputs.starts) - 1, self._weights.shape[1] * BUS_BITS

    def train(self, outputs: NDArray[np.uint8]) -> None:
        for tile in self._tiles():
            lists, wanted = tile.select(self._inputs), outputs.view(BUS_WORD)[:, tile.slices]
            chosen = (np.diff(lists.starts) > 0) & wanted.any(1)
            if chosen.any():
                self._run(Opcode.TRAIN, tile, lists, chosen, outputs=wanted)
                trained = self._connection.run(Opcode.READ_WEIGHTS, tile.weights.shape, expect=tile.weights.size)
                self._connection.mark_loaded(Opcode.LOAD_WEIGHTS, tile.weights.shape, trained)
                tile.weights[:] = trained.reshape(tile.weights.shape)

    def sums(self) -> NDArray[np.uint16]:
        sums, planes = np.zeros(self._shape, np.uint16), self._connection.memory_rows.bit_length()
        for tile in self._tiles():
            lists = tile.select(self._inputs)
            if (chosen := np.diff(lists.starts) > 0).any():
                answer = self._run(Opcode.SUMS, tile, lists, chosen, words_a_slice=planes)
                used = range(int(np.diff(lists.starts).max()).bit_length())
                sums[chosen, tile.columns] += sum(bits_of(answer[:, n::planes]).astype(np.uint16) << n for n in used)
        return sums[:, : self._columns]

    def recall(self, threshold: Willshaw | NPoint) -> NDArray[np.bool_]:
        listed = self.listable()
        if not listed.any():
            return self._recall_by_slices(threshold)
        kept = np.zeros((len(listed), self._columns), np.bool_)
        columns = self._only(listed).recall_lists(threshold)
        kept[np.repeat(np.flatnonzero(listed), np.diff(columns.starts)), columns.rows] = True
        kept[~listed] = self._only(~listed)._recall_by_slices(threshold)
        return kept

    def listable(self) -> NDArray[np.bool_]:
        """The patterns that the core can sum a span at a time."""
        largest = self._connection.largest_sum
        counts: Numbers = np.diff(self._inputs.starts)
        return (counts <= largest) & (largest > 0 and len(self._weights) <= self._connection.memory_rows)

    def recall_lists(self, threshold: Willshaw | NPoint) -> RowLists:
        """For patterns that are all listable. The core ranks each span, and the spans' winners are merged here."""
        opcode = Opcode.LIST_N_POINT if isinstance(threshold, NPoint) else Opcode.LIST_WILLSHAW
        settings = self._inputs.settings(threshold).clip(0, _LARGEST_SETTING)
        found = [span for tile in self._tiles() for span in self._list(opcode, tile, settings)]
        patterns, columns, sums = (np.concatenate(parts) for parts in zip(*found, strict=True))
        kept = np.flatnonzero(columns < self._columns)
        if isinstance(threshold, NPoint) and len(found) > 1:
            kept = kept[np.lexsort((columns[kept], -sums[kept], patterns[kept]))]
            ranks = np.arange(len(kept)) - np.searchsorted(patterns[kept], patterns[kept])
            kept = kept[ranks < threshold.points]
        places = np.sort(patterns[kept] * self._columns + columns[kept])
        starts = np.searchsorted(places, np.arange(len(settings) + 1) * self._columns)
        return RowLists((places % self._columns).astype(np.int32), starts)

    def _list(self, opcode: Opcode, tile: _Tile, settings: Numbers) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """For each span of the tile: the pattern, the column and the sum of everything listed."""
        self._connection.load(Opcode.LOAD_WEIGHTS, tile.weights.shape, tile.weights)
        span_slices, slices = self._connection.memory_lanes // BUS_BITS, tile.weights.shape[1]
        batches = list(_payloads(self._inputs, settings))
        for span, first in enumerate(range(0, slices, span_slices)):
            used = min(span_slices, slices - first)
            answers = [self._connection.run(opcode, (count, used, span), payload) for count, payload in batches]
            fields = split_fields(LISTED, np.concatenate(answers))
            if (ends := int(fields["end"].sum())) != len(settings):
                raise DeviceError(f"{self._connection.name} answered {len(settings)} patterns with {ends} lists")
            listed = fields["end"] == 0
            patterns = np.cumsum(fields["end"], dtype=np.int64)[listed]
            columns, sums = (fields[name][listed].astype(np.int64) for name in ("column", "sum"))
            yield patterns, tile.columns.start + first * BUS_BITS + columns, sums

    def _only(self, chosen: NDArray[np.bool_]) -> "GeneralMemory":
        return GeneralMemory(self._connection, self._weights.view(np.uint8), self._columns, self._inputs.take(chosen))

    def _recall_by_slices(self, threshold: Willshaw | NPoint) -> NDArray[np.bool_]:
        settings = self._inputs.settings(threshold)
        holds_rows = len(self._weights) <= self._connection.memory_rows
        if isinstance(threshold, Willshaw):
            return self._threshold(Opcode.WILLSHAW, settings) if holds_rows else self.sums() >= settings[:, None]
        if holds_rows and self._columns <= self._connection.memory_columns and threshold.points <= _LARGEST_SETTING:
            return self._threshold(Opcode.N_POINT, settings)
        order = np.argsort(~self.sums(), axis=1, kind="stable")
        kept = np.zeros(order.shape, np.bool_)
        np.put_along_axis(kept, order[:, : threshold.points], True, axis=1)
        return kept

    def _threshold(self, opcode: Opcode, settings: Numbers) -> NDArray[np.bool_]:
        kept, everyone = np.zeros(self._shape, np.bool_), np.ones(len(settings), np.bool_)
        settings = settings.clip(0, _LARGEST_SETTING)
        for tile in self._tiles() if len(everyone) else ():
            answer = self._run(opcode, tile, self._inputs, everyone, thresholds=settings, words_a_slice=1)
            kept[:, tile.columns] = bits_of(answer)
        return kept[:, : self._columns]

    def _tiles(self) -> Iterator[_Tile]:
        sizes = self._connection.memory_rows, self._connection.memory_columns // BUS_BITS
        spans = (
            [slice(first, min(first + size, total)) for first in range(0, total, size)]
            for total, size in zip(self._weights.shape, sizes, strict=True)
        )
        for rows, slices in product(*spans):
            yield _Tile(rows, slices, self._weights[rows, slices])

    def _run(
        self,
        opcode: Opcode,
        tile: _Tile,
        lists: RowLists,
        chosen: NDArray[np.bool_],
        *,
        thresholds: Numbers | None = None,
        outputs: BusWords | None = None,
        words_a_slice: int = 0,
    ) -> BusWords:
        """[chosen pattern, word]: the answers to the chosen patterns."""
        self._connection.load(Opcode.LOAD_WEIGHTS, tile.weights.shape, tile.weights)
        slices, answers = tile.weights.shape[1], []
        settings = np.zeros(len(chosen), np.int64) if thresholds is None else thresholds
        batches = _payloads(lists.take(chosen), settings[chosen], None if outputs is None else outputs[chosen])
        for count, payload in batches:
            answers.append(self._connection.run(opcode, (count, slices), payload, count * slices * words_a_slice))
        return np.concatenate(answers).reshape(np.count_nonzero(chosen), slices * words_a_slice)


def _payloads(lists: RowLists, settings: Numbers, outputs: BusWords | None = None) -> Iterator[tuple[int, BusWords]]:
    """The number of patterns in each command, and its payload: for each, a header, its rows and any output."""
    trailing = 0 if outputs is None else outputs.shape[1]
    for chosen, some in lists.pieces(BATCH):
        counts = np.diff(some.starts)
        before = np.arange(len(counts)) * (1 + trailing)
        payload = np.empty(len(some.rows) + len(counts) * (1 + trailing), BUS_WORD)
        payload[some.starts[:-1] + before] = join_fields(PATTERN_HEADER, count=counts, threshold=settings[chosen])
        payload[np.arange(len(some.rows)) + np.repeat(before + 1, counts)] = some.rows
        if outputs is not None:
            payload[(some.starts[1:] + before + 1)[:, None] + np.arange(trailing)] = outputs[chosen]
        yield len(counts), payload

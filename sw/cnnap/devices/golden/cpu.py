"""The golden model as a device."""

import platform
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden import cmm
from cnnap.devices.golden.mesh import Mesh
from cnnap.devices.golden.peaks import find_peaks
from cnnap.devices.golden.pyramid import pyramid, widen
from cnnap.devices.golden.strongest import strongest
from cnnap.devices.golden.votes import Voter, room_for_cells
from cnnap.devices.golden.words import Words, WordScanner, vector_vocabulary
from cnnap.devices.interface import (
    PEAK,
    Bank,
    Device,
    Labelling,
    NPoint,
    PartTable,
    Peaks,
    Pixels,
    RowLists,
    Traits,
    Vocabulary,
    Willshaw,
)
from cnnap.errors import DeviceError


class _Loaded:
    """A vocabulary, with the kernels for its configuration."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        config = self.config = vocabulary.config
        self._cmm = vector_vocabulary(vocabulary)
        self._pages = WordScanner(config, config.words.pitch)
        self._patches = WordScanner(config, config.mesh.pitch)
        self.voter = Voter(config)
        self._mesh = Mesh(config)
        self._patch_shape = cache(config.patch_shape)

    def page_words(self, top: Pixels, wanted: Collection[int]) -> Iterator[tuple[int, Words]]:
        for level, grey in enumerate(pyramid(self.config.pyramid, top, max(wanted, default=-1) + 1)):
            if level in wanted:
                yield level, self._pages.words(grey, self._cmm)

    def scan(self, banks: Sequence[Bank], top: Pixels) -> Peaks:
        voter, searched = self.voter, [bank.searched for bank in banks]
        lists = {level: voter.list_words(words) for level, words in self.page_words(top, set().union(*searched))}
        if not lists:
            return np.zeros(0, PEAK)
        cells, rows = room_for_cells(lists[min(lists)]), None
        found = [np.zeros((0, PEAK.itemsize // 4), np.uint32)]
        for number, bank in enumerate(banks):  # outermost, so that each is fetched into the cache once
            if bank.searched:
                rows = voter.lay_out(bank.rows, rows)
                for level in bank.searched:
                    words = lists[level]
                    if count := voter.label_cells(rows, words, bank.floors[level], cells):
                        found.append(
                            find_peaks(cells[:count], words.rows, words.columns, bank.min_strength, number, level)
                        )
        return np.frombuffer(np.concatenate(found), PEAK)

    def verify(self, table: PartTable, patch: Pixels) -> Labelling:
        if patch.shape != (shape := self._patch_shape(*table.start.shape)):
            raise ValueError(f"this table of parts needs a patch of shape {shape}, not {patch.shape}")
        grey = widen(patch, self.config.pyramid.patch_bits, self.config.pyramid.grey_bits)
        return self._mesh.relax(table, self._patches.words(grey, self._cmm))


_vocabularies: WeakKeyDictionary[Vocabulary, _Loaded] = WeakKeyDictionary()


def _load(vocabulary: Vocabulary) -> _Loaded:
    return _vocabularies.get(vocabulary) or _vocabularies.setdefault(vocabulary, _Loaded(vocabulary))


class CpuDevice(Device):
    """Runs on the host. Threads may share it."""

    traits = Traits(on_host=True)

    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        return [_load(vocabulary).scan(banks, top) for top in tops]

    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[Words]:
        return [words for _, words in _load(vocabulary).page_words(top, range(levels))]

    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        voter = _load(vocabulary).voter
        rows = voter.lay_out(bank.rows)
        return [voter.votes(rows, voter.list_words(words)) for words in self.words(vocabulary, top, len(bank.floors))]

    def verify(self, vocabulary: Vocabulary, jobs: Sequence[tuple[PartTable, Pixels]]) -> list[Labelling]:
        loaded = _load(vocabulary)
        return [loaded.verify(table, patch) for table, patch in jobs]

    def train(self, weights: NDArray[np.uint8], inputs: RowLists, outputs: NDArray[np.uint8]) -> None:
        cmm.train(weights, *inputs, outputs)

    def sums(self, weights: NDArray[np.uint8], columns: int, inputs: RowLists) -> NDArray[np.uint16]:
        sums = np.empty((len(inputs.starts) - 1, weights.shape[1] * 8), np.uint16)
        cmm.sum_batch(weights, *inputs, sums)
        return sums[:, :columns]

    def recall(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> NDArray[np.bool_]:
        settings = inputs.settings(threshold)
        kept = np.empty((len(settings), columns), np.bool_)
        cmm.recall(weights, *inputs, settings, isinstance(threshold, NPoint), kept)
        return kept

    def strongest(self, weights: NDArray[np.uint8], inputs: RowLists, levels: NDArray[np.uint16]) -> NDArray[np.int32]:
        return strongest(weights, inputs, levels)

    def describe(self) -> dict[str, str]:
        return {"device": "cpu", "runs": f"the golden model, on this {platform.machine()} processor"}


def open_cpu(argument: str = "") -> CpuDevice:
    if argument:
        raise DeviceError(f"the device cpu takes no argument, but was given {argument!r}")
    return CpuDevice()

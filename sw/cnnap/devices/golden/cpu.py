"""The golden model as a device."""

import platform
from collections.abc import Collection, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden import cmm
from cnnap.devices.golden.grid import vector_rows
from cnnap.devices.golden.mesh import Mesh
from cnnap.devices.golden.peaks import find_peaks
from cnnap.devices.golden.pyramid import pyramid, widen
from cnnap.devices.golden.strongest import strongest
from cnnap.devices.golden.votes import Accumulator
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
from cnnap.spec.config import NEVER


class _Loaded:
    """A vocabulary, with the kernels for its configuration."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        config = self.config = vocabulary.config
        self._cmm = vector_vocabulary(vocabulary)
        self._pages = WordScanner(config, config.words.pitch)
        self._patches = WordScanner(config, config.mesh.pitch)
        self._mesh = Mesh(config)

    def page_words(self, top: Pixels, wanted: Collection[int]) -> Iterator[tuple[int, Words]]:
        for level, grey in enumerate(pyramid(self.config.pyramid, top, max(wanted, default=-1) + 1)):
            if level in wanted:
                yield level, self._pages.words(grey, self._cmm)

    def verify(self, table: PartTable, patch: Pixels) -> Labelling:
        if patch.shape != (shape := self.config.patch_shape(*table.start.shape)):
            raise ValueError(f"this table of parts needs a patch of shape {shape}, not {patch.shape}")
        grey = widen(patch, self.config.pyramid.patch_bits, self.config.pyramid.grey_bits)
        return self._mesh.relax(table, self._patches.words(grey, self._cmm))


_vocabularies: WeakKeyDictionary[Vocabulary, _Loaded] = WeakKeyDictionary()


def _load(vocabulary: Vocabulary) -> _Loaded:
    if vocabulary not in _vocabularies:
        _vocabularies[vocabulary] = _Loaded(vocabulary)
    return _vocabularies[vocabulary]


class CpuDevice(Device):
    """Runs on the host. Threads may share it."""

    traits = Traits(on_host=True)

    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        searched = [(bank.floors != NEVER).any(1).nonzero()[0].tolist() for bank in banks]
        return [self._scan(vocabulary, banks, searched, top) for top in tops]

    def _scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], searched: list[list[int]], top: Pixels) -> Peaks:
        """``searched`` has the levels that each bank wants."""
        levels = _load(vocabulary).page_words(top, set().union(*searched))
        accumulators = {level: Accumulator(vocabulary.config, words) for level, words in levels}
        if not accumulators:
            return np.zeros(0, PEAK)
        cells = accumulators[min(accumulators)].room()
        found = [np.zeros((0, PEAK.itemsize // 4), np.uint32)]
        rows = None
        for number, bank in enumerate(banks):  # outermost, so that each is fetched into the cache once
            if not searched[number]:
                continue
            rows = vector_rows(vocabulary.config, bank.rows, rows)
            for level in searched[number]:
                accumulator = accumulators[level]
                if count := accumulator.label_cells(rows, bank.floors[level], cells):
                    found.append(find_peaks(cells[:count], *accumulator.shape[:2], bank.min_strength, number, level))
        return np.concatenate(found).view(PEAK)[:, 0]

    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[Words]:
        return [words for _, words in _load(vocabulary).page_words(top, range(levels))]

    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        levels = self.words(vocabulary, top, len(bank.floors))
        rows = vector_rows(vocabulary.config, bank.rows)
        return [Accumulator(vocabulary.config, words).votes(rows) for words in levels]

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

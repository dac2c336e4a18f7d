"""What the recogniser's memories and tables look like on the bus. Each is packed once, for as long as it lives."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.commands import Load
from cnnap.devices.driver.packing import BUS_WORD, BusWords, bus_words, join_fields
from cnnap.devices.interface import Bank, PartTable, Vocabulary
from cnnap.spec.commands import PART_HEADER, Opcode

_Source = TypeVar("_Source")
_Packed = TypeVar("_Packed")


def _once(pack: Callable[[_Source], _Packed]) -> Callable[[_Source], _Packed]:
    """By identity, which unlike a WeakKeyDictionary also serves for arrays."""
    packed: dict[int, _Packed] = {}

    @wraps(pack)
    def packed_once(source: _Source) -> _Packed:
        if id(source) not in packed:
            packed[id(source)] = pack(source)
            weakref.finalize(source, packed.pop, id(source), None)
        return packed[id(source)]

    return packed_once


@_once
def vocabulary_load(vocabulary: Vocabulary) -> Load:
    return Load.of(Opcode.LOAD_VOCABULARY, (), bus_words(vocabulary.rows.ravel()))


@_once
def rows_load(rows: NDArray[np.uint32]) -> Load:
    """Apart from the floors, because one search gives the same rows different floors."""
    return Load.of(Opcode.LOAD_BANK, (), rows.astype(BUS_WORD))


@_once
def floors_load(bank: Bank) -> Load:
    return Load.of(Opcode.LOAD_FLOORS, (len(bank.floors),), bus_words(bank.floors))


def levels_of(bank: Bank) -> int:
    """How far down the pyramid the bank can have a peak."""
    return max(bank.searched, default=-1) + 1 if bank.min_strength else len(bank.floors)


@_once
def table_words(table: PartTable) -> BusWords:
    headers = join_fields(PART_HEADER, start=table.start, keep=table.keep)
    return np.concatenate([headers[..., None], bus_words(table.accepts)], axis=-1).ravel()

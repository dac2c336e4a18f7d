"""Arrays to and from the words of a packet."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cnnap.spec.commands import Fields

BusWords = NDArray[np.uint32]

BUS_WORD = np.dtype("<u4")
NO_WORDS: BusWords = np.zeros(0, BUS_WORD)


def bus_words(packed: NDArray[np.uint8]) -> BusWords:
    """Bytes as words along the last axis, padded with zeros."""
    padding = [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % BUS_WORD.itemsize)]
    return np.ascontiguousarray(np.pad(packed, padding)).view(BUS_WORD)


def bits_of(words: BusWords) -> NDArray[np.uint8]:
    """The bits of words along the last axis, least significant first."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def join_fields(fields: Fields, **values: NDArray[np.integer[Any]]) -> BusWords:
    offsets = accumulate(fields.values(), initial=0)
    parts = [values[name].astype(BUS_WORD) << offset for name, offset in zip(fields, offsets, strict=False)]
    joined: BusWords = np.bitwise_or.reduce(parts)
    return joined


def split_fields(fields: Fields, records: NDArray[np.unsignedinteger[Any]]) -> dict[str, BusWords]:
    offsets = accumulate(fields.values(), initial=0)
    return {
        name: (records >> offset & (1 << width) - 1).astype(BUS_WORD)
        for (name, width), offset in zip(fields.items(), offsets, strict=False)
    }

"""Arrays to and from the words of a packet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cnnap.spec.commands import Fields

Words = NDArray[np.uint32]

WORD = np.dtype("<u4")
NO_WORDS: Words = np.zeros(0, WORD)


def words_of(packed: NDArray[np.uint8]) -> Words:
    """Bytes as words along the last axis, padded with zeros."""
    padding = [(0, 0)] * (packed.ndim - 1) + [(0, -packed.shape[-1] % WORD.itemsize)]
    return np.ascontiguousarray(np.pad(packed, padding)).view(WORD)


def bits_of(words: Words) -> NDArray[np.uint8]:
    """The bits of words along the last axis, least significant first."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def join_fields(fields: Fields, **values: NDArray[np.integer[Any]]) -> Words:
    offsets = np.cumsum([0, *fields.values()]).tolist()
    parts = [values[name].astype(WORD) << offset for name, offset in zip(fields, offsets, strict=False)]
    joined: Words = np.bitwise_or.reduce(parts)
    return joined


def split_fields(fields: Fields, records: NDArray[np.unsignedinteger[Any]]) -> dict[str, Words]:
    offsets = np.cumsum([0, *fields.values()]).tolist()
    return {
        name: (records >> offset & (1 << width) - 1).astype(WORD)
        for (name, width), offset in zip(fields.items(), offsets, strict=False)
    }

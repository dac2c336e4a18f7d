"""Leaves out zero bytes, which are most of a page, a patch or a part table."""

import numpy as np
from numpy.typing import NDArray

from cnnap.kernels.jit import kernel
from cnnap.spec.link import BLOCK, GROUP, WORD_BYTES


def compress(*parts: bytes) -> bytes:
    """The parts as one message, padded with zeros to whole blocks, and with empty blocks to whole words."""
    padded = b"".join([*parts, bytes(-sum(map(len, parts)) % BLOCK)])
    room = np.empty(len(padded) // BLOCK * (1 + GROUP + BLOCK) + WORD_BYTES, np.uint8)
    return room[: _compress(np.frombuffer(padded, "<u8"), room)].tobytes()


@kernel
def _compress(groups: NDArray[np.uint64], room: NDArray[np.uint8]) -> int:
    length = 0
    for first in range(0, len(groups), GROUP):
        group_mask_at, group_mask = length, 0
        length += 1
        for number in range(GROUP):
            group = np.int64(groups[first + number])
            if not group:
                continue
            group_mask |= 1 << number
            byte_mask_at, byte_mask = length, 0
            length += 1
            for place in range(GROUP):
                # Storing every byte, and moving on only past those that count, needs no branch.
                byte = group >> 8 * place & 0xFF
                room[length] = byte
                length += int(byte != 0)
                byte_mask |= int(byte != 0) << place
            room[byte_mask_at] = byte_mask
        room[group_mask_at] = group_mask
    room[length : length + WORD_BYTES] = 0
    return length + -length % WORD_BYTES

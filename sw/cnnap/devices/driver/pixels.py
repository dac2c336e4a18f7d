"""Pixels as words."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.packing import BUS_WORD, BusWords
from cnnap.devices.interface import Pixels
from cnnap.kernels.jit import kernel, read_only
from cnnap.spec.commands import BUS_BITS


def pixel_words(pixels: Pixels, bits: int) -> BusWords:
    """Each row is padded to a whole word, and the first pixel takes the least significant bits."""
    words = np.zeros((len(pixels), -(-pixels.shape[1] * bits // BUS_BITS)), BUS_WORD)
    _packer(bits)(read_only(pixels), words.view(np.uint8))
    return words


@cache
def _packer(bits: int) -> Callable[[Pixels, NDArray[np.uint8]], None]:
    in_byte = 8 // bits

    @kernel
    def pack_pixels(pixels: Pixels, packed: NDArray[np.uint8]) -> None:
        whole, spare = divmod(pixels.shape[1], in_byte)
        for y in range(len(pixels)):
            row, out = pixels[y], packed[y]
            for x in range(whole):
                byte = 0
                for n in range(in_byte):
                    byte |= row[x * in_byte + n] << n * bits
                out[x] = byte
            for n in range(spare):
                out[whole] |= row[whole * in_byte + n] << n * bits

    return pack_pixels

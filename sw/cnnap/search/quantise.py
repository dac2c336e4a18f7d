"""Brings ink down to the few bits that go to a device."""

import numpy as np

from cnnap.devices.interface import Pixels
from cnnap.kernels.jit import kernel, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.search.resample import Ink

_LANES = 32


@step
def _quantise_vector(ink: Buffer, at: Value, bits: Value, pixels: Buffer, to: Value) -> None:
    shades = ink.load(at, _LANES).resized(16)
    solid, lift = (number.resized(16).spread(_LANES) for number in ((bits.like(1) << bits) - 1, bits > 1))
    lifted = shades + (shades * (shades ^ 255) >> 8) * lift
    pixels[to] = (lifted * solid + 128) >> 8


@kernel
def quantise(ink: Ink, top: int, left: int, height: int, width: int, bits: int, pixels: Pixels) -> None:
    """Takes that part of ``ink`` to the top left of ``pixels``, which may be the same array.

    With more than one bit, the steps are closer at the pale end, so that faint marks survive.
    """
    if width == ink.shape[1] == pixels.shape[1]:  # Then the rows are one long one.
        height, width = 1, height * width
    whole = width // _LANES * _LANES
    rest = np.zeros(_LANES, np.uint8)
    source, target = ink.reshape(-1), pixels.reshape(-1)
    for y in range(height):
        at, to = (top + y) * ink.shape[1] + left, y * pixels.shape[1]
        for x in range(0, whole, _LANES):
            _quantise_vector(ink, at + x, bits, pixels, to + x)
        for x in range(width - whole):
            rest[x] = source[at + whole + x]
        _quantise_vector(rest, 0, bits, rest, 0)
        for x in range(width - whole):
            target[to + whole + x] = rest[x]

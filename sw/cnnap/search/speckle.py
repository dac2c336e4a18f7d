"""Takes out lone specks, and speckle that covers a whole page, as from a noisy line or a dirty scanner."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Pixels
from cnnap.kernels.jit import kernel
from cnnap.marks.recipe import Despeckling
from cnnap.search.resample import Ink
from cnnap.spec.config import BEAT

_RUN, _BLOCK = 32, 16
_LOW_BYTES, _EACH_PAIR = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0001000100010001)


@kernel
def _bare_share(ink: Ink) -> float:
    """Of a sample of runs of pixels."""
    runs = bare = 0
    for y in range(0, len(ink), _BLOCK):
        for x in range(0, ink.shape[1] - _RUN + 1, _RUN):
            run, shades = ink[y, x:], 0
            for n in range(_RUN):
                shades |= run[n]
            runs += 1
            bare += shades == 0
    return bare / runs


def despeckle(ink: Ink, settings: Despeckling) -> Ink:
    """Averages the speckle into a grey and subtracts that. A page with bare paper on it is returned as it is."""
    height, width = ink.shape
    if min(height, width) < 4 * _RUN:
        return ink
    if _bare_share(ink) >= settings.least_bare:
        return ink
    soft = cv2.GaussianBlur(ink, (3, 3), settings.softness)
    side = width // _BLOCK
    even_rows = np.asarray(soft)[: height // _BLOCK * _BLOCK : 2, : side * _BLOCK]
    blocks = even_rows.reshape(-1, _BLOCK // 2, side, _BLOCK)[::4]
    level = np.percentile(blocks.mean((1, 3)) + blocks.std((1, 3)), 100 * settings.paper)
    if level > 255 * settings.most_density:
        return ink
    return cast(Ink, cv2.LUT(soft, ((np.arange(256) - level) * 255 / (255 - level)).clip(0, 255).astype(np.uint8)))


@kernel
def _ink_in_squares(beats: NDArray[np.uint64]) -> NDArray[np.uint16]:
    """Of squares with a side of one beat, which is eight bytes. There is a blank one beyond each edge."""
    height, width = beats.shape
    squares = np.zeros((height // BEAT + 3, width + 2), np.uint16)
    columns = np.empty(width, np.uint64)
    for top in range(0, height, BEAT):
        columns.fill(0)
        for y in range(top, min(top + BEAT, height)):
            for x in range(width):
                columns[x] += beats[y, x]
        for x in range(width):
            pairs = (columns[x] & _LOW_BYTES) + (columns[x] >> np.uint64(8) & _LOW_BYTES)
            squares[top // BEAT + 1, x + 1] = pairs * _EACH_PAIR >> np.uint64(48)
    return squares


@kernel
def _clear_specks(beats: NDArray[np.uint64], most: int) -> None:
    squares = _ink_in_squares(beats)
    for row in range(len(squares) - 2):
        for x in range(beats.shape[1]):
            if np.uint16(squares[row + 1, x + 1] - 1) < most and squares[row : row + 3, x : x + 3].sum() <= most:
                beats[row * BEAT : (row + 1) * BEAT, x] = 0


def clear_specks(pixels: Pixels, bits: int, settings: Despeckling) -> None:
    """Clears each square that holds no more than a speck, together with the eight round it."""
    _clear_specks(pixels.view(np.uint64), round(settings.speck * (2**bits - 1)))

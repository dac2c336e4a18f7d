"""Takes out speckle that covers a whole page, as from a noisy line or a dirty scanner."""

from typing import cast

import cv2
import numpy as np

from cnnap.kernels.jit import kernel
from cnnap.marks.recipe import Despeckling
from cnnap.search.resample import Ink

_RUN, _BLOCK = 32, 16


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

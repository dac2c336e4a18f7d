"""Takes out speckle that covers a whole page, as from a noisy line or a dirty scanner."""

from typing import cast

import cv2
import numpy as np

from cnnap.search.resample import Ink

_RUN, _BLOCK = 32, 16
_MIN_CLEAN_SHARE = 0.05  # of runs of pixels; even a full page has more bare paper than this
_PAPER_PERCENTILE = 25
_MAX_DENSITY = 0.5  # a darker page is black rather than speckled
_SOFTNESS = 0.6


def despeckle(ink: Ink) -> Ink:
    """Averages the speckle into a grey and subtracts that. A page with bare paper on it is returned as it is."""
    height, width = ink.shape
    if min(height, width) < 4 * _RUN:
        return ink
    if 1 - ink[::_BLOCK, : width // _RUN * _RUN].reshape(-1, _RUN).any(1).mean() >= _MIN_CLEAN_SHARE:
        return ink
    soft = cv2.GaussianBlur(ink, (3, 3), _SOFTNESS)
    side = width // _BLOCK
    blocks = np.asarray(soft)[: height // _BLOCK * _BLOCK : 2, : side * _BLOCK].reshape(-1, _BLOCK // 2, side, _BLOCK)[
        ::4
    ]
    level = np.percentile(blocks.mean((1, 3)) + blocks.std((1, 3)), _PAPER_PERCENTILE)
    if level > 255 * _MAX_DENSITY:
        return ink
    return cast(Ink, cv2.LUT(soft, ((np.arange(256) - level) * 255 / (255 - level)).clip(0, 255).astype(np.uint8)))

"""A page, and how a decoder's output becomes one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.errors import InputError
from cnnap.pages.resolution import Resolution, settle_resolution

Dpi = float | Resolution
"""One resolution for both axes, or (x, y)."""

MAX_PIXELS = 600_000_000
"""A0 at 600 dpi is 558 million."""


@dataclass(frozen=True, eq=False)
class Page:
    """One page or example, oriented as a viewer shows it."""

    ink: NDArray[np.uint8]
    """[row, column], C-contiguous: 0 for paper, up to ``full``."""
    full: int = 255
    """The value of solid ink: 1 straight from a bilevel decoder, else 255."""
    dpi: Resolution = (200.0, 200.0)
    dpi_assumed: bool = False
    opaque: NDArray[np.bool_] | None = None
    """False where the image is transparent; None if it is nowhere. There is no ink in those places."""
    file: str | None = None
    number: int = 1


class Raster(NamedTuple):
    """Ink as it is stored, with the tags that say how to show it."""

    ink: NDArray[np.uint8]
    full: int
    opaque: NDArray[np.bool_] | None = None
    tagged_dpi: Resolution | None = None
    orientation: int = 1
    """As in TIFF and Exif, 1 to 8."""
    exact_dpi: bool = False
    """Whether the resolution is known rather than claimed, as it is for a drawing that we rendered."""

    def to_page(self, dpi: Dpi | None, file: str | None = None, number: int = 1) -> Page:
        if dpi is not None:
            resolution, assumed = both_axes(dpi), False
        else:
            if self.exact_dpi and self.tagged_dpi:
                resolution, assumed = self.tagged_dpi, False
            else:
                resolution, assumed = settle_resolution(self.tagged_dpi, self.ink.shape[1], self.ink.shape[0])
            if 5 <= self.orientation <= 8:
                resolution = resolution[1], resolution[0]
        ink = _orient(self.ink, self.orientation)
        opaque = None if self.opaque is None else _orient(self.opaque.view(np.uint8), self.orientation).view(np.bool_)
        return Page(ink, self.full, resolution, assumed, opaque, file, number)


def both_axes(dpi: Dpi) -> Resolution:
    x, y = dpi if isinstance(dpi, tuple | list) else (dpi, dpi)
    if not (10 <= x <= 10_000 and 10 <= y <= 10_000):
        raise InputError(f"a resolution of {dpi} is not between 10 and 10,000 dpi")
    return float(x), float(y)


def check_size(width: int, height: int) -> None:
    """Call this before decoding, so that a page past the limit costs nothing."""
    if width < 1 or height < 1:
        raise InputError("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} x {height} pixels is past the limit of {MAX_PIXELS // 10**6} million a page")


def _orient(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if not 2 <= orientation <= 8:
        return np.ascontiguousarray(pixels)
    import cv2  # NumPy takes ten times as long to transpose a page.

    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = (None, 1, -1, 0)[(orientation - 1) % 4]
    return np.asarray(turned if flip is None else cv2.flip(turned, flip), np.uint8)

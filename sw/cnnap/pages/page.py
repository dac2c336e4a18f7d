"""A page, and how a decoder's output becomes one."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.errors import InputError
from cnnap.pages.resolution import DEFAULT_DPI, Resolution, settle_resolution

Dpi = float | Resolution
"""One resolution for both axes, or (x, y)."""

MAX_PIXELS = 600_000_000
"""A0 at 600 dpi is 558 million."""


@dataclass(frozen=True, eq=False, init=False)
class Page:
    """One page or example, oriented as a viewer shows it. Raises InputError for values that do not make a page."""

    ink: NDArray[np.uint8]
    """[row, column], C-contiguous: 0 for paper, up to ``full``."""
    full: int
    """The value of solid ink: 1 straight from a bilevel decoder, else 255."""
    dpi: Resolution
    dpi_assumed: bool
    opaque: NDArray[np.bool_] | None
    """False where the image is transparent; None if it is nowhere. There is no ink in those places."""
    file: str | None
    number: int

    def __init__(
        self,
        ink: NDArray[np.uint8],
        full: int = 255,
        dpi: Dpi = DEFAULT_DPI,
        dpi_assumed: bool = False,
        opaque: NDArray[np.bool_] | None = None,
        file: str | None = None,
        number: int = 1,
        *,
        _decoded: bool = False,
    ) -> None:
        # A decoder's output is right already, and a look at every pixel would slow the reading of a fax.
        if not _decoded:
            _check_ink(ink, full, opaque)
            dpi = _pair(dpi)
        vars(self).update(
            ink=np.ascontiguousarray(ink),
            full=full,
            dpi=dpi,
            dpi_assumed=dpi_assumed,
            opaque=opaque,
            file=file,
            number=number,
        )

    def with_dpi(self, dpi: Dpi) -> "Page":
        return Page(self.ink, self.full, both_axes(dpi), False, self.opaque, self.file, self.number, _decoded=True)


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
                height, width = self.ink.shape
                resolution, assumed = settle_resolution(self.tagged_dpi, width, height, bilevel=self.full == 1)
            if 5 <= self.orientation <= 8:
                resolution = resolution[1], resolution[0]
        ink = _orient(self.ink, self.orientation)
        opaque = None if self.opaque is None else _orient(self.opaque.view(np.uint8), self.orientation).view(np.bool_)
        return Page(ink, self.full, resolution, assumed, opaque, file, number, _decoded=True)


def both_axes(dpi: Dpi) -> Resolution:
    x, y = _pair(dpi)
    if not (10 <= x <= 10_000 and 10 <= y <= 10_000):
        raise InputError(f"a resolution of {dpi} is not between 10 and 10,000 dpi")
    return x, y


def check_size(width: int, height: int) -> None:
    """Call this before decoding, so that a page past the limit costs nothing."""
    if width < 1 or height < 1:
        raise InputError("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} x {height} pixels is past the limit of {MAX_PIXELS // 10**6} million a page")


def _pair(dpi: Dpi) -> Resolution:
    values = np.ravel(dpi).tolist()
    if len(values) not in (1, 2) or not all(
        isinstance(value, Real) and 0 < float(value) < math.inf for value in values
    ):
        raise InputError(f"a resolution is one positive number or a pair of them, not {dpi!r}")
    return float(values[0]), float(values[-1])


def _check_ink(ink: object, full: int, opaque: object) -> None:
    if not (isinstance(ink, np.ndarray) and ink.dtype == np.uint8 and ink.ndim == 2):
        given = f"{ink.dtype} with shape {ink.shape}" if isinstance(ink, np.ndarray) else type(ink).__name__
        raise InputError(f"a Page's ink is a two-dimensional array of uint8, not {given}")
    check_size(ink.shape[1], ink.shape[0])
    if full not in (1, 255):
        raise InputError(f"a Page's full is 1 or 255, not {full!r}")
    strongest = ink.max()
    if strongest > full:
        raise InputError(f"a Page with full=1 has ink of up to {strongest}; pass full=255")
    if strongest == 1 and full == 255:
        raise InputError("a Page with full=255 has ink of only 0 and 1, which is all but blank; pass full=1")
    if opaque is not None and not (
        isinstance(opaque, np.ndarray) and (opaque.dtype, opaque.shape) == (bool, ink.shape)
    ):
        raise InputError(f"a Page's opaque is None or an array of bool with the shape of its ink, {ink.shape}")


def _orient(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if not 2 <= orientation <= 8:
        return np.ascontiguousarray(pixels)
    import cv2  # NumPy takes ten times as long to transpose a page.

    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = (None, 1, -1, 0)[(orientation - 1) % 4]
    return np.asarray(turned if flip is None else cv2.flip(turned, flip), np.uint8)

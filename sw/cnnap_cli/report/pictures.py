"""The report's pictures. They are made while the page is in hand, and kept small."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cnnap import Detection
from cnnap.pages import Page

_CROP_SIDE = 200
_PAGE_SIDE = 800
_EMPTY_PAGE_SIDE = 280
_CROP_MARGIN = 0.12


class Picture(NamedTuple):
    png: bytes
    width: int
    height: int

    @property
    def url(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


class PagePictures(NamedTuple):
    page: Picture
    crops: list[Picture]
    size: tuple[int, int]
    """Width and height of the page itself, which its boxes refer to."""


def picture_page(page: Page, detections: Sequence[Detection]) -> PagePictures:
    crops = []
    for found in detections:
        x, y, width, height = found.box
        margin = round(_CROP_MARGIN * min(width, height)) + 1
        crop = page.ink[
            max(y - margin, 0) : max(y + height + margin, 1), max(x - margin, 0) : max(x + width + margin, 1)
        ]
        crops.append(_picture(crop, page.full, page.dpi, _CROP_SIDE))
    whole = _picture(page.ink, page.full, page.dpi, _PAGE_SIDE if detections else _EMPTY_PAGE_SIDE)
    return PagePictures(whole, crops, (page.ink.shape[1], page.ink.shape[0]))


def picture_example(example: Image.Image) -> Picture:
    return _picture(255 - np.asarray(example.convert("L")), 255, (1, 1), _CROP_SIDE)


def _picture(ink: NDArray[np.uint8], full: int, dpi: tuple[float, float], side: int) -> Picture:
    """In four greys and with square pixels, at most ``side`` long."""
    inches = np.divide(ink.shape[::-1], dpi)
    width, height = (max(round(length), 1) for length in inches * min(side / inches.max(), max(dpi)))
    small = cv2.convertScaleAbs(ink, alpha=255 / full)
    while small.shape[1] >= 2 * width and small.shape[0] >= 2 * height:  # Exact halving is OpenCV's fast path.
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    image = Image.fromarray(cv2.LUT(small, np.digitize(np.arange(256), (20, 80, 170)).astype(np.uint8)))
    image.putpalette([grey for grey in (255, 190, 110, 0) for _ in "rgb"])
    png = io.BytesIO()
    image.save(png, "PNG", bits=2, compress_level=3)
    return Picture(png.getvalue(), width, height)

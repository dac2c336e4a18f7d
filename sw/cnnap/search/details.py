"""Decides between two matches in one place by the details in which their marks differ."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from cnnap.geometry import Floats, affine, apply, inverse, scale_of, warp
from cnnap.marks.checking import Suppressing
from cnnap.marks.stencil import Image
from cnnap.search.match import Match
from cnnap.search.sheet import Sheet

_BORDER = 2
_MOST_ENLARGEMENT = 0.7  # a pixel of the comparison, in those of the usual stencil
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Details(NamedTuple):
    shared: float
    """The share of the lesser mark's ink that the other has too."""
    difference: float
    """How much they differ, as a share of the larger outline."""
    lead: float
    """From 1, if the page is like the first wherever they differ, to -1 if it is like the second."""


def _drawn(match: Match, to_sheet: Floats, size: tuple[int, int], inverted: bool) -> tuple[Image, Image]:
    """A match's ink, and where it doesn't care."""
    stencil = match.mark.stencil
    if scale_of(stencil.to_stencil @ inverse(match.pose) @ to_sheet) < _MOST_ENLARGEMENT:
        stencil = match.mark.close_stencil
    to_stencil = stencil.to_stencil @ inverse(match.pose) @ to_sheet
    ink = stencil.ink if match.inverted == inverted else stencil.inside - stencil.ink
    return warp(ink, to_stencil, size), warp(1 - stencil.cares, to_stencil, size)


def compare_details(sheet: Sheet, first: Match, second: Match, settings: Suppressing) -> Details:
    """Ink that is more than a pixel from any of the other's counts most, so the weight of a stroke counts little."""
    larger = max(first, second, key=lambda match: match.area)
    # As fine as the page and both examples allow.
    pixel = max(
        1 / sheet.zoom,
        *(float(scale_of(match.pose)) * max(match.mark.example.source_pixel, 1) for match in (first, second)),
    )
    to_sheet = larger.pose @ larger.mark.stencil.placement
    to_sheet[:2, :2] *= min(pixel / float(scale_of(to_sheet)), 1)
    corners = apply(inverse(to_sheet), np.vstack([apply(m.pose, m.mark.shape.outline) for m in (first, second)]))
    corner = np.floor(corners.min(0)) - _BORDER
    width, height = (np.ceil(corners.max(0)) + _BORDER - corner).astype(int).tolist()
    to_sheet = to_sheet @ affine(np.eye(2), corner)

    page = sheet.cut(to_sheet, (height, width), larger.inverted) * np.float32(1 / 255)
    (own, own_holes), (other, other_holes) = (
        _drawn(match, to_sheet, (width, height), larger.inverted) for match in (first, second)
    )
    page, own, other = (cast(Image, cv2.GaussianBlur(image, (5, 5), settings.blur)) for image in (page, own, other))
    only_own = np.maximum(own - cv2.dilate(other, _NEIGHBOURS), 0)
    only_other = np.maximum(other - cv2.dilate(own, _NEIGHBOURS), 0)
    shared = 1 - min(only_own.sum() / (own.sum() + 1e-3), only_other.sum() / (other.sum() + 1e-3))

    both = np.minimum(own, other)
    contrast = np.clip((page * both).sum() / ((both * both).sum() + 1e-3), *settings.contrasts)
    either = np.maximum(own, other)
    beyond_halfway = np.minimum(page / contrast * settings.faint, either) - (own + other) / 2
    slivers = settings.slivers * (own - other) * abs(own - other)
    telling = (only_own - only_other + slivers) * (1 - own_holes) * (1 - other_holes)
    difference = float((telling * (own - other)).sum())
    lead = 2 * float((telling * beyond_halfway).sum()) / (difference + 1e-3)
    return Details(float(shared), difference * float(scale_of(to_sheet)) ** 2 / larger.area, lead)

"""Warnings about examples that may not be found, or not be told apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from cnnap.devices.golden.cpu import CpuDevice
from cnnap.geometry import affine
from cnnap.marks.mark import Mark
from cnnap.pages import Page
from cnnap.search.claims import shared_area
from cnnap.search.details import compare_details
from cnnap.search.match import Match
from cnnap.search.search import Search

_ALIKE_SCORE, _ALIKE_AREA = 0.85, 0.8
_LEAST_DETAIL = 0.001  # of a mark's area
_MAX_INCHES = 4  # a side; even half of this is a large logo
_MARGIN = 40


def _untagged(search: Search, marks: Sequence[Mark]) -> Iterator[str]:
    if untagged := sorted({mark.example.label for mark in marks if mark.example.dpi_assumed}):
        any_size = "half to twice its size in pixels, and at any size from about 9 to 55 mm"
        sizes = any_size if search.recipe.learning.scales else f"its size at {search.recipe.top_dpi:g} dpi"
        yield (
            f"no resolution is given for {', '.join(untagged)}, so each is searched for at {sizes}; "
            "--dpi (dpi= in Python) sets it"
        )


def _oversized(marks: Sequence[Mark]) -> Iterator[str]:
    for mark in marks:
        example = mark.example
        if not example.dpi_assumed and mark.shape.side / example.dpi > _MAX_INCHES:
            height, width = (side / example.dpi * 25.4 for side in example.ink.shape)
            yield (
                f"the example of {mark.example.name} is {width:.0f} x {height:.0f} mm, so copies of a logo's "
                "usual size will be missed; crop it to the mark, "
                "or correct its resolution with --dpi (dpi= in Python)"
            )


def _commonplace(search: Search, marks: Sequence[Mark]) -> Iterator[str]:
    pixels = search.recipe.verifying.pixels
    for mark in marks:
        if pixels and mark.decoy_fit >= pixels.commonplace[0]:
            yield (
                f"{mark.example.name} looks much like the lines, letters and spots of any page, "
                "so worn copies will be missed and other things may be taken for it"
            )


def _lost_or_alike(search: Search, marks: Sequence[Mark]) -> Iterator[str]:
    """Searches each example. Its own label need not turn up there: of two equal templates, one takes every peak."""
    pairs = set[tuple[str, ...]]()
    for mark in marks:
        example = mark.example
        ink = np.pad(example.ink, _MARGIN)
        page = Page(~ink if example.negative else ink, dpi=(example.dpi, example.dpi))
        to_sheet = affine(np.eye(2) * search.recipe.top_dpi / example.dpi)
        own = Match(mark, to_sheet @ affine(np.eye(2), np.array(page.ink.shape[::-1]) / 2), 1, example.negative)
        sheet, found = search.matches_near_own_size(page, mark, CpuDevice())
        in_place = [each for each in found if shared_area(own, each) > _ALIKE_AREA * max(own.area, each.area)]
        in_place += [each for each in found if each.mark is mark and shared_area(own, each) > _ALIKE_AREA * each.area]
        if not any(each.score >= search.threshold("cascade") for each in in_place):
            yield f"{mark.example.name} is not found even in its own example, so it is unlikely to be found on a page"
        for other in in_place:
            if (
                other.score >= _ALIKE_SCORE
                and other.mark.example.name != mark.example.name
                and compare_details(sheet, own, other, search.recipe.suppressing).difference < _LEAST_DETAIL
            ):
                pairs.add(tuple(sorted([mark.example.name, other.mark.example.name])))
    for first, second in sorted(pairs):
        yield f"{first} and {second} look the same, so either may be taken for the other"


def doubts(search: Search, marks: Sequence[Mark]) -> Iterator[str]:
    """What a user should know about ``marks``, which are among those of the search."""
    yield from _untagged(search, marks)
    yield from _oversized(marks)
    yield from _commonplace(search, marks)
    yield from _lost_or_alike(search, marks)

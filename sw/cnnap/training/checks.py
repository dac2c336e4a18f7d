"""Finds the examples that cannot work, or cannot be told apart."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from cnnap.errors import InputError
from cnnap.marks import Mark
from cnnap.model.device import CpuDevice
from cnnap.pages import Page
from cnnap.recogniser import Model
from cnnap.search.suppress import shared_area
from cnnap.search.verifier import MAX_DECOY_SCORE
from cnnap.spec.config import Config

_MIN_PARTS = 16
_MIN_LEAD = 1.25  # expected votes over those of chance
_ALIKE_SCORE, _ALIKE_AREA = 0.85, 0.8


def check_recognisable(mark: Mark) -> None:
    templates, label = mark.templates, mark.example.label
    if np.count_nonzero(mark.fine.expected) < _MIN_PARTS:
        raise InputError(f"the example of {label!r} has too little detail to be recognised")
    if mark.decoy_score >= MAX_DECOY_SCORE or (templates.expected < _MIN_LEAD * templates.chance).all():
        raise InputError(
            f"the example of {label!r} looks too much like the text, bars and holes of any page to be recognised"
        )


def check_resolution(marks: Sequence[Mark], config: Config) -> Iterator[str]:
    if untagged := sorted({mark.example.label for mark in marks if mark.example.dpi_assumed}):
        sizes = "any size from about 9 to 55 mm" if config.pyramid.levels > 1 else "its size at 200 dpi"
        yield (
            f"no resolution is given for {', '.join(untagged)}, so each is searched for at {sizes}; "
            "--dpi (dpi= in Python) sets it"
        )


def _look_alikes(model: Model, mark: Mark) -> set[str]:
    """The labels that fit the whole of a mark's own example."""
    page = Page(np.pad(mark.example.ink, 40), dpi=(mark.example.dpi, mark.example.dpi))
    found = [m for m in model.search(None).matches([page], CpuDevice(), "cascade")[0] if m.score >= _ALIKE_SCORE]
    return {
        other.mark.example.label
        for own, other in product(found, found)
        if own.mark is mark and shared_area(own, other) > _ALIKE_AREA * max(own.area, other.area)
    }


def check_distinct(model: Model, marks: Sequence[Mark]) -> Iterator[str]:
    pairs = {tuple(sorted([mark.example.label, label])) for mark in marks for label in _look_alikes(model, mark)}
    for first, second in sorted(pairs):
        if first != second:
            yield f"{first!r} and {second!r} look the same, so either may be reported for the other"

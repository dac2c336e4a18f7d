"""Finds the examples that cannot work, or cannot be told apart."""

from collections.abc import Iterable, Iterator

import numpy as np

from cnnap.errors import InputError
from cnnap.marks import Mark
from cnnap.model.device import CpuDevice
from cnnap.pages import Page
from cnnap.recogniser import Model
from cnnap.search.suppress import shared_area
from cnnap.search.verifier import MAX_DECOY_SCORE

_MIN_PARTS = 16
_MIN_LEAD = 1.25  # expected votes over those of chance
_ALIKE_SCORE, _ALIKE_AREA = 0.85, 0.8


def check_recognisable(mark: Mark) -> None:
    templates, label = mark.templates, mark.example.label
    if np.count_nonzero(mark.fine.expected) < _MIN_PARTS:
        raise InputError(f"the example of {label!r} has too little detail to be recognised")
    if mark.decoy_score > MAX_DECOY_SCORE or (templates.expected < _MIN_LEAD * templates.chance).all():
        raise InputError(
            f"the example of {label!r} looks too much like the text, bars and holes of any page to be recognised"
        )


def check_distinct(model: Model, numbers: Iterable[int]) -> Iterator[str]:
    """Searches each of those marks' own examples for the other labels."""
    search, reported = model.search(None), set[frozenset[str]]()
    for number in numbers:
        example = model.marks[number].example
        page = Page(np.pad(example.ink, 40), dpi=(example.dpi, example.dpi))
        found = [match for match in search.matches([page], CpuDevice(), "cascade")[0] if match.score >= _ALIKE_SCORE]
        for own in (match for match in found if match.mark.example is example):
            for other in found:
                pair = frozenset([example.label, other.mark.example.label])
                if (
                    len(pair) == 2
                    and pair not in reported
                    and shared_area(own, other) > _ALIKE_AREA * max(own.area, other.area)
                ):
                    reported.add(pair)
                    yield f"{' and '.join(map(repr, sorted(pair)))} look the same, so either may be reported for the other"

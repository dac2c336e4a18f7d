"""Turns what people pass to ``train`` and ``find`` into what those work on, or says what is wrong with it."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path

import numpy as np

from cnnap.archives import FileName
from cnnap.errors import InputError
from cnnap.marks.mark import Variety
from cnnap.pages import Dpi, Page, Source, list_examples, list_pages, read_pages
from cnnap.search.scope import Sizes

Sources = Source | Iterable[Source]
"""One source or several. A folder stands for the files in it."""

Examples = Mapping[str, Sources] | FileName | Iterable[FileName]
"""Sources by label, or files and folders whose names are the labels."""


def pages_of(sources: Sources, dpi: Dpi | None) -> Iterator[Page]:
    """Decodes each page only when it is asked for."""
    if isinstance(sources, str | os.PathLike) and Path(sources).is_dir():
        listing = list_pages([sources])
        if listing.problems:
            raise InputError(listing.problems[0])
        yield from pages_of(listing.files, dpi)
    elif isinstance(sources, str | bytes | os.PathLike | np.ndarray) or not isinstance(sources, Iterable):
        yield from read_pages(sources, dpi)
    else:
        for source in sources:
            yield from pages_of(source, dpi)


def by_label(examples: Examples) -> Mapping[str, Sources]:
    if isinstance(examples, Mapping):
        return examples
    several = isinstance(examples, Iterable) and not isinstance(examples, str)
    names: list[FileName] = []
    for name in examples if several else [examples]:  # type: ignore[union-attr]
        if not isinstance(name, str | os.PathLike):
            raise InputError("only files and folders give their own labels; pass other examples as {label: example}")
        names.append(name)
    return list_examples(names)


def check_page(page: object) -> Page:
    if not isinstance(page, Page):
        raise InputError(f"find_pages takes Page objects, not {type(page).__name__}; find takes files and images too")
    return page


def check_min_score(min_score: object) -> None:
    if min_score is not None and not _is_number(min_score, 0, 1):
        raise InputError(f"min_score must be a number from 0 to 1, not {min_score!r}")


def check_sizes(sizes: object) -> Sizes | None:
    if sizes is None:
        return None
    pair = list(sizes) if isinstance(sizes, Iterable) else []
    if len(pair) != 2 or not all(_is_number(size, 0, math.inf) for size in pair) or not 0 < pair[0] <= pair[1]:
        raise InputError(f"sizes must be two positive numbers, the smaller first, not {sizes!r}")
    return float(pair[0]), float(pair[1])


def variety_of(rotate: float | str, mirror: bool, invert: bool) -> Variety:
    if not (rotate == "quarters" or _is_number(rotate, 0, 180)):
        raise InputError(f"rotate must be from 0 to 180 degrees, or 'quarters', not {rotate!r}")
    quarters = isinstance(rotate, str)
    return Variety(0.0 if quarters else float(rotate), quarters, bool(mirror), bool(invert))


def check_seed(seed: object) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number, at least 0, not {seed!r}")


def _is_number(value: object, least: float, most: float) -> bool:
    """``True`` is not one: ``rotate=True`` would mean one degree."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return math.isfinite(value) and least <= float(value) <= most

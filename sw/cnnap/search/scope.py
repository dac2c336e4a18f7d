"""Which sizes of each mark are looked for on a page, as levels of its pyramid."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.spec.config import LEVEL_STEP, Config

Sizes = tuple[float, float]
"""The smallest and largest copies looked for, as multiples of the example."""

_COARSEST = 31


class Levels(tuple[range, ...]):
    """The levels that are wanted of each mark. There may be thousands, so what every page asks of them is kept."""

    @cached_property
    def span(self) -> range:
        """From the finest that any mark wants to the coarsest."""
        wanted = [own for own in self if own]
        return range(min(own.start for own in wanted), max(own.stop for own in wanted))

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


class Scope(NamedTuple):
    """One reading of a page's resolution, and what is looked for under it."""

    dpi: tuple[float, float]
    levels: Levels


def level_of(recipe: Recipe, mark: Mark, size: float) -> float:
    """The level at which a copy of that size is as large as the mark's templates."""
    return math.log(recipe.top_dpi / mark.template_dpi * size, LEVEL_STEP)


def _between(finest: float, coarsest: float) -> range:
    first = min(round(finest), _COARSEST)
    return range(first, min(max(round(coarsest), first), _COARSEST) + 1)


def size_as_cut(mark: Mark, dpi: tuple[float, float]) -> float:
    """The size that the example itself would seem to be, had it been cut from a page of that resolution."""
    return math.sqrt(math.prod(mark.example.source_dpi) / math.prod(dpi))


def _levels(
    config: Config, recipe: Recipe, mark: Mark, sizes: Sizes | None, dpi: tuple[float, float], assumed: bool
) -> range:
    example, settings = mark.example, recipe.proposing
    as_cut = size_as_cut(mark, dpi)
    least, most = sizes or settings.sizes
    if assumed or example.dpi_assumed:  # Then pixels are as good a measure as millimetres.
        least, most = least * min(as_cut, 1), most * max(as_cut, 1)
    finest, coarsest = level_of(recipe, mark, least), level_of(recipe, mark, most)

    if sizes is None and example.dpi_assumed:
        finest, coarsest = min(finest, 0), max(coarsest, config.pyramid.levels - 1)
    elif sizes is None and _is_thin(recipe, mark):
        finest = max(finest, 0)

    page_dpi = math.sqrt(math.prod(dpi))
    legible = level_of(recipe, mark, settings.least_copy / (mark.shape.side / example.dpi * page_dpi))
    affordable = math.log(recipe.top_dpi / page_dpi / settings.most_zoom, LEVEL_STEP)
    own = level_of(recipe, mark, as_cut)
    finest = max(finest, min(max(legible, affordable), own - 1))
    return _between(finest, coarsest) if sizes else _between(min(finest, own), max(coarsest, own))


def _is_thin(recipe: Recipe, mark: Mark) -> bool:
    """Small copies of a line of print are not worth a finer scan of every page, if its own size needs none."""
    scales = recipe.learning.scales
    across = mark.shape.thickness * mark.template_dpi / mark.example.dpi
    return (
        scales is not None and round(across) <= scales.templates.across and round(mark.template_dpi) <= scales.thin_dpi
    )


def _same_shape(recipe: Recipe, first: float, second: float) -> bool:
    return max(first / second, second / first) <= recipe.proposing.same_shape


def scopes(
    config: Config, recipe: Recipe, marks: Sequence[Mark], sizes: Sizes | None, dpi: tuple[float, float], assumed: bool
) -> list[Scope]:
    """The page as it is said to be, and again for examples whose pixels have another shape.

    A crop of a fax often loses its tag, and is then squashed against the page that it came from.
    """
    if recipe.learning.scales is None:
        return [Scope(dpi, Levels([range(1)] * len(marks)))]
    found = [Scope(dpi, Levels(_levels(config, recipe, mark, sizes, dpi, assumed) for mark in marks))]
    shapes = [mark.example.source_dpi[1] / mark.example.source_dpi[0] for mark in marks]
    for shape in shapes if sizes is None else ():
        if not any(_same_shape(recipe, shape, scope.dpi[1] / scope.dpi[0]) for scope in found):
            reshaped = dpi[0], dpi[0] * shape
            own = (level_of(recipe, mark, size_as_cut(mark, reshaped)) for mark in marks)
            levels = (
                _between(level - 0.5, level + 0.5) if _same_shape(recipe, shape, other) else range(0)
                for level, other in zip(own, shapes, strict=True)
            )
            found.append(Scope(reshaped, Levels(levels)))
    return found

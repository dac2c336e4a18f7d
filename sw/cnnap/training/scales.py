"""How large a mark is drawn for each stage, in that stage's pixels for one pixel of its example."""

from typing import NamedTuple

from cnnap.marks.mark import Example
from cnnap.marks.recipe import Recipe, Scales, Sizing
from cnnap.marks.shape import Shape

_NEARLY_HALF_A_LEVEL = 1.09


class StageScales(NamedTuple):
    templates: float
    parts: float
    stencil: float


def _thick_enough(scales: Scales, sizing: Sizing, example: Example, shape: Shape) -> float:
    return min(sizing.across / shape.thickness, scales.most_zoom / example.source_pixel)


def _by_side(sizing: Sizing, usual: float, example: Example, shape: Shape) -> float:
    return min(usual, max(sizing.zoom * shape.side / example.source_pixel, sizing.least)) / shape.side


def choose_scales(recipe: Recipe, example: Example, shape: Shape, turned: bool) -> StageScales:
    scales = recipe.learning.scales
    if scales is None:
        return StageScales(*[recipe.top_dpi / example.dpi] * 3)

    voting = scales.templates
    templates = _by_side(voting, scales.turned_side if turned else voting.side, example, shape)
    thick = _thick_enough(scales, voting, example, shape)
    if not example.dpi_assumed:
        snug = recipe.top_dpi * recipe.proposing.sizes[0] * _NEARLY_HALF_A_LEVEL / example.dpi
        templates = min(templates, snug if snug * shape.side >= scales.snug_side else voting.least / shape.side)
        if scales.thin_share * thick <= scales.thin_dpi / example.dpi:
            thick = min(thick, scales.thin_dpi / example.dpi)
    parts, stencil = (
        max(_by_side(sizing, sizing.side, example, shape), _thick_enough(scales, sizing, example, shape))
        for sizing in (scales.parts, scales.stencil)
    )
    return StageScales(max(templates, thick), parts, stencil)

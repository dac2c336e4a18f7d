"""Opens files of earlier formats, by learning again from the examples that they hold."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cnnap.devices.interface import Vocabulary
from cnnap.marks.mark import Example, Mark, Variety
from cnnap.marks.recipe import RECIPES, Recipe
from cnnap.spec.presets import PRESETS
from cnnap.training.lesson import learn

_UNRECORDED_DPI = 200.0, 200.0
"""Format 1 does not say what resolution a crop had."""


def _examples(header: Any, archive: Mapping[str, np.ndarray]) -> Iterator[Example]:
    inks, cares = archive["mark.example.ink"], archive["mark.example.cares"]
    end = 0
    for mark in header["marks"]:
        example = mark["example"]
        shape = example["ink"]
        start, end = end, end + math.prod(shape)
        yield Example(
            label=example["label"],
            ink=inks[start:end].reshape(shape),
            cares=cares[start:end].reshape(shape),
            dpi=example["dpi"],
            dpi_assumed=example["dpi_assumed"],
            source_dpi=_UNRECORDED_DPI,
            variety=Variety(rotate=mark["rotate"]),
        )


def from_format_1(header: Any, archive: Mapping[str, np.ndarray]) -> tuple[Vocabulary, Recipe, list[Mark]]:
    preset = header["config"]["name"]
    config = PRESETS[preset].with_radius(header["config"]["mesh"]["radius"])
    # Its labels had planes of their own. Superimposed, one with few features could be lost.
    recipe = replace(RECIPES[preset], proposing=replace(RECIPES[preset].proposing, sharing=1))
    vocabulary, marks = learn(config, recipe, list(_examples(header, archive)), seed=0)
    return vocabulary, recipe, marks

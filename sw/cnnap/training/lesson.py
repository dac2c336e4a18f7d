"""Learns the marks of examples."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.words import WordScanner
from cnnap.devices.interface import Vocabulary
from cnnap.marks.mark import Example, Mark
from cnnap.marks.recipe import Recipe, Sampling
from cnnap.marks.shape import Shape
from cnnap.spec.config import Config
from cnnap.training.accepts import Teacher
from cnnap.training.background import Background
from cnnap.training.decoys import decoy_fits
from cnnap.training.features import learn_features
from cnnap.training.parts import largest_scale, learn_parts
from cnnap.training.scales import choose_scales
from cnnap.training.templates import learn_templates, of_polarities, with_chance
from cnnap.training.thresholds import learn_thresholds
from cnnap.training.views import Views, inkings
from cnnap.training.vocabulary import shipped_vocabulary

_FEATURE_FIELD = 400  # pixels across the middle of a mark, from which the paper preset takes its features


class _Lesson:
    """One example, ready to be viewed. What it teaches depends on no other example."""

    def __init__(self, config: Config, recipe: Recipe, example: Example, seed: int) -> None:
        self._config = config
        self._learning = recipe.learning
        self._example = example
        self._rng = np.random.default_rng([seed, zlib.crc32(example.ink.tobytes())])
        # The dark ground of a light mark is part of it.
        self._shape = Shape.of(np.ones_like(example.ink) if example.negative else example.ink)
        self._inked = inkings(example, recipe.learning, self._rng)
        self._scales = choose_scales(recipe, example, self._shape, turned=example.variety.rotate > 0)

    def _views(self, sampling: Sampling, scale: float) -> Views:
        return Views(self._example, self._inked, scale, sampling, self._config.pyramid.grey_bits, self._rng)

    def windows(self) -> NDArray[np.uint8]:
        """The tuple states of every window of its views."""
        views = self._views(self._learning.templates, self._scales.templates)
        side = min(int(max(self._example.ink.shape) * views.scale), _FEATURE_FIELD) + 2 * self._config.words.window
        drawn = views.draw(np.eye(2), np.zeros(2), np.full(2, side / 2), (side, side)).views
        return WordScanner(self._config, 1).inked_states(drawn.reshape(-1, side))

    def learn(self, teacher: Teacher) -> Mark:
        learning, variety, shape, scales = self._learning, self._example.variety, self._shape, self._scales
        voting = learning.templates
        if variety.rotate:
            voting = replace(voting, skew=max(voting.skew, min(variety.rotate, learning.angle_step / 2)))
        if self._example.negative:  # Ordinary pages are dark on light, so only such templates show its chance level.
            variety = replace(variety, invert=True)
        views = self._views(voting, scales.templates)
        templates = learn_templates(teacher, learning, self._example.ink, shape, views, variety)
        fits = largest_scale(self._config.mesh, shape)
        fine = learn_parts(teacher, learning, shape, self._views(learning.parts, min(scales.parts, fits)))
        return Mark(self._example, shape, templates, fine, scales.stencil)


_background = lru_cache(2)(Background)


def _learn_marks(vocabulary: Vocabulary, recipe: Recipe, examples: Sequence[Example], seed: int) -> list[Mark]:
    background = _background(vocabulary, recipe)
    teacher = Teacher(vocabulary, background.common)
    marks = [_Lesson(vocabulary.config, recipe, example, seed).learn(teacher) for example in examples]
    chances = background.chance([mark.templates for mark in marks])
    marks = [replace(m, templates=with_chance(m.templates, c)) for m, c in zip(marks, chances, strict=True)]
    if recipe.verifying.pixels:
        fits = decoy_fits(vocabulary, recipe, marks, background.letters + background.drawings)
        marks = [replace(mark, decoy_fit=fit) for mark, fit in zip(marks, fits, strict=True)]
    marks = [replace(mark, templates=of_polarities(mark.templates, mark.example.polarities)) for mark in marks]
    thresholds = learn_thresholds(vocabulary, recipe.lsn, background, [mark.templates for mark in marks])
    return [replace(mark, thresholds=own) for mark, own in zip(marks, thresholds, strict=True)]


def learn(
    config: Config,
    recipe: Recipe,
    examples: Sequence[Example],
    seed: int,
    known: tuple[Vocabulary, Sequence[Mark]] | None = None,
) -> tuple[Vocabulary, list[Mark]]:
    """The marks that are ``known``, followed by those of the examples."""
    old = list(known[1]) if known else []
    if config.words.compare:
        vocabulary = known[0] if known else shipped_vocabulary(config)
        return vocabulary, old + _learn_marks(vocabulary, recipe, examples, seed)
    # The features come from the examples, so the old ones are learnt again from the model's copies.
    examples = [*(mark.example for mark in old), *examples]
    windows = np.concatenate([_Lesson(config, recipe, example, seed).windows() for example in examples])
    vocabulary = learn_features(config, windows, np.random.default_rng(seed))
    return vocabulary, _learn_marks(vocabulary, recipe, examples, seed)

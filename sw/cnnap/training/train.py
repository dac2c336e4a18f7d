"""Trains a model from examples."""

import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cnnap.device import Vocabulary
from cnnap.errors import InputError, TrainingWarning
from cnnap.marks import Example, Mark
from cnnap.model.words import WordScanner
from cnnap.pages import Dpi, Source, read_pages
from cnnap.recipes import RECIPES, Sampling
from cnnap.recogniser import Model
from cnnap.spec.config import Config
from cnnap.spec.presets import PRESETS
from cnnap.training.accepts import Teacher
from cnnap.training.background import Background
from cnnap.training.checks import check_distinct, check_recognisable, check_resolution, check_size
from cnnap.training.decoys import decoy_scores
from cnnap.training.examples import prepare
from cnnap.training.features import learn_features
from cnnap.training.parts import largest_scale, learn_parts
from cnnap.training.shape import Shape
from cnnap.training.templates import learn_templates, pose_angles, with_chance
from cnnap.training.views import Views, inkings
from cnnap.training.vocabulary import shipped_vocabulary

_LEAST_SHRINK = 0.75
_FEATURE_FIELD = 400  # pixels across the middle of a mark, from which the paper preset takes its features
_LEGIBLE = 17  # pixels across a thin mark, which is usually one line of text


class _Lesson:
    """One example, ready to be viewed. What it teaches depends on no other example."""

    def __init__(self, config: Config, example: Example, rotate: float, seed: int) -> None:
        self._config, self._recipe, self._example, self._rotate = config, RECIPES[config.name], example, rotate
        self._rng = np.random.default_rng([seed, zlib.crc32(example.ink.tobytes())])
        self._shape, self._inked = Shape(example), inkings(example, self._recipe, self._rng)

    def _views(self, sampling: Sampling, largest: float = np.inf) -> Views:
        scale, dpi = sampling.side / self._shape.side, self._example.dpi
        known_size = not self._example.dpi_assumed or scale == np.inf
        if known_size:  # a small mark is made smaller still, so that reduced copies of it stay below the top level
            scale = min(scale, max(sampling.easy_dpi / dpi, _LEAST_SHRINK * scale))
        scale = max(scale, _LEGIBLE / self._shape.extent(self._shape.tilt)[1][1])
        if known_size:
            scale = min(scale, sampling.max_dpi / dpi)
        grey_bits = self._config.pyramid.grey_bits
        return Views(self._example, self._inked, min(scale, largest), sampling, grey_bits, self._rng)

    def windows(self) -> np.ndarray:
        """The tuple states of every window of its views."""
        views = self._views(self._recipe.templates)
        side = min(int(max(self._example.ink.shape) * views.scale), _FEATURE_FIELD) + 2 * self._config.words.window
        drawn = views.draw(np.eye(2), np.zeros(2), np.full(2, side / 2), (side, side)).views
        return WordScanner(self._config, 1).inked_states(drawn.reshape(-1, side))

    def learn(self, teacher: Teacher) -> Mark:
        recipe, shape, fits = self._recipe, self._shape, largest_scale(self._config.mesh, self._shape)
        voting = recipe.turned if self._rotate else recipe.templates
        templates = learn_templates(teacher, shape, self._views(voting), pose_angles(recipe, self._rotate))
        fine, coarse = (learn_parts(teacher, recipe, shape, self._views(s, fits)) for s in (recipe.parts, voting))
        return Mark(self._example, self._rotate, shape.outline, shape.side, templates, fine, coarse)


@lru_cache(2)
def _background(vocabulary: Vocabulary) -> Background:
    return Background(vocabulary)


def _learn(vocabulary: Vocabulary, wanted: list[tuple[Example, float]], seed: int) -> list[Mark]:
    background = _background(vocabulary)
    teacher = Teacher(vocabulary, background.common)
    marks = [_Lesson(vocabulary.config, example, rotate, seed).learn(teacher) for example, rotate in wanted]
    chances = background.chance([mark.templates for mark in marks])
    marks = [replace(m, templates=with_chance(m.templates, c)) for m, c in zip(marks, chances, strict=True)]
    if not vocabulary.config.mesh.evidence:  # where only labels vote, a group is all or nothing
        return marks
    decoys = decoy_scores(vocabulary, marks, background.tops)
    return [replace(mark, decoy_score=score) for mark, score in zip(marks, decoys, strict=True)]


def _read(examples: Mapping[str, Source | Sequence[Source]], dpi: float | Dpi | None) -> Iterator[Example]:
    for label, given in examples.items():
        if not isinstance(label, str) or not label:
            raise InputError(f"a label must be text, and not empty: {label!r}")
        sources = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        if not sources:
            raise InputError(f"the label {label!r} has no example")
        yield from (prepare(label, page) for source in sources for page in read_pages(source, dpi))


def _configure(preset: str | None, radius: int | None, base: Model | None) -> Config:
    if preset is not None and preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    config = base.config if base else PRESETS[preset or "document"]
    if base and (preset not in (None, config.name) or radius not in (None, config.mesh.radius)):
        raise InputError(
            f"labels added to this model must keep its preset, {config.name}, and radius, {config.mesh.radius}"
        )
    try:
        return config if radius is None else config.with_radius(radius)
    except ValueError as error:
        raise InputError(str(error)) from None


def train(
    examples: Mapping[str, Source | Sequence[Source]],
    *,
    preset: str | None = None,
    rotate: float = 0.0,
    seed: int = 0,
    dpi: float | Dpi | None = None,
    radius: int | None = None,
    base: Model | None = None,
) -> Model:
    """Learns one or more crops of each label. With ``base``, the new model has that one's labels too."""
    config = _configure(preset, radius, base)
    if not 0 <= rotate <= 180 or seed < 0:
        raise InputError(f"rotate must be from 0 to 180 degrees and seed at least 0, not {rotate} and {seed}")
    new, old = [(example, float(rotate)) for example in _read(examples, dpi)], list(base.marks) if base else []
    if not new:
        raise InputError("there are no examples to train on")

    if config.words.compare:
        vocabulary = base.vocabulary if base else shipped_vocabulary(config)
        marks = old + _learn(vocabulary, new, seed)
    else:  # the features come from the examples, so the old ones are learnt again from the model's copies
        wanted = [(mark.example, mark.rotate) for mark in old] + new
        windows = np.concatenate([_Lesson(config, *example, seed).windows() for example in wanted])
        vocabulary = learn_features(config, windows, np.random.default_rng(seed))
        marks = _learn(vocabulary, wanted, seed)

    added = marks[len(old) :]
    for mark in added:
        check_recognisable(mark)
    model = Model(vocabulary, marks)
    for message in (*check_resolution(added, config), *check_size(added), *check_distinct(model, added)):
        warnings.warn(message, TrainingWarning, stacklevel=2)
    return model

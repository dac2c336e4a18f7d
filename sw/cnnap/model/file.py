"""The model file."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cnnap.archives import Archive, FileName
from cnnap.devices.interface import Vocabulary
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.model.schema import FORMAT, PAIR, SCHEMA, Array, Kind, Maybe
from cnnap.spec.config import Config

Contents = tuple[Vocabulary, Recipe, Sequence[Mark]]

_ARCHIVE = Archive("model", "header", FORMAT)


def _flatten(kind: Kind, value: Any, arrays: dict[str, list[np.ndarray]], name: str) -> Any:
    """JSON for a value. The same array of every mark goes into one entry of the ZIP, which opens much faster."""
    if isinstance(kind, Array):
        arrays[name].append(value.astype(kind.element, copy=False).ravel())
        return list(value.shape)
    if isinstance(kind, Maybe):
        return None if value is None else _flatten(kind.record, value, arrays, name)
    if kind in SCHEMA:
        fields = SCHEMA[kind].items()
        return {field: _flatten(own, getattr(value, field), arrays, f"{name}.{field}") for field, own in fields}
    return [float(number) for number in value] if kind is PAIR else kind(value)


def _rebuild(kind: Kind, value: Any, arrays: dict[str, np.ndarray], name: str) -> Any:
    """Undoes _flatten, taking each array off the front of its entry."""
    if isinstance(kind, Array):
        entry, count = arrays[name], math.prod(value)
        if entry.dtype != kind.element or len(value) != kind.dimensions:
            raise ValueError(f"{name} is not an array of the right kind")
        arrays[name] = entry[count:]
        return entry[:count].reshape(value)
    if isinstance(kind, Maybe):
        return None if value is None else _rebuild(kind.record, value, arrays, name)
    if kind in SCHEMA:
        fields = SCHEMA[kind].items()
        return kind(**{field: _rebuild(own, value[field], arrays, f"{name}.{field}") for field, own in fields})
    if kind is PAIR:
        first, second = map(float, value)
        return first, second
    if type(value) is not kind:
        raise ValueError(f"{name} is not of the type {kind.__name__}")
    return value


def write_model(path: FileName, vocabulary: Vocabulary, recipe: Recipe, marks: Sequence[Mark]) -> None:
    lists = defaultdict[str, list[np.ndarray]](list)
    header = {
        "config": _flatten(Config, vocabulary.config, lists, "config"),
        "recipe": _flatten(Recipe, recipe, lists, "recipe"),
        "marks": [_flatten(Mark, mark, lists, "mark") for mark in marks],
    }
    arrays = {name: np.concatenate(each) for name, each in lists.items()}
    _ARCHIVE.write(path, header, {"vocabulary": vocabulary.rows, **arrays})


def read_model(path: FileName) -> Contents:
    with _ARCHIVE.reading(path) as (header, archive):
        if header["format"] == 1:
            from cnnap.model.migrate import from_format_1  # Training is slow to import.

            return from_format_1(header, archive)
        arrays = dict(archive)
        vocabulary = Vocabulary(_rebuild(Config, header["config"], arrays, "config"), arrays["vocabulary"])
        recipe = _rebuild(Recipe, header["recipe"], arrays, "recipe")
        return vocabulary, recipe, [_rebuild(Mark, mark, arrays, "mark") for mark in header["marks"]]

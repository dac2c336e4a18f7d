"""Small fax pages with marks at known places."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from cnnap import Model, train
from cnnap.evaluation.scoring import MIN_OVERLAP, overlap
from cnnap.pages import Page
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark
from cnnap.synthetic.noise import NOISES, surviving_lines
from cnnap.synthetic.pen import Ink, scanned

WIDTH, HEIGHT = 520, 380
CLUTTER = 6
"""Marks on each page that no model knows."""

_LONGEST_SIDES = 140, 120, 100  # the 1995 grid spans 147 pixels
_FIRST_LETTER = 1000  # clear of the ordinary pages that training sees
_FIRST_STRANGER = 1000  # clear of the examples
_PAPER_MARGIN = 4

Placed = tuple[str, tuple[int, int, int, int]]


class Tally(NamedTuple):
    recognised: float
    """The share of the marks that were found, with the right label in the right place."""
    false_positives: float
    """For each image."""


def _mark(seed: int) -> Ink:
    mark = draw_mark(seed)
    scale = _LONGEST_SIDES[seed % len(_LONGEST_SIDES)] / max(mark.shape)
    reduced = np.asarray(cv2.resize(mark, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
    return scanned(np.pad(reduced, _PAPER_MARGIN), np.random.default_rng(seed))


@cache
def examples(count: int = 3) -> dict[str, Page]:
    return {f"mark {seed + 1}": Page(_mark(seed)) for seed in range(count)}


@cache
def trained(preset: str) -> Model:
    return train(examples(), preset=preset)


@cache
def _background(trial: int, clutter: int) -> Ink:
    """Part of a letter, strewn with marks of the same kind and size as the examples."""
    page = draw_letter(_FIRST_LETTER + trial, 2 * WIDTH, 2 * HEIGHT, top=0)[:HEIGHT, 100 : 100 + WIDTH].copy()
    rng = np.random.default_rng([trial, 2])
    for number in range(clutter):
        stranger = _mark(_FIRST_STRANGER + trial * clutter + number)
        x, y = rng.integers(np.subtract((WIDTH, HEIGHT), stranger.shape[::-1]))
        paste(page, stranger, x, y)
    return page


@cache
def draw_trial(trial: int, labels: int = 3, clutter: int = CLUTTER) -> tuple[Ink, list[Placed]]:
    """Two of the marks on a background: one in each half, a little bolder or lighter than its example."""
    rng, page, placed = np.random.default_rng(trial), _background(trial, clutter).copy(), []
    for half, label in enumerate(rng.choice(list(examples(labels)), 2, replace=labels < 2).tolist()):
        mark = scanned(examples(labels)[label].ink, rng)
        height, width = mark.shape
        x, y = half * WIDTH // 2 + int(rng.integers(WIDTH // 2 - width)), int(rng.integers(HEIGHT - height))
        page[y : y + height, x : x + width] = 0
        paste(page, mark, x, y)
        placed.append((label, (x, y, width, height)))
    return page, placed


def _noisy(kind: str, density: float, trials: int, labels: int, clutter: int) -> Iterator[tuple[Ink, list[Placed]]]:
    for trial in range(trials):
        page, placed = draw_trial(trial, labels, clutter)
        if kind == "dropout":
            rows = np.r_[0, surviving_lines(HEIGHT, density, np.random.default_rng([trial, 1])).cumsum()].tolist()
            placed = [
                (label, (x, rows[y], width, rows[y + height] - rows[y])) for label, (x, y, width, height) in placed
            ]
        yield NOISES[kind](page, density, np.random.default_rng([trial, 1])), placed


def measure(
    model: Model,
    method: str,
    trials: int,
    kind: str = "random",
    density: float = 0,
    clutter: int = CLUTTER,
    strictness: float = 1,
) -> Tally:
    """At the method's default threshold, times ``strictness``."""
    wanted = right = reported = 0
    for page, placed in _noisy(kind, density, trials, len(model.labels), clutter):
        found = model.find(Page(page), method=method, min_score=strictness * model.default_min_score(method))
        right += sum(
            any(one.label == label and overlap(one.box, box) >= MIN_OVERLAP for one in found) for label, box in placed
        )
        wanted, reported = wanted + len(placed), reported + len(found)
    return Tally(right / wanted, (reported - right) / trials)

"""Small fax pages with marks at known places."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from cnnap import Model
from cnnap.evaluation.scoring import MIN_OVERLAP, overlap
from cnnap.pages import Page
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark
from cnnap.synthetic.noise import NOISES, surviving_lines
from cnnap.synthetic.pen import Ink, scanned

WIDTH, HEIGHT = 520, 380
_LONGEST_SIDES = 140, 120, 100  # the 1995 grid spans 147 pixels
_FIRST_LETTER = 1000  # clear of the ordinary pages that training sees
_PAPER_MARGIN = 4

Placed = tuple[str, tuple[int, int, int, int]]


class Tally(NamedTuple):
    recognised: float
    """The share of the marks that were found, with the right label in the right place."""
    false_positives: float
    """For each image."""


@cache
def examples(count: int = 3) -> dict[str, Page]:
    pages = {}
    for seed in range(count):
        mark = draw_mark(seed)
        scale = _LONGEST_SIDES[seed % len(_LONGEST_SIDES)] / max(mark.shape)
        reduced = np.asarray(cv2.resize(mark, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
        pages[f"mark {seed + 1}"] = Page(scanned(np.pad(reduced, _PAPER_MARGIN), np.random.default_rng(seed)))
    return pages


@cache
def _clean(trial: int) -> tuple[Ink, list[Placed]]:
    """Part of a letter, with two of the marks on it: one in each half, a little bolder or lighter than its example."""
    rng = np.random.default_rng(trial)
    page, placed = (
        draw_letter(_FIRST_LETTER + trial, 2 * WIDTH, 2 * HEIGHT, top=0)[:HEIGHT, 100 : 100 + WIDTH].copy(),
        [],
    )
    for half, label in enumerate(rng.choice(list(examples()), 2, replace=False).tolist()):
        mark = scanned(examples()[label].ink, rng)
        height, width = mark.shape
        x, y = half * WIDTH // 2 + int(rng.integers(WIDTH // 2 - width)), int(rng.integers(HEIGHT - height))
        page[y : y + height, x : x + width] = 0
        paste(page, mark, x, y)
        placed.append((label, (x, y, width, height)))
    return page, placed


def _noisy(kind: str, density: float, trials: int) -> Iterator[tuple[Ink, list[Placed]]]:
    for trial in range(trials):
        page, placed = _clean(trial)
        if kind == "dropout":
            rows = np.r_[0, surviving_lines(HEIGHT, density, np.random.default_rng([trial, 1])).cumsum()].tolist()
            placed = [
                (label, (x, rows[y], width, rows[y + height] - rows[y])) for label, (x, y, width, height) in placed
            ]
        yield NOISES[kind](page, density, np.random.default_rng([trial, 1])), placed


def measure(model: Model, method: str, kind: str, density: float, trials: int) -> Tally:
    """At the method's default threshold."""
    wanted = right = reported = 0
    for page, placed in _noisy(kind, density, trials):
        found = model.find(Page(page), method=method)
        right += sum(
            any(one.label == label and overlap(one.box, box) >= MIN_OVERLAP for one in found) for label, box in placed
        )
        wanted, reported = wanted + len(placed), reported + len(found)
    return Tally(right / wanted, (reported - right) / trials)

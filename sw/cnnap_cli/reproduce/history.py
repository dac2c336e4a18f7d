"""The mesh's labels on one page, round by round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import cnnap
from cnnap.lsn.neighbours import NO_LABEL
from cnnap.pages import Page
from cnnap.search.sheet import Sheet
from cnnap.spec.config import BLANK
from cnnap.synthetic.noise import random_black
from cnnap.synthetic.pen import Ink
from cnnap_cli.reproduce.trials import draw_trial, trained

_NOISE = 0.06
_ERASED = 0.15  # of a mark's width


class History(NamedTuple):
    ink: Ink
    inked: NDArray[np.bool_]
    """[row, column]: whether a cell has a word."""
    owners: list[NDArray[np.int64]]
    """At the start and after each round, each cell's place in ``labels``, or -1."""
    labels: list[str]


def _watch(model: cnnap.Model, ink: Ink) -> History:
    labeller = model.search.labeller
    with cnnap.open_device() as device:
        [words] = device.words(model.vocabulary, Sheet(Page(ink), model.config, model.recipe).whole(), 1)
        each = labeller.rounds(device, words, [True] * len(model.marks))
        owners = [np.where(labels == NO_LABEL, -1, labeller.owners[labels]) for labels in each]
    return History(ink, words[..., 0] != BLANK, owners, [mark.example.label for mark in model.marks])


def watch_rounds() -> dict[str, History]:
    """On the first trial with a strip erased down the middle of each mark, and on the same with noise."""
    page, placed = draw_trial(0)
    ink = page.copy()
    for _, (x, y, width, height) in placed:
        ink[y : y + height, x + round(width * (1 - _ERASED) / 2) : x + round(width * (1 + _ERASED) / 2)] = 0
    noisy = random_black(ink, _NOISE, np.random.default_rng(0))
    model = trained("paper")
    return {"A strip of each mark erased": _watch(model, ink), f"With {_NOISE:.0%} random noise": _watch(model, noisy)}

"""Measures how well each mark matches things that are not it: ordinary pages, black bars and punch holes."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from cnnap.device import Vocabulary
from cnnap.geometry import affine
from cnnap.marks import Mark
from cnnap.model.device import CpuDevice
from cnnap.pages import Page
from cnnap.recipes import RECIPES
from cnnap.search.match import Match
from cnnap.search.search import Search
from cnnap.search.top_level import TopLevel
from cnnap.search.verifier import Verifier

_MARGIN = 40


def _solids(mark: Mark) -> Iterator[np.ndarray]:
    """A box and an oval as large as the mark."""
    height, width = mark.example.ink.shape
    yield np.full((height, width), 255, np.uint8)
    yield cv2.ellipse(
        np.zeros((height, width), np.uint8), ((width / 2, height / 2), (width, height), 0), 255, cv2.FILLED
    )


def decoy_scores(vocabulary: Vocabulary, marks: Sequence[Mark], ordinary: Sequence[TopLevel]) -> list[float]:
    config, recipe, device = vocabulary.config, RECIPES[vocabulary.config.name], CpuDevice()

    def score(top: TopLevel, proposal: Match) -> float:
        return Verifier(device, vocabulary, top, recipe.min_mesh_score).check(proposal).score

    on_pages = np.zeros((len(marks), len(ordinary)))
    search = Search(vocabulary, marks, None)
    for page, top in enumerate(ordinary):
        [ranking] = search.vote([top], device)
        for number, best in zip(*np.unique(ranking.marks, return_index=True), strict=True):
            on_pages[number, page] = score(top, Match(marks[number], ranking.poses[best], 0))

    # The mean of the worst few pages moves less between seeds than the very worst does.
    scores = np.sort(on_pages)[:, -3:].mean(1).tolist()
    for number, mark in enumerate(marks):
        for solid in _solids(mark):
            page = Page(np.pad(solid, _MARGIN), dpi=(recipe.top_dpi, recipe.top_dpi))
            centred = Match(mark, affine(np.eye(2), np.array(page.ink.shape[::-1]) / 2), 0)
            scores[number] = max(scores[number], score(TopLevel(page, config), centred))
    return scores

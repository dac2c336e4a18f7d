"""Measures how well each mark fits things that are not it: ordinary pages, black bars and punch holes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Vocabulary
from cnnap.geometry import affine
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.pages import Page
from cnnap.search.catalogue import Catalogue
from cnnap.search.match import Match
from cnnap.search.scope import Levels
from cnnap.search.sheet import Sheet
from cnnap.search.verify import Verifier
from cnnap.search.vote import vote
from cnnap.spec.config import Config

_MARGIN = 40


def _solids(mark: Mark) -> Iterator[NDArray[np.uint8]]:
    """A box and an oval as large as the mark."""
    height, width = mark.example.ink.shape
    yield np.full((height, width), 255, np.uint8)
    oval = np.zeros((height, width), np.uint8)
    cv2.ellipse(oval, ((width / 2, height / 2), (width, height), 0), 255, cv2.FILLED)
    yield oval


def _fit_to_solids(verifier: Verifier, config: Config, recipe: Recipe, mark: Mark) -> float:
    fits = []
    for solid in _solids(mark):
        page = Page(np.pad(solid, _MARGIN), dpi=(recipe.top_dpi, recipe.top_dpi))
        centred = Match(mark, affine(np.eye(2), np.array(page.ink.shape[::-1]) / 2), 0)
        fits.append(verifier.fit(CpuDevice(), Sheet(page, config, recipe), centred, gated=False).score)
    return max(fits)


def decoy_fits(vocabulary: Vocabulary, recipe: Recipe, marks: Sequence[Mark], ordinary: Sequence[Sheet]) -> list[float]:
    learning, device, verifier = recipe.learning, CpuDevice(), Verifier(vocabulary, recipe)
    lenient = replace(recipe.proposing, allowance=learning.decoy_allowance, size_prior=0, least_priority=0, crowding=0)
    catalogue = Catalogue(vocabulary.config, recipe.top_dpi, lenient, marks)
    every_level = Levels([range(vocabulary.config.pyramid.levels)] * len(marks))
    fits = {mark: [0.0] * learning.decoys for mark in marks}
    for sheet in ordinary:
        [proposals] = vote(device, vocabulary, catalogue, [(sheet, every_level)])
        tries = Counter[Mark]()
        for proposal in proposals:
            mark = proposal.mark
            fits[mark].append(verifier.fit(device, sheet, proposal, gated=False).score)
            tries[mark] += 1
            if tries[mark] >= learning.decoy_tries or fits[mark][-1] < learning.harmless:
                proposals.close(mark)
    return [
        max(
            float(np.mean(sorted(own)[-learning.decoys :])),
            _fit_to_solids(verifier, vocabulary.config, recipe, mark),
            learning.least_line_decoy if mark.shape.side > learning.line * mark.shape.thickness else 0,
        )
        for mark, own in fits.items()
    ]

"""Measures how well each mark fits things that are not it: ordinary pages, black bars and punch holes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Vocabulary
from cnnap.geometry import affine
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Learning, Recipe
from cnnap.pages import Page
from cnnap.search.catalogue import Catalogue
from cnnap.search.errands import Errand, run_errands
from cnnap.search.match import Match
from cnnap.search.propose import Proposals
from cnnap.search.scope import Levels
from cnnap.search.sheet import Sheet
from cnnap.search.verify import Verifier
from cnnap.search.vote import vote
from cnnap.spec.config import Config

_MARGIN = 40

_Fits = defaultdict[Mark, list[float]]


def _solids(mark: Mark) -> Iterator[NDArray[np.uint8]]:
    """A box and an oval as large as the mark."""
    height, width = mark.example.ink.shape
    yield np.full((height, width), 255, np.uint8)
    oval = np.zeros((height, width), np.uint8)
    cv2.ellipse(oval, ((width / 2, height / 2), (width, height), 0), 255, cv2.FILLED)
    yield oval


def _fit_to_solids(verifier: Verifier, config: Config, recipe: Recipe, mark: Mark) -> Errand[float]:
    best = 0.0
    for solid in _solids(mark):
        page = Page(np.pad(solid, _MARGIN), dpi=(recipe.top_dpi, recipe.top_dpi))
        centred = Match(mark, affine(np.eye(2), np.array(page.ink.shape[::-1]) / 2), 0)
        fit = yield from verifier.fit(Sheet(page, config, recipe), centred, gated=False)
        best = max(best, fit.score)
    return best


def _fits_to_peaks(verifier: Verifier, learning: Learning, sheet: Sheet, proposals: Proposals) -> Errand[_Fits]:
    fits: _Fits = defaultdict(list)
    for proposal in proposals:
        fit = yield from verifier.fit(sheet, proposal, gated=False)
        fits[proposal.mark].append(fit.score)
        if len(fits[proposal.mark]) >= learning.decoy_tries or fit.score < learning.harmless:
            proposals.close(proposal.mark)
    return fits


def decoy_fits(vocabulary: Vocabulary, recipe: Recipe, marks: Sequence[Mark], ordinary: Sequence[Sheet]) -> list[float]:
    config, learning, device = vocabulary.config, recipe.learning, CpuDevice()
    lenient = replace(recipe.proposing, allowance=learning.decoy_allowance, size_prior=0, least_priority=0, crowding=0)
    catalogue, verifier = Catalogue(config, recipe.top_dpi, lenient, marks), Verifier(config, recipe)
    every_level = Levels([range(config.pyramid.levels)] * len(marks))
    on_pages = []
    for sheet in ordinary:  # One at a time, as many marks have a great many weak peaks.
        [proposals] = vote(device, vocabulary, catalogue, [(sheet, every_level)])
        on_pages += run_errands(device, vocabulary, [_fits_to_peaks(verifier, learning, sheet, proposals)])

    def decoy_fit(mark: Mark) -> float:
        best = nlargest(learning.decoys, (fit for fits in on_pages for fit in fits[mark]))
        [to_solids] = run_errands(device, vocabulary, [_fit_to_solids(verifier, config, recipe, mark)])
        is_line = mark.shape.side > learning.line * mark.shape.thickness
        return max(sum(best) / learning.decoys, to_solids, learning.least_line_decoy if is_line else 0)

    return list(map(decoy_fit, marks))

"""The three methods of finding marks on pages."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from cnnap.boxes import shared_area
from cnnap.devices.interface import Device, Vocabulary
from cnnap.errors import InputError
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.pages import Page
from cnnap.search.catalogue import Catalogue
from cnnap.search.detection import Box, Detection
from cnnap.search.errands import Errand, run_errands
from cnnap.search.labelling import Labeller
from cnnap.search.match import Match
from cnnap.search.methods import METHODS
from cnnap.search.patience import Walk, weak_failures
from cnnap.search.propose import Proposals
from cnnap.search.scope import Levels, Scope, Sizes, level_of, scopes
from cnnap.search.sheet import Sheet
from cnnap.search.suppress import suppress_by_area, suppress_by_detail
from cnnap.search.twins import Twins
from cnnap.search.verify import Verifier
from cnnap.search.vote import vote
from cnnap.spec.config import LEVEL_STEP


class _Reading(NamedTuple):
    """A page under one reading of its resolution."""

    number: int
    page: Page
    sheet: Sheet
    levels: Levels


class Search:
    """A model's marks, set up to be found."""

    def __init__(self, vocabulary: Vocabulary, recipe: Recipe, marks: Sequence[Mark]) -> None:
        self._vocabulary = vocabulary
        self._config = vocabulary.config
        self.recipe = recipe
        self._marks = marks
        self.catalogue = Catalogue(self._config, recipe.top_dpi, recipe.proposing, marks)
        self._twins = Twins(marks, recipe.verifying)
        self._verifier = Verifier(self._config, recipe)
        self._turning = any(mark.example.variety.rotate for mark in marks)
        self.scopes = lru_cache(64)(self._scopes)

    def _scopes(self, sizes: Sizes | None, dpi: tuple[float, float], assumed: bool) -> list[Scope]:
        return scopes(self._config, self.recipe, self._marks, sizes, dpi, assumed)

    def threshold(self, method: str) -> float:
        if method not in METHODS:
            raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
        recipe = self.recipe
        return {"cascade": recipe.min_mesh_score, "ght": recipe.min_vote_score, "lsn": recipe.lsn.min_score}[method]

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self._vocabulary, self.recipe, self.catalogue)

    def sheet(self, page: Page, levels: Levels) -> Sheet:
        return Sheet(page, self._config, self.recipe, levels.span.start)

    def find(
        self, pages: Sequence[Page], device: Device, method: str, min_score: float | None, sizes: Sizes | None
    ) -> list[list[Detection]]:
        threshold = self.threshold(method)
        lowest = threshold if min_score is None else min_score
        readings = list(self._readings(pages, sizes))
        found: list[list[Detection]] = [[] for _ in pages]
        each = self._matches(readings, device, method, min(lowest, threshold))
        for reading, matches in zip(readings, each, strict=True):
            kept = self._suppress(reading.sheet, matches, method, lowest)
            reported = (match for match in kept if match.score >= lowest and not match.mark.example.rejected)
            detections = [match.detection(reading.page, self.recipe.top_dpi) for match in reported]
            found[reading.number] = _merged(found[reading.number], detections)
        return found

    def matches_near_own_size(self, page: Page, mark: Mark, device: Device) -> tuple[Sheet, list[Match]]:
        """Before suppression, the matches of all marks that are about as large as ``mark``'s example."""
        if self.recipe.learning.scales is None:
            levels = Levels([range(1)] * len(self._marks))
        else:
            inches = mark.shape.side / mark.example.dpi
            own = (level_of(self.recipe, each, inches * each.example.dpi / each.shape.side) for each in self._marks)
            levels = Levels(range(math.floor(level), math.floor(level) + 2) for level in own)
        sheet = self.sheet(page, levels)
        [proposals] = vote(device, self._vocabulary, self.catalogue, [(sheet, levels)])
        [matches] = run_errands(device, self._vocabulary, [self._check(sheet, levels, proposals)])
        return sheet, matches

    def _suppress(self, sheet: Sheet, matches: list[Match], method: str, lowest: float) -> list[Match]:
        settings, threshold = self.recipe.suppressing, self.threshold(method)
        # A weaker match would neither be reported nor take another's place.
        least = min(lowest, settings.contender * threshold)
        matches = [match for match in matches if match.score >= least]
        if method != "cascade" or self.recipe.verifying.pixels is None:
            return suppress_by_area(matches, threshold, settings)
        return suppress_by_detail(sheet, matches, threshold, settings)

    def _readings(self, pages: Sequence[Page], sizes: Sizes | None) -> Iterator[_Reading]:
        for number, page in enumerate(pages):
            for dpi, levels in self.scopes(sizes, page.dpi, page.dpi_assumed):
                read = page if dpi == page.dpi else replace(page, dpi=dpi, dpi_assumed=True)
                yield _Reading(number, read, self.sheet(read, levels), levels)

    def _matches(
        self, readings: Sequence[_Reading], device: Device, method: str, least: float
    ) -> Iterator[list[Match]]:
        """Those of each reading, before suppression."""
        sheets = [(reading.sheet, reading.levels) for reading in readings]
        if method == "lsn":
            for sheet, levels in sheets:
                yield self.labeller.matches(device, sheet, levels, least)
        elif method == "ght":
            for proposals in vote(device, self._vocabulary, self.catalogue, sheets):
                yield list(takewhile(lambda match: match.score >= least, proposals))
        else:
            voted = vote(device, self._vocabulary, self.catalogue, sheets, self.recipe.proposing.size_prior)
            checks = [self._check(*sheet, proposals) for sheet, proposals in zip(sheets, voted, strict=True)]
            yield from run_errands(device, self._vocabulary, checks)

    def _check(self, sheet: Sheet, levels: Levels, proposals: Proposals) -> Errand[list[Match]]:
        area = sheet.square_inches * LEVEL_STEP ** (-2 * min(levels.span.start, 0))
        allowed = weak_failures(self.recipe.patience, area, self.catalogue.loads, self._turning)
        walk = Walk(self.recipe, proposals, allowed)
        checked = yield from walk.run(partial(self._verifier.check, sheet), self._twins)
        return [match for match in checked if match.score > 0]


def _same_place(first: Box, second: Box) -> bool:
    return 2 * shared_area(first, second) > min(first.width * first.height, second.width * second.height)


def _merged(earlier: list[Detection], later: list[Detection]) -> list[Detection]:
    """Best first. Where two readings of a page found something in one place, the better stays."""
    later = [each for each in later if each.box.width and each.box.height]
    kept = [a for a in earlier if not any(b.score > a.score and _same_place(a.box, b.box) for b in later)]
    added = [b for b in later if not any(a.score >= b.score and _same_place(a.box, b.box) for a in earlier)]
    return sorted(kept + added, key=lambda each: -each.score)

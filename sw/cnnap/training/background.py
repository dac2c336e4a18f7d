"""Ordinary pages, which tell training what is common and so counts for little."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.golden.votes import Voter
from cnnap.devices.interface import Vocabulary
from cnnap.geometry import Floats
from cnnap.marks.banks import label_codes, train_bank
from cnnap.marks.mark import Templates
from cnnap.marks.recipe import Recipe
from cnnap.pages import Page
from cnnap.search.sheet import Sheet
from cnnap.spec.config import BLANK, NEVER
from cnnap.synthetic.drawings import draw_drawing, draw_symbol
from cnnap.synthetic.letters import draw_letter, paste

_FIRST_SYMBOL = 10**6  # clear of those that tests and benchmarks draw
_LETTERS, _DRAWINGS = 16, 8


_SYMBOLS = 24


def _with_symbols(seed: int) -> NDArray[np.uint8]:
    drawing, rng = draw_drawing(seed), np.random.default_rng(seed)
    for number in range(_SYMBOLS):
        x, y = rng.integers(drawing.shape[::-1])
        paste(drawing, draw_symbol(_FIRST_SYMBOL + seed * _SYMBOLS + number, rng.uniform(60, 260)), x, y)
    return drawing


class Background:
    def __init__(self, vocabulary: Vocabulary, recipe: Recipe) -> None:
        config = self._config = vocabulary.config
        self._least_chance = recipe.learning.least_chance
        self.letters = [Sheet(Page(draw_letter(seed, top=120)), config, recipe) for seed in range(_LETTERS)]
        self.drawings = [Sheet(Page(_with_symbols(seed)), config, recipe) for seed in range(_DRAWINGS)]
        """For decoys only. Lines are common in drawings, but a mark of lines has nothing else to vote with."""
        pages = [CpuDevice().words(vocabulary, sheet.whole(), config.pyramid.levels) for sheet in self.letters]
        self.words = pages
        """Of each level of each letter."""
        self._voter = Voter(config)
        self._pages = [[self._voter.list_words(words) for words in page] for page in pages]
        counts = np.bincount(
            np.concatenate([words.ravel() for page in pages for words in page]), minlength=config.words.columns
        )
        counts[BLANK] = 0
        self.common: Floats = (counts + 5) / (counts + 5).sum()
        """[column of CMM 1]: its share of the words."""

    def chance(self, groups: Sequence[Templates]) -> list[Floats]:
        """For each template of each mark: the most votes that it gets anywhere on the median page."""
        accepts, expected = np.concatenate([g.accepts for g in groups]), np.concatenate([g.expected for g in groups])
        count = len(label_codes(self._config.votes))
        batches = (slice(first, first + count) for first in range(0, len(accepts), count))
        chance = np.concatenate([self._chance(accepts[batch], expected[batch]) for batch in batches])
        return np.split(chance, np.cumsum([len(group.expected) for group in groups])[:-1])

    def _chance(self, accepts: NDArray[np.uint8], expected: Floats) -> Floats:
        grid = self._config.votes
        rows, used = self._voter.lay_out(train_bank(grid, accepts)), len(accepts) * grid.points
        bests = np.full((len(self._pages), grid.planes), NEVER, np.uint8)
        bests[:, :used] = (expected * self._least_chance).repeat(grid.points)
        for best, levels in zip(bests, self._pages, strict=True):
            for words in reversed(levels):  # the small levels raise the floor for the large ones
                best[:] = self._voter.most_votes(rows, words, best).clip(max=NEVER)
        return np.asarray(np.median(bests[:, : used : grid.points], axis=0))

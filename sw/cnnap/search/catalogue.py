"""All the marks' templates, and the loads of CMM 2 that hold them."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Bank
from cnnap.geometry import Floats
from cnnap.marks.banks import code_mask, label_codes, train_bank
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Proposing
from cnnap.search.propose import Poses
from cnnap.search.scope import Levels
from cnnap.spec.config import LEVEL_STEP, NEVER, Config


class ByLevel(NamedTuple):
    """What differs between the levels of a scan, as [level, template]."""

    doublings: Floats
    """How far a copy's size there is from its example's."""
    floors: Floats
    hidden: Floats
    """The votes that count towards a score, but that a peak's strength leaves out."""


class Catalogue:
    """Arrays here have an entry for each template, in the order of the banks."""

    def __init__(self, config: Config, top_dpi: float, settings: Proposing, marks: Sequence[Mark]) -> None:
        self._config = config
        self.settings = settings
        self.codes = label_codes(config.votes, settings.sharing)
        self.per_bank = len(self.codes)
        self._masks = np.array([code_mask(code) for code in self.codes])
        self._by_mask = self._masks.argsort()
        # Marks of a size share a bank, which can then skip the other levels. Equals keep their order.
        order = sorted(range(len(marks)), key=lambda n: -round(marks[n].template_dpi, 6))
        self._templates = [marks[n].templates for n in order]
        self.poses = Poses(
            marks,
            np.repeat(order, [len(templates.poses) for templates in self._templates]),
            np.concatenate([templates.poses for templates in self._templates]),
            np.concatenate([templates.inverted for templates in self._templates]),
        )
        self._own_zooms = top_dpi / np.array([mark.template_dpi for mark in marks])[self.poses.owners]
        """How much a template is enlarged, on a sheet, by a copy as large as its example."""
        votes = np.concatenate([templates.expected for templates in self._templates]).clip(1)
        chance = np.concatenate([templates.chance for templates in self._templates])
        if not config.votes.subtract_rival:
            chance = np.minimum(chance, settings.most_chance * votes)
        self.expected = votes if config.votes.subtract_rival else votes - chance
        """The response to a true copy: its votes in the paper, and otherwise those beyond chance."""
        self.zeros = chance - settings.allowance * self.expected
        """The votes that score nothing."""
        self.loads = len(votes) / self.per_bank
        """How many banks the templates fill."""
        crowding = min(settings.crowding * math.log2(max(self.loads, 1)), settings.most_crowding)
        self._least_priority = settings.least_priority + crowding
        self.by_level = lru_cache(64)(self._by_level)
        self.banks = lru_cache(256)(self._banks)

    def accepts(self) -> NDArray[np.uint8]:
        return np.concatenate([templates.accepts for templates in self._templates])

    @cached_property
    def rows(self) -> list[NDArray[np.uint32]]:
        accepts = self.accepts()
        return [
            train_bank(self._config.votes, accepts[n : n + self.per_bank], self.settings.sharing)
            for n in range(0, len(accepts), self.per_bank)
        ]

    def _by_level(self, levels: range) -> ByLevel:
        doublings = abs(np.log2(LEVEL_STEP ** np.array(levels)[:, None] / self._own_zooms))
        # Sizes further off than half or twice are only scanned on request, or when the example's own is in doubt.
        least = self._least_priority + self.settings.size_prior * doublings.clip(max=1)
        floors = np.rint(self.zeros + least * self.expected).clip(0, NEVER - 1)
        return ByLevel(doublings, floors, floors - self.zeros)

    def _banks(self, wanted: Levels, levels: range) -> list[Bank]:
        """For a scan whose pyramid stands for ``levels``, given the levels that are wanted of each mark."""
        searched = np.array([[level in own for own in wanted] for level in levels])[:, self.poses.owners]
        floors = np.where(searched, self.by_level(levels).floors, NEVER).astype(np.uint8)
        # A plane that labels share takes the lowest of their floors, which hides none of them.
        planes = np.full((len(self.rows), len(levels), self._config.votes.planes), NEVER, np.uint8)
        for slot, code in enumerate(self.codes):
            own = floors[:, slot :: self.per_bank].T
            planes[: len(own), :, code] = np.minimum(planes[: len(own), :, code], own[..., None])
        return [Bank(rows, own) for rows, own in zip(self.rows, planes, strict=True)]

    def templates(self, bank: NDArray[np.uint32], code: NDArray[np.uint32]) -> NDArray[np.int64]:
        """Which template each peak's object label stands for, or -1 where it is no label at all."""
        slot = self._by_mask[self._masks.searchsorted(code, sorter=self._by_mask) % self.per_bank]
        template = bank * self.per_bank + slot
        return np.where((self._masks[slot] == code) & (template < len(self.zeros)), template, -1)

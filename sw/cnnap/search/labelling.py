"""The method lsn: the mesh labels every level of a sheet, and its groups are the matches."""

from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np

from cnnap.devices.interface import UNREACHABLE, Device, Vocabulary
from cnnap.geometry import affine, inverse
from cnnap.lsn.groups import find_groups
from cnnap.lsn.neighbours import Labels, Neighbours, Words
from cnnap.lsn.rounds import rounds
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.search.catalogue import Catalogue
from cnnap.search.claims import Claims
from cnnap.search.match import Match
from cnnap.search.scope import Levels
from cnnap.search.sheet import Sheet
from cnnap.spec.config import LEVEL_STEP


class Labeller:
    """Its objects are the catalogue's templates. Those of a size lie together, so a level can skip runs of columns."""

    def __init__(self, vocabulary: Vocabulary, recipe: Recipe, catalogue: Catalogue) -> None:
        self._vocabulary = vocabulary
        self._settings = settings = recipe.lsn
        self._overlap = recipe.suppressing.overlap
        self._poses = poses = catalogue.poses
        config = vocabulary.config
        marks = [poses.marks[number] for number in dict.fromkeys(poses.owners.tolist())]
        self.neighbours = Neighbours(config, catalogue.accepts(), settings.slack)
        self._thresholds = np.concatenate([mark.thresholds for mark in marks], axis=1)
        self.owners = poses.owners[self.neighbours.parts.objects]
        """The number of each part's mark."""

        # A cell stands for the middle of its window, and a template's pose counts from the last cell of its grid.
        middle = config.words.pitch - (config.words.window + 2 * config.pyramid.blur) / 2
        self._to_pixels = affine(np.eye(2) * config.words.pitch, (middle, middle))
        to_first = affine(np.eye(2), (config.votes.columns - 1, config.votes.rows - 1))
        self._to_grids = to_first @ inverse(self._to_pixels) @ poses.maps

    def rounds(self, device: Device, words: Words, wanted: list[bool]) -> Iterator[Labels]:
        """``wanted`` says which marks compete."""
        thresholds = np.where(np.array(wanted)[self.owners], self._thresholds, np.uint16(UNREACHABLE))
        return rounds(device, self.neighbours, thresholds, words, self._settings.most_changes)

    def matches(self, device: Device, sheet: Sheet, levels: Levels, least: float) -> list[Match]:
        """A copy has groups at neighbouring levels and angles too. Only the best of a mark's in one place is given."""
        claims = defaultdict[Mark, Claims](lambda: Claims(self._overlap))
        for match in sorted(self._groups(device, sheet, levels, least), key=lambda match: -match.score):
            if not claims[match.mark].rivals(match):
                claims[match.mark].add(match)
        return [match for own in claims.values() for match in own.matches]

    def _groups(self, device: Device, sheet: Sheet, levels: Levels, least: float) -> Iterator[Match]:
        poses = self._poses
        for piece in sheet.pieces(levels.span):
            pyramid = device.words(self._vocabulary, piece.pixels, len(piece.levels))
            corner = np.multiply(piece.corner, LEVEL_STEP**piece.levels.start)
            for level, words in zip(piece.levels, pyramid, strict=True):
                if not any(wanted := [level in own for own in levels]):
                    continue
                [labels] = deque(self.rounds(device, words, wanted), maxlen=1)
                groups = find_groups(self.neighbours, labels, words, self._settings.restored)
                to_sheet = affine(np.eye(2) * LEVEL_STEP**level, corner) @ self._to_pixels
                for template, share, shift, stretch in zip(*(each.tolist() for each in groups), strict=True):
                    if (score := round(share, 4)) >= least:
                        linear = [[stretch.real, -stretch.imag], [stretch.imag, stretch.real]]
                        pose = to_sheet @ affine(linear, (shift.real, shift.imag)) @ self._to_grids[template]
                        yield Match(poses.marks[poses.owners[template]], pose, score, bool(poses.inverted[template]))

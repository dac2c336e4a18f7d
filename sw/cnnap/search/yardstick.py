"""What the check of pixels knows of a mark before it sees any page."""

from functools import cached_property

import numpy as np

from cnnap.geometry import Floats, affine, symmetries_about, warp
from cnnap.marks.checking import PixelCheck
from cnnap.marks.mark import Mark
from cnnap.search.likeness import Likeness


class Yardstick:
    def __init__(self, mark: Mark, settings: PixelCheck) -> None:
        self.mark = mark
        self.settings = settings
        decoys, passing = zip(settings.distinctive, settings.usual, settings.commonplace, strict=True)
        self._decoy = min(max(mark.decoy_fit, decoys[0]), decoys[-1])
        self.passing = float(np.interp(self._decoy, decoys, passing))
        """The fit that passes. It is higher for a mark that resembles text, lines or solid shapes."""

    def score(self, fit: float, threshold: float) -> float:
        """Comparable across marks: the passing fit scores ``threshold``."""
        decoy_score = self.settings.decoy_score
        if fit <= self._decoy:
            return fit / self._decoy * decoy_score
        return float(np.interp(fit, (self._decoy, self.passing, 1), (decoy_score, threshold, 1)))

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.mark.stencil, self.settings)

    @cached_property
    def symmetries(self) -> list[Floats]:
        """The quarter turns and mirrorings of the stencil's pixels that leave it much as it is."""
        ink = self.mark.stencil.printed
        _, *moves = symmetries_about(np.array(ink.shape[::-1]) / 2)
        least = self.settings.aligning.symmetric
        return [move for move in moves if self.likeness.of(warp(ink, move, (ink.shape[1], len(ink)))) >= least]

    @cached_property
    def stretches(self) -> list[list[Floats]]:
        """For each end of a mark of parallel lines, the maps of the stencil's pixels that move only that end."""
        stencil, settings = self.mark.stencil, self.settings.aligning
        if stencil.loose_axis is None:
            return []
        axis, length = np.eye(2)[stencil.loose_axis], stencil.ink.shape[1 - stencil.loose_axis]
        shorter, longer = (round(share * length / settings.slide) for share in settings.stretch)
        shares = [step * settings.slide / length for step in range(-shorter, longer + 1) if step]
        return [[affine(np.eye(2) + np.diag(axis) * by, -axis * by * fixed) for by in shares] for fixed in (0, length)]


class Yardsticks(dict[Mark, Yardstick]):
    """Each is made when it is first needed."""

    def __init__(self, settings: PixelCheck) -> None:
        self._settings = settings

    def __missing__(self, mark: Mark) -> Yardstick:
        return self.setdefault(mark, Yardstick(mark, self._settings))

"""Checks proposals on the mesh and then on the pixels, each of which corrects their poses."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cnnap.geometry import Floats, affine, distortion
from cnnap.marks.recipe import Recipe
from cnnap.search.errands import Errand
from cnnap.search.groups import judge
from cnnap.search.match import Match
from cnnap.search.overlay import Overlay
from cnnap.search.sheet import Sheet
from cnnap.search.yardstick import Yardstick, Yardsticks
from cnnap.spec.config import Config


class Fit(NamedTuple):
    score: float
    """Not comparable across marks."""
    pose: Floats
    trimmed: Floats | None = None


class Verifier:
    """Threads may share it."""

    def __init__(self, config: Config, recipe: Recipe) -> None:
        self._mesh = config.mesh
        self._settings = settings = recipe.verifying
        self._patch_shape = cache(config.patch_shape)
        self._threshold = recipe.min_mesh_score
        self._patience = recipe.patience
        self._yardsticks = Yardsticks(settings.pixels) if settings.pixels else None
        self._resizings = [affine(np.eye(2) * settings.between_levels**power) for power in (1, -1)]

    def _relaxed(self, sheet: Sheet, proposal: Match, pose: Floats) -> Errand[Fit]:
        """Relaxes the mark's parts, and again at the corrected pose for as long as that helps."""
        settings, parts = self._settings, proposal.mark.fine
        shape = self._patch_shape(*parts.expected.shape)
        to_sheet, score = pose @ parts.placement, 0.0
        for _ in range(settings.passes):
            labelling = yield parts.table, sheet.patch(to_sheet, shape, proposal.inverted)
            group = judge(self._mesh, settings, parts, labelling)
            if group.score <= score:
                break
            to_sheet = to_sheet @ group.correction
            if distortion(corrected := to_sheet @ parts.to_patch) > settings.most_distortion:
                break
            pose, score = corrected, group.score
            if not settings.promising <= score < settings.certain or group.movement < settings.still:
                break
        return Fit(score, pose)

    def _on_the_mesh(self, sheet: Sheet, proposal: Match) -> Errand[Fit]:
        """The ends of a long mark are out of the mesh's reach when its size lies between two levels."""
        best = yield from self._relaxed(sheet, proposal, proposal.pose)
        is_long = max(proposal.mark.fine.expected.shape) >= self._settings.long_parts
        for resizing in self._resizings if is_long and proposal.score >= self._patience.strong else ():
            if best.score < self._threshold:
                resized = yield from self._relaxed(sheet, proposal, proposal.pose @ resizing)
                best = resized if resized.score > best.score else best
        return best

    def _on_the_pixels(self, sheet: Sheet, yardstick: Yardstick, inverted: bool, on_the_mesh: Fit) -> Fit:
        pixels, stencil, trimmed = yardstick.settings, yardstick.mark.stencil, None
        mesh_share = on_the_mesh.score ** (1 - pixels.weight)

        def fit() -> float:
            return float(overlay.likeness**pixels.weight * mesh_share)

        overlay = Overlay(sheet, yardstick, inverted, stencil.unsheared(on_the_mesh.pose @ stencil.placement))
        overlay = overlay.aligned(self._settings.most_distortion)
        hopeful = yardstick.stretches and fit() > pixels.hopeful * yardstick.passing
        if hopeful and yardstick.score(fit(), self._threshold) < self._patience.settled:
            overlay = overlay.slid()
        if fit() > pixels.nearly * yardstick.passing:
            overlay = overlay.plainest()
            trimmed = overlay.trimmed_outline()
            if overlay.is_refilled():
                mesh_share *= pixels.nearly * yardstick.passing
        return Fit(fit(), overlay.pose, trimmed)

    def fit(self, sheet: Sheet, proposal: Match, gated: bool = True) -> Errand[Fit]:
        """The best near a proposal."""
        fit = yield from self._on_the_mesh(sheet, proposal)
        if self._yardsticks is None:
            return fit
        yardstick = self._yardsticks[proposal.mark]
        pixels = yardstick.settings
        if fit.score < pixels.gate * yardstick.passing * (1 if gated else pixels.unchecked):
            return Fit(pixels.unchecked * fit.score, fit.pose)
        return self._on_the_pixels(sheet, yardstick, proposal.inverted, fit)

    def check(self, sheet: Sheet, proposal: Match) -> Errand[Match]:
        """The match near a proposal, with a score that passes the default threshold at the mark's own passing fit."""
        score, pose, trimmed = yield from self.fit(sheet, proposal)
        if self._yardsticks is not None:
            score = self._yardsticks[proposal.mark].score(score, self._threshold)
        return Match(proposal.mark, pose, round(score, 4), proposal.inverted, trimmed)

"""Leaves one match for each thing on the page."""

from collections.abc import Iterable

import cv2
import numpy as np

from cnnap.search.match import Match

_OVERLAP = 0.5  # of the smaller outline
_CHANCE = 2 / 3  # the score that anything inked reaches, as a share of the default threshold


def shared_area(first: Match, second: Match) -> float:
    return max(cv2.intersectConvexConvex(first.outline, second.outline)[0], 0.0)


class Claims:
    """The parts of a page that matches have accounted for."""

    def __init__(self) -> None:
        self.matches: list[Match] = []
        self._bounds = np.empty((0, 4))

    def add(self, match: Match) -> None:
        self.matches.append(match)
        self._bounds = np.vstack([self._bounds, match.bounds])

    def rivals(self, match: Match) -> list[Match]:
        """Those that claim much of the same ink."""
        if not self.matches:
            return []
        touching = ((self._bounds[:, :2] < match.bounds[2:]) & (self._bounds[:, 2:] > match.bounds[:2])).all(1)
        others = (self.matches[n] for n in np.flatnonzero(touching))
        return [other for other in others if shared_area(match, other) > _OVERLAP * min(match.area, other.area)]


def suppress(matches: Iterable[Match], threshold: float) -> list[Match]:
    """The survivors, best first. Above ``threshold``, the match that explains most ink wins: a whole beats its part."""

    def merit(match: Match) -> tuple[bool, float]:
        confident = match.score >= threshold
        return confident, (match.score - _CHANCE * threshold) * match.area if confident else match.score

    claims = Claims()
    for match in sorted(matches, key=merit, reverse=True):
        if not claims.rivals(match):
            claims.add(match)
    return sorted(claims.matches, key=lambda match: -match.score)

"""Leaves one match for each thing on the page."""

from collections.abc import Sequence

import cv2
import numpy as np

from cnnap.geometry import apply
from cnnap.search.match import Match

_OVERLAP = 0.5  # of the smaller outline
_NESTED = 0.75  # of the larger outline
_OWN_SUPPORT = 0.3  # of the parts outside a nested mark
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


def _rests_on(whole: Match, part: Match) -> bool:
    """Whether ``whole`` was found only where ``part``, another mark nested in it, accounts for the ink."""
    if whole.members is None or part.area > _NESTED * whole.area:
        return False
    places = apply(whole.pose, whole.mark.fine.places.reshape(-1, 2)).tolist()
    outside = np.array([cv2.pointPolygonTest(part.outline, place, measureDist=False) < 0 for place in places])
    weights = whole.mark.fine.weights.ravel()
    return bool(weights[outside & whole.members.ravel()].sum() < _OWN_SUPPORT * weights[outside].sum())


def suppress(matches: Sequence[Match], threshold: float) -> list[Match]:
    """The survivors, best first. Above ``threshold``, the match that explains most ink wins: a whole beats its part."""
    plausible, claims = Claims(), Claims()
    for match in matches:
        if match.members is not None and match.score >= _CHANCE * threshold:
            plausible.add(match)
    doubtful, wholes = (
        [match for match in matches if match.score < threshold],
        [
            match
            for match in matches
            if match.score >= threshold and not any(_rests_on(match, part) for part in plausible.rivals(match))
        ],
    )
    wholes.sort(key=lambda match: -(match.score - _CHANCE * threshold) * match.area)
    for match in wholes + sorted(doubtful, key=lambda match: -match.score):
        if not claims.rivals(match):
            claims.add(match)
    return sorted(claims.matches, key=lambda match: -match.score)

"""Leaves one match for each thing on the page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from cnnap.geometry import apply
from cnnap.search.match import Match

_SQUARE = 128
_OVERLAP = 0.5  # of the smaller outline
_NESTED = 0.75  # of the larger outline
_OWN_SUPPORT = 0.3  # of the parts outside a nested mark
_CHANCE = 2 / 3  # the score that anything inked reaches, as a share of the default threshold


def shared_area(first: Match, second: Match) -> float:
    return max(cv2.intersectConvexConvex(first.outline, second.outline)[0], 0.0)


def _squares(match: Match) -> Iterator[tuple[int, int]]:
    """The squares of the page that a match may touch. Filing by these keeps crowded pages from taking quadratic time."""
    left, top, right, bottom = (int(edge // _SQUARE) for edge in match.bounds)
    return product(range(left, right + 1), range(top, bottom + 1))


class Claims:
    """The parts of a page that matches have accounted for."""

    def __init__(self) -> None:
        self.matches: list[Match] = []
        self._squares = defaultdict[tuple[int, int], list[Match]](list)

    def add(self, match: Match) -> None:
        self.matches.append(match)
        for square in _squares(match):
            self._squares[square].append(match)

    def rivals(self, match: Match) -> list[Match]:
        """Those that claim much of the same ink."""
        if not self.matches:
            return []
        near = dict.fromkeys(other for square in _squares(match) for other in self._squares.get(square, ()))
        return [other for other in near if shared_area(match, other) > _OVERLAP * min(match.area, other.area)]


def _rests_on(whole: Match, part: Match) -> bool:
    """Whether ``whole`` was found only where ``part``, another mark nested in it, accounts for the ink."""
    if whole.members is None or part.area > _NESTED * whole.area:
        return False
    places = apply(whole.pose, whole.mark.fine.places.reshape(-1, 2)).tolist()
    outside = np.array([cv2.pointPolygonTest(part.outline, place, measureDist=False) < 0 for place in places])
    weights = whole.mark.fine.weights.ravel()
    return bool(weights[outside & whole.members.ravel()].sum() < _OWN_SUPPORT * weights[outside].sum())


def suppress(matches: Sequence[Match], threshold: float, lowest: float) -> list[Match]:
    """The survivors, best first, down to the score ``lowest`` at least.

    Above ``threshold``, the match that explains most ink wins, so a whole beats its part.
    """
    plausible, claims = Claims(), Claims()
    for match in matches:
        if match.members is not None and match.score >= _CHANCE * threshold:
            plausible.add(match)
    doubtful, wholes = (
        [match for match in matches if lowest <= match.score < threshold],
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

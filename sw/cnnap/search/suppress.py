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
_CLEAR_LEAD = 0.15
_OWN_SUPPORT = 0.3  # of the parts outside a nested mark
_CHANCE = 2 / 3  # the score that anything inked reaches, as a share of the default threshold


def shared_area(first: Match, second: Match) -> float:
    return max(cv2.intersectConvexConvex(first.outline, second.outline)[0], 0.0)


def _squares(match: Match) -> Iterator[tuple[int, int]]:
    """The squares of the page that a match may touch. Filing by these keeps the time on crowded pages linear."""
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

    def overlaps(self, match: Match) -> dict[Match, float]:
        """The area that it shares with each match that it touches."""
        near = dict.fromkeys(other for square in _squares(match) for other in self._squares.get(square, ()))
        return {other: area for other in near if other is not match and (area := shared_area(match, other))}

    def rivals(self, match: Match) -> list[Match]:
        """Those that claim much of the same ink."""
        if not self.matches:
            return []
        return [other for other, area in self.overlaps(match).items() if area > _OVERLAP * min(match.area, other.area)]

    def leave_room_for(self, match: Match) -> bool:
        """False for a rival, and for a match that is made of pieces of several others."""
        return not self.rivals(match) and sum(self.overlaps(match).values()) <= _OVERLAP * match.area


def _rests_on(whole: Match, parts: Sequence[Match]) -> bool:
    """Whether ``whole`` was found only where smaller marks nested in it account for the ink."""
    parts = [part for part in parts if part.area < _NESTED * whole.area]
    if whole.members is None or not parts:
        return False
    places, weights = apply(whole.pose, whole.mark.fine.places.reshape(-1, 2)).tolist(), whole.mark.fine.weights.ravel()
    inside = np.array([[cv2.pointPolygonTest(part.outline, place, False) >= 0 for place in places] for part in parts])
    better = [part.score > whole.score + _CLEAR_LEAD for part in parts]
    if weights[inside[better].any(0)].sum() > _NESTED * weights.sum():
        return True
    found = weights * whole.members.ravel()
    return any(found[~within].sum() < _OWN_SUPPORT * weights[~within].sum() for within in inside)


def _gives_way(match: Match, rivals: Sequence[Match]) -> bool:
    """Between outlines that are much the same, a little more area says nothing and the score decides."""
    better = (rival for rival in rivals if rival.score > match.score)
    return any(shared_area(match, rival) > _NESTED * max(match.area, rival.area) for rival in better) or _rests_on(
        match, rivals
    )


def suppress(matches: Sequence[Match], threshold: float, lowest: float) -> list[Match]:
    """The survivors, best first, down to the score ``lowest`` at least.

    Above ``threshold``, the match that explains most ink wins, so a whole beats its part.
    """
    plausible, claims = Claims(), Claims()
    for match in matches:
        if match.members is not None and match.score >= _CHANCE * threshold:
            plausible.add(match)
    doubtful = [match for match in matches if lowest <= match.score < threshold]
    wholes = [match for match in matches if match.score >= threshold and not _gives_way(match, plausible.rivals(match))]
    wholes.sort(key=lambda match: -(match.score - _CHANCE * threshold) * match.area)
    for match in wholes + sorted(doubtful, key=lambda match: -match.score):
        if claims.leave_room_for(match):
            claims.add(match)
    return sorted(claims.matches, key=lambda match: -match.score)

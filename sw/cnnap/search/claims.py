"""Which matches lie on the same part of a page."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import cv2

from cnnap.search.match import Match

_SQUARE = 128


def shared_area(first: Match, second: Match) -> float:
    (left, top, right, bottom), other = first.bounds, second.bounds
    if left >= other[2] or top >= other[3] or right <= other[0] or bottom <= other[1]:
        return 0.0
    return max(cv2.intersectConvexConvex(first.outline, second.outline)[0], 0.0)


def _squares(match: Match) -> Iterator[tuple[int, int]]:
    """The squares of the page that a match may touch. Filing by these keeps the time on crowded pages linear."""
    left, top, right, bottom = [int(edge // _SQUARE) for edge in match.bounds]
    return product(range(left, right + 1), range(top, bottom + 1))


class Claims:
    """The parts of a page that matches have accounted for."""

    def __init__(self, overlap: float) -> None:
        """``overlap`` is the share of the smaller outline from which two are in one place."""
        self._overlap = overlap
        self.matches: dict[Match, None] = {}
        self._squares = defaultdict[tuple[int, int], list[Match]](list)

    def add(self, match: Match) -> None:
        self.matches[match] = None
        for square in _squares(match):
            self._squares[square].append(match)

    def remove(self, match: Match) -> None:
        del self.matches[match]
        for square in _squares(match):
            self._squares[square].remove(match)

    def _overlaps(self, match: Match) -> dict[Match, float]:
        near = dict.fromkeys(other for square in _squares(match) for other in self._squares.get(square, ()))
        return {other: area for other in near if (area := shared_area(match, other))}

    def rivals(self, match: Match) -> list[Match]:
        """Those whose outline is mostly the same place, or all that it touches if it is made of pieces of them."""
        if not self.matches or not (overlaps := self._overlaps(match)):
            return []
        rivals = [other for other, area in overlaps.items() if area > self._overlap * min(match.area, other.area)]
        return list(overlaps) if not rivals and sum(overlaps.values()) > self._overlap * match.area else rivals

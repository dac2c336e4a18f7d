"""Ranks the places where marks may be, and leaves out repeats."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats, angle_of, is_mirrored, scale_of
from cnnap.kernels.jit import kernel
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Proposing
from cnnap.search.match import Match

Numbers = NDArray[np.int64]

_X, _Y, _SIDE, _ANGLE, _FLIPS, _REACH = range(6)
_SQUARE = 4  # pixels of a sheet
_RANKS = 1 << 14  # in one unit of score


class Poses:
    """Poses of marks, with an entry of each array for each."""

    def __init__(self, marks: Sequence[Mark], owners: Numbers, maps: Floats, inverted: NDArray[np.bool_]) -> None:
        self.marks = marks
        self.numbers = {mark: number for number, mark in enumerate(marks)}
        self.owners = owners
        """The number of its mark."""
        self.maps = maps
        self.inverted = inverted
        sides = np.array([mark.shape.side for mark in marks])[owners] * scale_of(maps)
        flips = 2 * is_mirrored(maps) + inverted
        self.traits = np.column_stack([maps[:, :2, 2], sides, angle_of(maps), flips, np.ones(len(maps))])


class Places(NamedTuple):
    """Place n is the pose numbered ``poses[n]``, moved by ``shifts[n]`` and then enlarged by ``zooms[n]``."""

    poses: Numbers
    shifts: Floats
    zooms: Floats
    scores: Floats
    priorities: Floats
    """What they are ranked by."""


@kernel
def _square(traits: Floats) -> tuple[int, int]:
    return max(int(traits[_Y] / _SQUARE), 0), max(int(traits[_X] / _SQUARE), 0)


@kernel
def _describe(
    of_poses: Floats,
    poses: Numbers,
    shifts: Floats,
    zooms: Floats,
    _scores: Floats,
    priorities: Floats,
    traits: Floats,
    ranks: NDArray[np.uint16],
) -> tuple[int, int]:
    """Fills in each place's traits and rank. Returns the rows and columns of squares that hold them all."""
    rows = columns = 1
    for place in range(len(poses)):
        for trait in range(_REACH + 1):
            value = of_poses[poses[place], trait] + (shifts[place, trait] if trait < _SIDE else 0)
            traits[place, trait] = value * zooms[place] if trait < _ANGLE else value
        ranks[place] = min(max(0xFFFF - math.ceil((priorities[place] + 1) * _RANKS), 0), 0xFFFF)
        row, column = _square(traits[place])
        rows, columns = max(rows, row + 1), max(columns, column + 1)
    return rows, columns


@kernel
def _repeats(first: Floats, second: Floats, limits: tuple[float, float, float]) -> bool:
    near = limits[0] * second[_REACH]
    size = 1 + (limits[1] - 1) * second[_REACH]
    angle = limits[2] * second[_REACH]
    return bool(
        (first[_X] - second[_X]) ** 2 + (first[_Y] - second[_Y]) ** 2 < (near * first[_SIDE]) ** 2
        and 1 / size < first[_SIDE] / second[_SIDE] < size
        and abs((first[_ANGLE] - second[_ANGLE] + 180) % 360 - 180) < angle
        and first[_FLIPS] == second[_FLIPS]
    )


@kernel
def _next_distinct(
    order: Numbers,
    at: int,
    owners: Numbers,
    wanted: tuple[Floats, Floats],
    traits: Floats,
    limits: tuple[float, float, float],
    given: tuple[Numbers, Numbers],
    taken: NDArray[np.float32],
) -> int:
    """The first position in ``order``, from ``at`` on, whose place repeats none that was given before.

    ``given`` links those places: the latest of each mark, and the one before each place.
    """
    latest, earlier = given
    scores, least_scores = wanted
    while at < len(order):
        place = order[at]
        wanted_now = scores[place] > 0 and scores[place] >= least_scores[owners[place]]
        if wanted_now and (taken.size == 0 or traits[place, _SIDE] > taken[_square(traits[place])]):
            other = latest[owners[place]]
            while other >= 0 and not _repeats(traits[place], traits[other], limits):
                other = earlier[other]
            if other < 0:
                earlier[place] = latest[owners[place]]
                latest[owners[place]] = place
                break
        at += 1
    return at


class Proposals:
    """Gives matches, best first. The work grows with how many are read."""

    def __init__(self, poses: Poses, places: Places, settings: Proposing) -> None:
        self._poses = poses
        self._places = places
        self.marks = poses.marks
        self._limits = float(settings.near), float(settings.similar_size), float(settings.similar_angle)
        self._narrow = settings.narrow
        self._least_scores = np.zeros(len(poses.marks))
        self._latest = np.zeros(_REACH + 1)
        self._squares = 0, 0
        self._taken = np.zeros(self._squares, np.float32)
        """For each square of the sheet, the side up to which no more places are given there. Empty until needed."""

    def allow_neighbours(self) -> None:
        """Lets the places close to the one just given be given too."""
        self._latest[_REACH] = self._narrow

    def close(self, mark: Mark, below: float = math.inf) -> None:
        """Gives no more of that mark with less than that score."""
        self._least_scores[self._poses.numbers[mark]] = below

    def close_within(self, match: Match, side: float) -> None:
        """Gives no more places of up to that side whose middle lies inside the match."""
        if not self._taken.size:
            self._taken = np.zeros(self._squares, np.float32)
        cv2.fillConvexPoly(self._taken, np.rint(match.outline / _SQUARE - 0.5).astype(np.int32), side)

    def close_all_but(self, marks: Collection[Mark], below: float) -> None:
        closed = np.full(len(self.marks), below)
        closed[[self._poses.numbers[mark] for mark in marks]] = 0
        np.maximum(self._least_scores, closed, out=self._least_scores)

    def __iter__(self) -> Iterator[Match]:
        poses, places = self._poses, self._places
        owners, traits = poses.owners[places.poses], np.empty((len(places.poses), _REACH + 1))
        ranks = np.empty(len(owners), np.uint16)  # Sixteen bits, because NumPy then sorts by radix.
        self._squares = _describe(poses.traits, *places, traits, ranks)
        order = ranks.argsort(kind="stable")
        given = np.full(len(poses.marks), -1), np.empty(len(owners), np.int64)
        state = owners, (places.scores, self._least_scores), traits, self._limits, given
        at = -1
        while (at := _next_distinct(order, at + 1, *state, self._taken)) < len(order):
            place = order.item(at)
            number, zoom = places.poses.item(place), places.zooms.item(place)
            self._latest = traits[place]
            (a, b, _), (c, d, _), last = poses.maps[number].tolist()
            x, y, *_ = self._latest.tolist()
            pose = np.array(((a * zoom, b * zoom, x), (c * zoom, d * zoom, y), last))
            score = round(min(places.scores.item(place), 1), 4)
            yield Match(poses.marks[owners.item(place)], pose, score, poses.inverted.item(number))

"""What a mark puts into CMM 2."""

import math
from dataclasses import fields, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import MIRROR, Floats, affine, angle_of, is_mirrored, turn
from cnnap.marks.mark import Templates, Variety
from cnnap.marks.recipe import Learning
from cnnap.marks.shape import Shape
from cnnap.training.accepts import Teacher
from cnnap.training.views import Views


def _orientations(learning: Learning, variety: Variety) -> list[Floats]:
    steps = math.ceil(variety.rotate / learning.angle_step - 0.5)
    turns = [n * learning.angle_step for n in range(-steps, steps + 1)]
    angles = sorted({(angle + quarter) % 360 for angle in turns for quarter in variety.quarter_turns})
    flips = [np.eye(2), MIRROR] if variety.mirror else [np.eye(2)]
    return [turn(angle) @ flip for flip in flips for angle in angles]


def with_chance(templates: Templates, chance: Floats) -> Templates:
    """Pages come sideways and inverted too, so poses that differ only so take the worst of their chance levels."""
    angles, mirrored = np.rint(angle_of(templates.poses)), is_mirrored(templates.poses)
    tiles = np.count_nonzero((angles == angles[0]) & ~mirrored & ~templates.inverted)
    kinds = np.column_stack([angles % 90, np.arange(len(angles)) % tiles, mirrored])
    _, groups = np.unique(kinds, axis=0, return_inverse=True)
    worst = np.zeros(len(kinds))
    np.maximum.at(worst, groups.ravel(), chance)
    return replace(templates, chance=worst[groups.ravel()])


def of_polarities(templates: Templates, polarities: tuple[bool, ...]) -> Templates:
    kept = np.isin(templates.inverted, polarities)
    return Templates(*(getattr(templates, field.name)[kept] for field in fields(templates)))


def _pivots(learning: Learning, ink: NDArray[np.uint8], shape: Shape, width: float) -> list[Floats]:
    """The middles of tiles of that width, spread along the mark. One that would lie in a gap moves to the ink."""
    middle, (length, _) = shape.extent(shape.tilt)
    axis = turn(shape.tilt)[0]
    count = math.ceil(length / (learning.tile_length * width))
    along = (np.argwhere(ink > ink.max() // 3)[:, ::-1] - np.array(ink.shape[::-1]) / 2 - middle) @ axis
    leeway = max(length / count - width, 0) / 2
    pivots = []
    for n in range(count):
        places = length * ((n + 0.5) / count - 0.5) + leeway * np.array([0, -0.5, 0.5, -1, 1])
        inks = np.array([np.count_nonzero(abs(along - place) < width / 2) for place in places])
        pivots.append(middle + axis * places[0 if inks[0] >= learning.tile_gap * inks.max() else inks.argmax()])
    return pivots


def learn_templates(
    teacher: Teacher, learning: Learning, ink: NDArray[np.uint8], shape: Shape, views: Views, variety: Variety
) -> Templates:
    """The templates, with their chance levels still to be measured."""
    pitch = teacher.config.words.pitch
    grid = np.array([teacher.config.votes.columns, teacher.config.votes.rows])
    pivots = _pivots(learning, ink, shape, grid[0] * pitch / views.scale)
    polarities = [False, True] if variety.invert else [False]
    accepts, poses, inverted, expected = [], [], [], []
    for light, orientation, pivot in product(polarities, _orientations(learning, variety), pivots):
        linear = orientation * views.scale
        cells = np.minimum(np.ceil(np.ptp(shape.outline @ linear.T, axis=0) / pitch).astype(int) + 1, grid)
        learnt = teacher.learn(views, orientation, pivot, cells, pitch, pitch, inverted=light)
        # A cell's votes come from above and to its left, so a small mark sits in that corner of the grid.
        spare_columns, spare_rows = grid - cells
        packed = np.packbits(learnt.accepts, axis=-1, bitorder="little")
        accepts.append(np.pad(packed, ((spare_rows, 0), (spare_columns, 0), (0, 0))))
        middle = pitch - 1 + teacher.centre - (cells - 1) * pitch / 2
        poses.append(affine(linear, middle - linear @ pivot))
        inverted.append(light)
        expected.append(learnt.expected.sum())
    return Templates(np.stack(accepts), np.stack(poses), np.array(inverted), np.array(expected), np.zeros(len(poses)))

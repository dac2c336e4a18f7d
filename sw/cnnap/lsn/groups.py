"""Finds the groups of cells whose labels agree on an object and on its place, to within a cell."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.geometry import Floats
from cnnap.lsn.neighbours import NO_LABEL, Labels, Neighbours, Numbers, Words

Points = NDArray[np.complex128]
"""x + iy."""

_STIFFNESS = 20  # square cells; it keeps a group of a few cells at its template's size and angle


class Groups(NamedTuple):
    """The part at p in a group's object lies near the cell ``shifts + stretches * p``. That only places its box."""

    objects: Numbers
    shares: Floats
    """How many of the object's parts are in the group, from 0 to 1."""
    shifts: Points
    stretches: Points


def _look_up(keys: Numbers, wanted: Numbers) -> tuple[Numbers, NDArray[np.bool_]]:
    """Where each wanted key is among the sorted ones, and whether it is there at all."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted


def _members(objects: Numbers, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """Pairs of a group and a cell, given the object that each cell claims and where it puts that object's corner."""
    # A claim is one number. The margins keep those of different rows and objects from being neighbours.
    width, height = np.ptp(x) + 3, np.ptp(y) + 3
    claims = (objects * height + y - y.min()) * width + x - x.min()
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()

    distinct, counts = np.unique(claims, return_counts=True)
    near, there = _look_up(distinct, distinct[:, None] + around)
    ranks = np.lexsort((counts, (counts[near] * there).sum(1))).argsort()
    leading = distinct[ranks == (ranks[near] * there).max(1)]

    near, there = _look_up(leading, claims[:, None] + around)
    return near[there], there.nonzero()[0]


def _placements(groups: Numbers, parts: Points, cells: Points) -> tuple[Points, Points]:
    def total(values: Points) -> Points:
        return np.asarray(np.bincount(groups, values.real) + 1j * np.bincount(groups, values.imag))

    part_means, cell_means = (total(points) / np.bincount(groups) for points in (parts, cells))
    arms = parts - part_means[groups]
    stretches = (total(arms.conj() * cells) + _STIFFNESS) / (total(arms.conj() * arms) + _STIFFNESS)
    return cell_means - stretches * part_means, stretches


def find_groups(neighbours: Neighbours, labels: Labels, words: Words, restored: float) -> Groups:
    """A part that lies on a word which it does not accept counts as ``restored`` of one."""
    ys, xs = np.nonzero(labels != NO_LABEL)
    if not len(ys):
        return Groups(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.complex128), np.zeros(0, np.complex128))
    parts = labels[ys, xs]
    objects, rows, columns = (each[parts] for each in neighbours.parts)
    groups, cells = _members(objects, xs - columns, ys - rows)
    owners = np.empty(groups.max() + 1, np.int64)
    owners[groups] = objects[cells]

    every_part = len(neighbours.parts.objects)
    pairs, accepted = groups * every_part + parts[cells], neighbours.accept(parts, words[ys, xs])[cells]
    held, shown = (np.bincount(np.unique(some) // every_part, None, len(owners)) for some in (pairs, pairs[accepted]))
    shares = (shown + restored * (held - shown)) / neighbours.sizes[owners]
    return Groups(owners, shares, *_placements(groups, (columns + 1j * rows)[cells], (xs + 1j * ys)[cells]))

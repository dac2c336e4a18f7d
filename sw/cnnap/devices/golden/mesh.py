"""The mesh of local support neighbourhoods. A part's displacements are the 8 x 8 lanes of one vector."""

from collections.abc import Callable
from functools import cache, reduce
from operator import add, and_

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.golden.scratch import aligned_bytes
from cnnap.devices.golden.threshold import lane_n_point
from cnnap.devices.golden.words import Words
from cnnap.devices.interface import PART, Labelling, PartTable
from cnnap.kernels.jit import aligned, constant, kernel, step
from cnnap.kernels.simd import Buffer, Value
from cnnap.spec.config import NEVER, Config

Bytes = NDArray[np.uint8]

_SIDE = 8
_LANES = _SIDE**2
_OFF = _LANES
"""A part's label is the lane of its displacement, plus this if the part is off."""


def _preferred_lanes(config: Config) -> list[int]:
    return [d // config.mesh.reach * _SIDE + d % config.mesh.reach for d in config.mesh.preference]


@step
def _match(
    config: Config, accepts: Buffer, part: Value, words: Buffer, cell: Value, stride: Value, match: Buffer
) -> None:
    """Whether the part accepts the word at each displacement: 255 or 0."""
    points = config.words.points
    size = config.words.columns // 8
    bits = part.split(8).like([1 << n for n in range(8)])

    def accepted(columns: Value) -> Value:
        return (accepts.look_up(part * size, size, columns >> 3) & bits.look_up(columns & 7)).differs(0)

    lines = [words.load((cell + stride * dy) * points, _SIDE * points) for dy in range(_SIDE)]
    while len(lines) > 1:
        lines = list(map(Value.joined, lines[::2], lines[1::2]))
    codes = (lines[0].shuffled(range(point, _LANES * points, points)) for point in range(points))
    match[part * _LANES] = reduce(and_, map(accepted, codes)).resized(8) * 255


@step
def _cast_votes(
    match: Buffer, part: Value, weight: Value, backs: Buffer, labels: Buffer, votes: Buffer, at: Value
) -> None:
    evidence = match.load(part * _LANES, _LANES) & weight.resized(8).spread(_LANES)
    votes[at * _LANES] = evidence + backs.load(labels[part].at_most(_OFF) * _LANES, _LANES)


def _sum_line(config: Config, vectors: Buffer, first: Value, stride: Value | int) -> Value:
    """Along one side of a neighbourhood."""
    line = range(2 * config.mesh.radius + 1)
    return reduce(add, (vectors.load((first + stride * n) * _LANES, _LANES) for n in line))


@step
def _sum_column(config: Config, votes: Buffer, part: Value, stride: Value, in_column: Buffer, x: Value) -> None:
    in_column[(x + config.mesh.radius) * _LANES] = _sum_line(config, votes, part, stride)


@step
def _relabel(
    config: Config,
    in_column: Buffer,
    x: Value,
    part: Value,
    thresholds: Buffer,
    order: Buffer,
    labels: Buffer,
    supports: Buffer,
) -> Value:
    """Gives a part its label for the next round. Returns whether its neighbours will see a change."""
    mesh = config.mesh
    support = _sum_line(config, in_column, x, 1)
    preferred = _preferred_lanes(config)
    [place], [most] = lane_n_point(support.shuffled(preferred), NEVER, 1)
    label = labels[part]
    was_on = ~(label >= _OFF)
    stays = was_on & (support.lane(label & _LANES - 1).resized(64) + mesh.hysteresis > most)
    on = most + was_on.resized(64) * mesh.bonus >= thresholds[part]
    relabelled = stays.choose(label, order[place]) + (~on).resized(64) * _OFF
    labels[part] = relabelled
    supports[part] = most
    return relabelled.at_most(_OFF).differs(label.at_most(_OFF))


@cache
def _compile(config: Config) -> Callable[..., int]:
    key = constant(config)
    lead = config.patch_lead
    radius = config.mesh.radius
    spacing = config.mesh.step
    reach = config.mesh.reach
    rounds = config.mesh.rounds
    evidence = config.mesh.evidence

    @kernel
    def relax(words: Words, accepts: Bytes, start: Bytes, keep: Bytes, order: Bytes, backs: Bytes, parts: Bytes) -> int:
        rows, columns = start.shape
        stride = words.shape[1]
        match = aligned_bytes(start.size * _LANES)
        for y in range(rows):
            for x in range(columns):
                corner = (lead + spacing * y) * stride + lead + spacing * x
                _match(key, accepts, y * columns + x, words, corner, stride, match)

        votes = aligned_bytes((rows + 2 * radius) * columns * _LANES)
        votes.fill(0)
        in_column = aligned_bytes((columns + 2 * radius) * _LANES)
        in_column.fill(0)
        labels = np.full(start.size, _OFF, np.uint8)
        supports = np.empty(start.size, np.uint8)
        changed = np.ones(rows, np.bool_)
        unsettled = np.empty(rows + 2 * radius, np.bool_)  # other rows would only repeat their last round
        done = -1
        going = True
        while going and done < rounds:
            done += 1
            unsettled.fill(False)
            for y in range(rows):
                if changed[y] or done == 1:
                    for near in range(y, y + 2 * radius + 1):
                        unsettled[near] = True
                    for part in range(y * columns, (y + 1) * columns):
                        _cast_votes(match, part, evidence if done else 1, backs, labels, votes, part + radius * columns)
            going = done == 0
            thresholds = keep if done else start
            for y in range(rows):
                changes = 0
                if unsettled[y + radius]:
                    for x in range(columns):
                        _sum_column(key, votes, y * columns + x, columns, in_column, x)
                    for x in range(columns):
                        changes |= _relabel(key, in_column, x, y * columns + x, thresholds, order, labels, supports)
                changed[y] = changes
                going |= changed[y]
        for y in range(rows):
            for x in range(columns):
                part = y * columns + x
                lane = labels[part] % _OFF
                parts[y, x, 0] = labels[part] < _OFF
                parts[y, x, 1] = lane // _SIDE * reach + lane % _SIDE
                parts[y, x, 2] = match[part * _LANES + lane] & 1
                parts[y, x, 3] = supports[part]
        return done

    return relax


class Mesh:
    """Relaxes tables of parts on the words of their patches."""

    def __init__(self, config: Config) -> None:
        self._relax = _compile(config)
        self._spare = _SIDE - config.mesh.reach
        self._order = np.array(_preferred_lanes(config), np.uint8)
        dy, dx = np.divmod(np.arange(_LANES), _SIDE)
        agrees = np.maximum(abs(dy[:, None] - dy), abs(dx[:, None] - dx)) <= config.mesh.slack
        # The displacements that a neighbour backs, by its own. The last row is for a neighbour that is off.
        self._backs = aligned(np.pad(agrees, ((0, 1), (0, 0))).astype(np.uint8))

    def relax(self, table: PartTable, words: Words) -> Labelling:
        if self._spare:
            words = np.pad(words, ((0, self._spare), (0, self._spare), (0, 0)))
        fields = np.empty((*table.start.shape, PART.itemsize), np.uint8)
        rounds = self._relax(words, table.accepts, table.start, table.keep, self._order, self._backs, fields)
        return Labelling(np.ndarray(table.start.shape, PART, fields), rounds)

"""Judges a labelling from the mesh: the group of parts that agree on one pose, against the size of the object."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Labelling
from cnnap.geometry import Floats
from cnnap.kernels.jit import kernel
from cnnap.marks.checking import Verifying
from cnnap.marks.mark import Parts
from cnnap.spec.config import MeshConfig

_ON, _DISPLACEMENT, _MATCH, _SUPPORT = range(4)

_FITS = 4
_UNMOVED = np.eye(3)


@kernel
def _judge(
    fields: NDArray[np.uint8],
    expected: Floats,
    weights: Floats,
    reach: int,
    pitch: int,
    step: int,
    first: float,
    tolerance: float,
    stiffness: float,
    correction: Floats,
) -> tuple[float, float, float]:
    """Returns the group's share of the parts and of the matches, and how far ``correction`` moves a corner."""
    parts = fields.reshape((*expected.shape, 4))
    rows, columns = np.nonzero(parts[:, :, _ON])
    count = len(rows)
    if count < 4 or (weights * expected).sum() <= 0:
        return 0.0, 0.0, 0.0
    shifts, trust = np.empty((2, count)), np.empty(count)
    for n in range(count):
        part = parts[rows[n], columns[n]]
        shifts[0, n], shifts[1, n] = (
            part[_DISPLACEMENT] % reach - reach // 2,
            part[_DISPLACEMENT] // reach - reach // 2,
        )
        trust[n] = float(part[_SUPPORT]) ** 2

    # Least squares, reweighted so that the parts that disagree stop counting.
    misses, fit = np.zeros(count), np.zeros((2, 3))
    for _ in range(_FITS):
        total = sx = sy = sxx = sxy = syy = 0.0
        moments = np.zeros((2, 3))
        for n in range(count):
            weight, x, y = trust[n] / (1 + misses[n]) ** 2, columns[n], rows[n]
            total, sx, sy = total + weight, sx + weight * x, sy + weight * y
            sxx, sxy, syy = sxx + weight * x * x, sxy + weight * x * y, syy + weight * y * y
            for axis in range(2):
                moments[axis, 0] += weight * shifts[axis, n] * x
                moments[axis, 1] += weight * shifts[axis, n] * y
                moments[axis, 2] += weight * shifts[axis, n]
        sx, sy = sx / total, sy / total
        sxx, sxy, syy = sxx / total - sx * sx + stiffness, sxy / total - sx * sy, syy / total - sy * sy + stiffness
        for axis in range(2):
            mean = moments[axis, 2] / total
            along, down = moments[axis, 0] / total - mean * sx, moments[axis, 1] / total - mean * sy
            fit[axis, 0] = (along * syy - down * sxy) / (sxx * syy - sxy * sxy)
            fit[axis, 1] = (down * sxx - along * sxy) / (sxx * syy - sxy * sxy)
            fit[axis, 2] = mean - fit[axis, 0] * sx - fit[axis, 1] * sy
        for n in range(count):
            misses[n] = 0
            for axis in range(2):
                misses[n] += (fit[axis, 0] * columns[n] + fit[axis, 1] * rows[n] + fit[axis, 2] - shifts[axis, n]) ** 2

    size = matches = 0.0
    for n in range(count):
        if misses[n] < tolerance**2:
            size += weights[rows[n], columns[n]]
            matches += weights[rows[n], columns[n]] * parts[rows[n], columns[n], _MATCH]
    movement = 0.0
    for axis in range(2):
        correction[axis, 0] += fit[axis, 0] / step
        correction[axis, 1] += fit[axis, 1] / step
        correction[axis, 2] = fit[axis, 2] * pitch - (fit[axis, 0] + fit[axis, 1]) * first / step
        for x in 0.0, first / step + pitch * parts.shape[1]:
            for y in 0.0, first / step + pitch * parts.shape[0]:
                movement = max(movement, abs(fit[axis, 0] * x + fit[axis, 1] * y + correction[axis, 2]))
    return size / weights.sum(), matches / (weights * expected).sum(), movement


class Group(NamedTuple):
    score: float
    """From 0 to 1."""
    correction: Floats
    """From where the mark was looked for in the patch to where it is."""
    movement: float
    """The most pixels by which that moves a corner of the patch."""


def judge(mesh: MeshConfig, settings: Verifying, parts: Parts, labelling: Labelling) -> Group:
    correction, fields = _UNMOVED.copy(), np.frombuffer(np.ascontiguousarray(labelling.parts), np.uint8)
    layout = mesh.reach, mesh.pitch, mesh.step, parts.first
    size, matches, movement = _judge(
        fields, parts.expected, parts.weights, *layout, settings.tolerance, settings.stiffness, correction
    )
    return Group(min((size + matches) / 2, 1.0) if mesh.evidence else size, correction, movement)

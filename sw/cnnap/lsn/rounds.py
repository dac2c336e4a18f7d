"""Labels the cells of one level, and updates them all together until they are stable."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Device
from cnnap.kernels.jit import kernel
from cnnap.lsn.neighbours import NO_LABEL, Labels, Neighbours, Numbers, Words
from cnnap.spec.config import BLANK

_BATCH = 8192  # cells


@kernel
def _stirred(changed: Numbers, offsets: Numbers, unlisted: NDArray[np.bool_]) -> Numbers:
    """The cells that have a changed one in their neighbourhood, of those in ``unlisted``, which is left as it was."""
    cells = np.empty(min(len(changed) * len(offsets), len(unlisted)), np.int64)
    count = 0
    for cell in changed:
        for offset in offsets:
            if unlisted[cell + offset]:
                unlisted[cell + offset] = False
                cells[count] = cell + offset
                count += 1
    for n in range(count):
        unlisted[cells[n]] = True
    return cells[:count]


def rounds(
    device: Device, neighbours: Neighbours, thresholds: NDArray[np.uint16], words: Words, most_changes: int
) -> Iterator[Labels]:
    """The labels at the start and after each round that changes any, as one array that the next round overwrites.

    ``thresholds`` is [(at the start, in a round), part]. Cells that update together can swap labels for ever, so after
    ``most_changes`` a cell can only lose its label. That bounds the rounds.
    """
    radius, (height, width, points) = neighbours.radius, words.shape
    inside = np.s_[radius : radius + height, radius : radius + width]
    bordered = np.zeros((height + 2 * radius, width + 2 * radius, points), np.uint16)
    bordered[inside] = words
    labels = np.full(bordered.shape[:2], NO_LABEL, np.int32)
    changes = np.zeros(labels.size, np.uint16)
    on_page = np.zeros(labels.shape, np.bool_)
    on_page[inside] = True
    offsets = neighbours.offsets(labels.shape[1])

    def update(cells: Numbers, levels: NDArray[np.uint16], voting: Labels | None) -> Numbers:
        """Returns the cells that changed."""
        chosen = np.empty(len(cells), np.int32)
        for first in range(0, len(cells), _BATCH):
            patterns = neighbours.select(bordered, cells[first : first + _BATCH], voting)
            chosen[first : first + _BATCH] = device.strongest(neighbours.weights, patterns, levels)
        changing = np.flatnonzero(chosen != labels.take(cells))
        changing = changing[(chosen[changing] == NO_LABEL) | (changes[cells[changing]] < most_changes)]
        changed: Numbers = cells[changing]
        labels.put(changed, chosen[changing])
        changes[changed] += 1
        return changed

    start, keep = thresholds
    changed = update(np.flatnonzero(bordered[..., 0] != BLANK), start, None)
    yield labels[inside]
    while len(changed := update(_stirred(changed, offsets, on_page.ravel()), keep, labels)):
        yield labels[inside]

"""The mesh on grids of words, with objects that are laid out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cnnap
from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import UNREACHABLE, Device, RowLists
from cnnap.lsn import neighbours as neighbours_module
from cnnap.lsn.groups import find_groups
from cnnap.lsn.neighbours import NO_LABEL, Neighbours
from cnnap.lsn.rounds import rounds
from cnnap.spec.presets import DOCUMENT

CONFIG = DOCUMENT.with_radius(2)
SQUARE = np.arange(1, 65).reshape(8, 8)
"""An object whose parts accept one word each."""


def trained(*objects):
    accepts = np.arange(CONFIG.words.columns) == np.array(objects)[..., None]
    accepts[..., 0] = False
    return Neighbours(CONFIG, np.packbits(accepts, axis=-1, bitorder="little"), slack=1)


def history(neighbours, words, start=7, keep=13, most_changes=8):
    thresholds = np.array([np.broadcast_to(each, len(neighbours.parts.objects)) for each in (start, keep)], np.uint16)
    each = rounds(CpuDevice(), neighbours, thresholds, words[..., None].astype(np.uint16), most_changes)
    return [labels.copy() for labels in each]


def shares(neighbours, labels, words):
    groups = find_groups(neighbours, labels, words[..., None].astype(np.uint16), 0.5)
    return sorted(zip(groups.objects.tolist(), groups.shares.tolist(), strict=True))


@given(st.integers(0, 2**32), st.integers(1, 700), st.sampled_from([3, 31, 32, 150]))
def test_the_strongest_column_is_the_one_that_most_exceeds_its_level(seed, columns, longest):
    rng = np.random.default_rng(seed)
    bits = rng.random((150, 1024)) < rng.random()
    counts = np.r_[0, longest, rng.integers(longest + 1, size=12)]
    lists = [rng.choice(150, count, replace=False) for count in counts]
    sums = np.array([bits[rows, :columns].sum(0) for rows in lists])
    levels = (sums[1] + rng.integers(-2, 3, columns)).clip(0).astype(np.uint16)
    levels[rng.random(columns) < rng.choice([0, 0.5, 0.999])] = UNREACHABLE
    expected = np.where((sums >= levels).any(1), (sums - levels).argmax(1), -1)

    inputs = RowLists(np.concatenate(lists).astype(np.int32), np.r_[0, counts.cumsum()])
    for strongest in CpuDevice.strongest, Device.strongest:
        found = strongest(CpuDevice(), np.packbits(bits, axis=1, bitorder="little"), inputs, levels)
        np.testing.assert_array_equal(found, expected)


def test_neighbours_come_from_training():
    shuffled = np.random.default_rng(0).permutation(SQUARE.ravel()).reshape(8, 8)
    for learnt, other in (SQUARE, shuffled), (shuffled, SQUARE):
        neighbours = trained(learnt)
        assert shares(neighbours, history(neighbours, np.pad(learnt, 3))[-1], np.pad(learnt, 3)) == [(0, 1)]
        assert (history(neighbours, np.pad(other, 3))[-1] == NO_LABEL).all()


def test_two_objects_compete_for_the_features_that_they_share():
    other = SQUARE + 100
    other[:, :3] = SQUARE[:, :3]
    neighbours = trained(SQUARE, other)
    for shown, number in (SQUARE, 0), (other, 1):
        *_, labels = history(neighbours, shown)
        assert shares(neighbours, labels, shown) == [(number, 1)]
    # The far column cannot see what differs. It starts with the first object, until the second's labels reach it.
    start, *_ = history(neighbours, other)
    assert (neighbours.parts.objects[start[:, 0]] == 0).all() and (neighbours.parts.objects[start[:, 1:]] == 1).all()


def test_the_rounds_restore_erased_parts():
    neighbours, holed = trained(SQUARE), SQUARE.copy()
    holed[2:6, 2:6] = 0
    start, *_, labels = history(neighbours, holed)
    assert (start[2:6, 2:6] == NO_LABEL).all()
    np.testing.assert_array_equal(labels, SQUARE - 1)
    assert shares(neighbours, labels, holed) == [(0, (48 + 16 / 2) / 64)]


def test_the_rounds_remove_isolated_labels():
    neighbours, words = trained(SQUARE), np.pad(SQUARE, ((0, 0), (0, 12)))
    words[3, 14:16] = SQUARE[3, 3:5]
    start, *_, labels = history(neighbours, words, start=2)
    assert (start[3, 14:16] != NO_LABEL).all()
    assert (labels[:, 10:] == NO_LABEL).all() and (labels[:, :8] == SQUARE - 1).all()


def test_the_rounds_stop_when_nothing_changes():
    *earlier, last = history(trained(SQUARE), np.pad(SQUARE, 3), start=20)
    assert earlier and all((labels != last).any() for labels in earlier)
    np.testing.assert_array_equal(history(trained(SQUARE), np.pad(SQUARE, 3), start=20, most_changes=500)[-1], last)


def test_the_rounds_stop_where_cells_would_swap_labels_for_ever():
    """Two opposite corners of a diamond start. They turn the other two on, and go off for want of them."""
    diamond = np.zeros((5, 5), int)
    diamond[[0, 2, 2, 4], [2, 0, 4, 2]] = 1, 2, 3, 4
    lengths = [len(history(trained(diamond), diamond, [3, 9, 9, 3], 5, most_changes)) for most_changes in (4, 40)]
    assert lengths[0] <= 6 and 40 <= lengths[1] <= 42


def test_a_memory_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(neighbours_module, "_MOST_BYTES", 1000)
    with pytest.raises(cnnap.InputError, match="use cascade, or fewer labels"):
        trained(SQUARE)

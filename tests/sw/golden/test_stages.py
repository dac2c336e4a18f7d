"""The golden model against the textbook definitions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracles
from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.golden.votes import Voter
from cnnap.devices.interface import NPoint, PartTable, RowLists, Willshaw
from cnnap.spec.config import NEVER
from cnnap.spec.presets import DOCUMENT, PAPER
from configs import EXTREMES, grouped, random_config
from cores import SMALL, random_bank, random_bits, random_floors, random_vocabulary

CPU = CpuDevice()
presets = pytest.mark.parametrize("config", [DOCUMENT, PAPER], ids=lambda config: config.name)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def varied_bank(config, rng, levels):
    """From sparse to nearly full, with floors both below and above its votes."""
    bank = random_bank(config, rng, levels, density=rng.choice([0.1, 0.5, 0.99]))
    floors = random_floors(config, rng, levels, np.clip([0, 2, 5, 12, 40, NEVER], rng.integers(12), None))
    return replace(bank, floors=floors, min_strength=int(rng.integers(1, 3)))


def blotches(rng, shape, depth):
    """Random pixels with patches of blank paper, so that the shortcuts for those are taken."""
    side = rng.integers(4, 90)
    inked = rng.random((shape[0] // side + 1, shape[1] // side + 1)) < rng.uniform(0.2, 1)
    return (
        rng.integers(0, 2**depth, shape, np.uint8) * np.kron(inked, np.ones((side, side), bool))[: shape[0], : shape[1]]
    )


def check_scan(config, rng, height, beats):
    vocabulary, levels = random_vocabulary(config, rng), int(rng.integers(config.pyramid.levels)) + 1
    banks = [varied_bank(config, rng, levels), varied_bank(config, rng, 1)]
    top = blotches(rng, (height, 8 * beats), config.pyramid.page_bits)

    greys = oracles.pyramid(config.pyramid, top, levels)
    results = zip(greys, CPU.words(vocabulary, top, levels), CPU.votes(vocabulary, banks[0], top), strict=True)
    for grey, words, votes in results:
        np.testing.assert_array_equal(words, oracles.words(vocabulary, grey, config.words.pitch))
        np.testing.assert_array_equal(votes, oracles.votes(config.votes, banks[0], words))
    assert CPU.scan(vocabulary, banks, [top])[0].tolist() == oracles.scan(vocabulary, banks, top).tolist()


def check_tight_floors(config, rng, height, beats):
    """Floors just under each plane's most votes leave few cells, so a bound that is too low would lose one."""
    vocabulary = random_vocabulary(config, rng)
    bank = random_bank(config, rng, 1, density=rng.choice([0.02, 0.2, 1]))
    top = blotches(rng, (height, 8 * beats), config.pyramid.page_bits)
    [words] = CPU.words(vocabulary, top, 1)
    most = oracles.votes(config.votes, bank, words).max((0, 1), initial=0)
    floors = (most - rng.integers(-1, 4, most.shape)).clip(0, NEVER - 1).astype(np.uint8)
    banks = [replace(bank, floors=floors[None]), replace(bank, floors=np.full_like(floors[None], NEVER))]

    assert CPU.scan(vocabulary, banks, [top])[0].tolist() == oracles.scan(vocabulary, banks, top).tolist()
    voter = Voter(config)
    found = voter.most_votes(voter.lay_out(bank.rows), voter.list_words(words), floors)
    np.testing.assert_array_equal(found, np.maximum(most, floors))


def check_mesh(config, rng, rows, columns):
    vocabulary, most = random_vocabulary(config, rng), config.mesh.neighbours
    start, keep = (rng.integers(0, most * share // 4 + 2, (rows, columns), np.uint8) for share in rng.integers(1, 5, 2))
    table = PartTable(random_bits((rows, columns, config.words.columns), rng.uniform(0.05, 0.7), rng), start, keep)
    patch = blotches(rng, config.patch_shape(rows, columns), config.pyramid.patch_bits)

    found, expected = CPU.verify(vocabulary, [(table, patch)])[0], oracles.verify(vocabulary, table, patch)
    assert (found.parts.tolist(), found.rounds) == (expected.parts.tolist(), expected.rounds)


@presets
@given(rng=generators, height=st.integers(1, 130), beats=st.integers(1, 70))
def test_words_votes_and_peaks(config, rng, height, beats):
    check_scan(config, rng, height, beats)


@presets
@given(rng=generators, height=st.integers(1, 130), beats=st.integers(1, 70))
def test_no_peak_is_screened_out(config, rng, height, beats):
    check_tight_floors(config, rng, height, beats)


def test_a_bank_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="needs a bank of shape"):
        Voter(DOCUMENT).lay_out(random_bank(PAPER, np.random.default_rng(0)).rows)


@pytest.mark.parametrize(
    "config", [DOCUMENT, PAPER, replace(PAPER, name="radius-0").with_radius(0)], ids=lambda c: c.name
)
@given(rng=generators, rows=st.integers(1, 16), columns=st.integers(1, 32))
def test_mesh(config, rng, rows, columns):
    check_mesh(config, rng, rows, columns)


GROUPED = [grouped(DOCUMENT, 1), grouped(SMALL, 16, columns=192), grouped(SMALL, 2, columns=256)]


@pytest.mark.parametrize("config", [*EXTREMES, *GROUPED, *map(random_config, range(3))], ids=lambda config: config.name)
def test_a_configuration_that_is_accepted_equals_the_definitions(config):
    rng = np.random.default_rng(0)
    for _ in range(4):
        check_scan(config, rng, int(rng.integers(40, 90)), int(rng.integers(4, 14)))
        check_tight_floors(config, rng, int(rng.integers(40, 90)), int(rng.integers(4, 14)))
        check_mesh(config, rng, *rng.integers(1, 8, 2).tolist())


@given(rng=generators, rows=st.integers(1, 300), columns=st.integers(1, 700), level=st.none() | st.integers(0, 9))
def test_cmm(rng, rows, columns, level):
    inputs, outputs = rng.random((12, rows)) < rng.uniform(0, 0.3), rng.random((12, columns)) < 0.1
    lists = RowLists(np.nonzero(inputs)[1].astype(np.int32), np.r_[0, inputs.sum(1).cumsum()])
    packed = np.packbits(np.pad(outputs, ((0, 0), (0, -columns % 512))), axis=1, bitorder="little")
    weights = np.zeros((rows, packed.shape[1]), np.uint8)

    CPU.train(weights, lists, packed)

    matrix = inputs.T @ outputs
    sums, points = inputs.astype(int) @ matrix, int(rng.integers(columns)) + 1
    np.testing.assert_array_equal(oracles.unpack(weights)[:, :columns], matrix)
    np.testing.assert_array_equal(CPU.sums(weights, columns, lists), sums)
    needed = inputs.sum(1, keepdims=True) if level is None else level
    np.testing.assert_array_equal(CPU.recall(weights, columns, lists, Willshaw(level)), sums >= needed)
    kept = np.nonzero(CPU.recall(weights, columns, lists, NPoint(points)))[1].reshape(12, points)
    np.testing.assert_array_equal(kept, np.sort(oracles.strongest(sums, points)))

"""What the mesh is for: it restores, it removes, and it stops."""

from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest

import oracles
from cnnap.devices.golden.mesh import Mesh
from cnnap.devices.interface import PartTable
from cnnap.spec.presets import DOCUMENT, PAPER

SIDE, SHIFT = 14, (2, 5)
presets = pytest.mark.parametrize("config", [DOCUMENT, PAPER], ids=lambda config: config.name)


def relax(config, shown, clutter=None):
    """An object whose parts each accept a word of their own, of which the page shows those in ``shown``."""
    mesh, rng = config.mesh, np.random.default_rng(0)
    own = 1 + np.arange(SIDE**2).reshape(SIDE, SIDE)
    accepts = np.packbits(own[..., None] == np.arange(config.words.columns), axis=-1, bitorder="little")
    reach = np.convolve(np.ones(SIDE), np.ones(2 * mesh.radius + 1), "same")
    neighbours = np.outer(reach, reach)
    start, keep = (np.ceil(neighbours * share).astype(np.uint8) for share in (0.5, 0.4 * (mesh.evidence + 1)))
    if clutter == "eager":
        start[shown] = 1
    height, width = (side // mesh.pitch for side in config.patch_shape(SIDE, SIDE))
    words = np.zeros((height, width, config.words.points), np.uint16)
    if clutter == "random":
        words[:] = rng.choice(own.ravel(), (height, width, 1))
    rows, columns = np.nonzero(shown)
    words[config.patch_lead + SHIFT[0] + mesh.step * rows, config.patch_lead + SHIFT[1] + mesh.step * columns] = own[
        shown, None
    ]

    table, seen = PartTable(accepts, start, keep), words[config.patch_lead :, config.patch_lead :]
    no_rounds = SimpleNamespace(**asdict(mesh) | {"rounds": 0, "preference": mesh.preference})
    at_start = oracles.relax(no_rounds, table, oracles.matches(mesh, table, seen)).parts["on"]
    return at_start.astype(bool), Mesh(config).relax(table, words)


@presets
def test_erased_parts_are_restored(config):
    shown = np.ones((SIDE, SIDE), bool)
    shown[4:10, 5:9] = config.mesh.evidence and np.indices((6, 4)).sum(0) % 3 == 0
    shown[4:10, 4] &= bool(config.mesh.evidence)
    at_start, (parts, _) = relax(config, shown)
    assert not at_start.all()
    assert parts["on"].all()
    assert (parts["match"] == shown).mean() > 0.95


@presets
def test_isolated_labels_are_removed(config):
    shown = np.zeros((SIDE, SIDE), bool)
    shown[::9, ::9] = True
    at_start, (parts, _) = relax(config.with_radius(2), shown, "eager")
    assert at_start[shown].all()
    assert not parts["on"].any()


@presets
def test_it_stops_once_nothing_changes(config):
    config = replace(config, mesh=replace(config.mesh, rounds=16))
    _, whole = relax(config, np.ones((SIDE, SIDE), bool))
    _, damaged = relax(config, np.random.default_rng(1).random((SIDE, SIDE)) < 0.55, "random")
    assert whole.rounds == 1
    assert (whole.parts["displacement"] == SHIFT[0] * config.mesh.reach + SHIFT[1]).all()
    assert 1 < damaged.rounds < config.mesh.rounds


@presets
def test_support_by_geometry_equals_recall_from_a_cmm(config):
    """In the paper, each label recalls the labels that it expects of its neighbours from a CMM."""
    mesh, rng, side = replace(config.mesh, rounds=1), np.random.default_rng(2), 5
    labels = [(y, x, d // mesh.reach, d % mesh.reach) for y, x, d in np.ndindex(side, side, mesh.reach**2)]
    apart = abs(np.array(labels)[:, None] - labels)
    near, slip = apart[..., :2].max(-1) <= mesh.radius, apart[..., 2:].max(-1)
    words_cmm, labels_cmm = near & (slip == 0), near & (slip <= mesh.slack)
    accepts = np.packbits(rng.random((side, side, config.words.columns)) < 0.5, axis=-1, bitorder="little")
    table = PartTable(accepts, *np.full((2, side, side), 9, np.uint8))
    shape = [length // mesh.pitch for length in config.patch_shape(side, side)]
    words = rng.integers(0, config.words.columns, (*shape, config.words.points), np.uint16)
    evidence = oracles.matches(mesh, table, words[config.patch_lead :, config.patch_lead :]).ravel()

    first = (evidence @ words_cmm).reshape(side**2, -1)
    held = np.zeros(first.shape, int)
    order = np.array(mesh.preference)
    held[np.arange(side**2), order[first[:, order].argmax(1)]] = first.max(1) >= 9
    support = mesh.evidence * first + (held.ravel() @ labels_cmm).reshape(first.shape)

    parts = Mesh(replace(config, mesh=mesh)).relax(table, words).parts
    assert held.any()
    np.testing.assert_array_equal(parts["support"].ravel(), support.max(1))

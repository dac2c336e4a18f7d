"""The driver on the simulated core gives what the golden model gives."""

from dataclasses import replace

import numpy as np
import pytest

from cnnap import DeviceError, open_device
from cnnap.devices.driver.driver import Driver
from cnnap.spec.config import NEVER
from cnnap.spec.core import core_for
from cnnap.spec.presets import DOCUMENT, PRESETS
from cnnap_sim.simulator import Simulator
from cores import random_bank, random_pixels, random_vocabulary
from mesh_jobs import job_for
from scans import specks
from workloads import assert_all_equal, assert_same_labellings


@pytest.fixture(scope="module")
def sim():
    with open_device("sim") as device:
        yield device


@pytest.fixture(scope="module")
def cpu():
    return open_device("cpu")


@pytest.fixture(scope="module", params=PRESETS)
def vocabulary(request):
    return random_vocabulary(PRESETS[request.param], np.random.default_rng(0))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def top_for(config, shape, rng):
    return random_pixels(shape, config.pyramid.page_bits, rng)


def test_words(sim, cpu, vocabulary, rng):
    config = vocabulary.config
    job = vocabulary, top_for(config, (61, 88), rng), config.pyramid.levels
    expected = cpu.words(*job)
    assert expected[0].any()
    assert_all_equal(sim.words(*job), expected)


def test_votes(sim, cpu, vocabulary, rng):
    config = vocabulary.config
    job = vocabulary, random_bank(config, rng, min(3, config.pyramid.levels)), top_for(config, (50, 72), rng)
    expected = cpu.votes(*job)
    assert expected[0].any()
    assert_all_equal(sim.votes(*job), expected)


def test_scan_of_several_pages_with_several_banks(sim, cpu, vocabulary, rng):
    config = vocabulary.config
    banks = [random_bank(config, rng, config.pyramid.levels), replace(random_bank(config, rng, 1), min_strength=2)]
    tops = [top_for(config, shape, rng) for shape in [(90, 104), (1, 8), (30, config.pyramid.max_width)]]
    expected = cpu.scan(vocabulary, banks, tops)
    assert set(expected[0]["bank"]) == {0, 1}
    assert_all_equal(sim.scan(vocabulary, banks, tops), expected)
    # The second time it starts from the other bank.
    assert_all_equal(sim.scan(vocabulary, banks, tops[:1]), expected[:1])


def test_scan_of_pages_that_are_mostly_blank(sim, cpu, vocabulary, rng):
    config = vocabulary.config
    banks = [random_bank(config, rng) for _ in range(3)]
    banks[0].floors[::2, config.votes.planes // 2 :] = NEVER
    banks[0].floors[1::4] = NEVER
    banks[1].floors[...] = NEVER
    banks[2].floors[4:] = NEVER
    tops = [specks(rng, 330, 360, config.pyramid.page_bits, count) for count in (12, 0, 3)]
    expected = cpu.scan(vocabulary, banks, tops)
    assert set(expected[0]["bank"]) == {0, 2}
    assert_all_equal(sim.scan(vocabulary, banks, tops), expected)


def test_blank_paper_costs_little_more_than_its_words_on_the_bus(sim, rng):
    top, before = np.zeros((200, DOCUMENT.pyramid.max_width), np.uint8), sim.counters()
    sim.scan(random_vocabulary(DOCUMENT, rng), [random_bank(DOCUMENT, rng)], [top])
    assert sim.counters()["scan_cycles"] - before["scan_cycles"] < 2 * top.size // 16


def test_verify(sim, cpu, vocabulary, rng):
    mesh = vocabulary.config.mesh
    across = mesh.max_parts // mesh.max_side
    shapes = [(1, 1), (mesh.max_side, across), (2, 1), (across, mesh.max_side), (13, 9)]
    jobs = [job_for(vocabulary, shape, rng) for shape in shapes]
    found, expected = sim.verify(vocabulary, jobs), cpu.verify(vocabulary, jobs)
    assert max(labelling.rounds for labelling in expected) >= min(mesh.rounds, 4)
    assert_same_labellings(found, expected)


def test_sizes_past_the_limits_are_refused_and_the_core_goes_on(sim, cpu, vocabulary, rng):
    config = vocabulary.config
    with pytest.raises(DeviceError, match="scans at most"):
        sim.words(vocabulary, top_for(config, (8, config.pyramid.max_width + 8), rng), 1)
    with pytest.raises(DeviceError, match="out of range"):
        sim.verify(vocabulary, [job_for(vocabulary, (config.mesh.max_side + 1, 1), rng)])
    top = top_for(config, (24, 32), rng)
    assert_all_equal(sim.words(vocabulary, top, 1), cpu.words(vocabulary, top, 1))


def test_a_later_driver_sends_no_memory_that_is_already_loaded(rng):
    board = Simulator(core_for(DOCUMENT))
    job = random_vocabulary(DOCUMENT, rng), [random_bank(DOCUMENT, rng, 2)], [top_for(DOCUMENT, (40, 64), rng)]
    runs = []
    for _ in range(2):
        driver = Driver(lambda _: board, "board")
        runs.append((driver.scan(*job), driver.counters()))
    driver.close()

    (first_peaks, first), (later_peaks, later) = runs
    assert_all_equal(later_peaks, first_peaks)
    assert first["load_cycles"] > job[1][0].rows.size
    assert later == first | {"load_cycles": 0}
    pixel_bytes = job[2][0].size * DOCUMENT.pyramid.page_bits // 8
    assert 0 < later["link_bytes"] - pixel_bytes - 12 * len(later_peaks[0]) < 40


def test_new_floors_do_not_reload_the_rows(sim, cpu, rng):
    vocabulary, bank = random_vocabulary(DOCUMENT, rng), random_bank(DOCUMENT, rng, 3)
    job = vocabulary, [replace(bank, floors=bank.floors[1:] + 1)], [top_for(DOCUMENT, (40, 64), rng)]
    sim.scan(vocabulary, [bank], job[2])
    before = sim.counters()["load_cycles"]
    assert_all_equal(sim.scan(*job), cpu.scan(*job))
    assert 0 < sim.counters()["load_cycles"] - before < bank.rows.size / 100


def test_counters_account_for_the_cycles(sim, vocabulary, rng):
    config, before = vocabulary.config, sim.counters()
    sim.scan(vocabulary, [random_bank(config, rng, 1)], [top_for(config, (120, 256), rng)])
    sim.verify(vocabulary, [job_for(vocabulary, (8, 8), rng)])
    spent = {name: count - before[name] for name, count in sim.counters().items()}
    phases = [spent[f"{phase}_cycles"] for phase in ("scan", "patch", "match", "relax")]
    assert all(phases)
    assert 0 < spent["cycles"] - sum(phases) < 60
    assert spent["stall_words"] + spent["stall_votes"] < spent["scan_cycles"]

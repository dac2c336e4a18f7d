"""Cores of other sizes than the standard ones, through the driver."""

from random import Random

import numpy as np
import pytest
from scipy import sparse

from cnnap import Cmm, DeviceError, NPoint, Willshaw, open_device
from cnnap.spec.commands import Opcode, Status
from cnnap.spec.core import ICEBREAKER, CoreConfig, MemoryConfig
from cnnap.spec.presets import DOCUMENT
from cnnap.spec.units import Units
from cnnap_hw.cost import recall_cycles
from cnnap_sim.simulator import Simulator
from cores import SMALL
from workloads import assert_all_equal, check_recogniser

EXAMPLE = CoreConfig(memory=MemoryConfig(rows=1024, columns=2048, lanes=2048))


def random_core(seed):
    """Every fourth has a recogniser, and every fourth only 32 lanes."""
    random = Random(seed)
    rows, lanes = random.randint(2, 70), 32 * (1 if seed % 4 == 1 else random.randint(2, 11))
    sum_bits = random.choice([None, random.randint(1, rows.bit_length())]) if lanes > 32 else None
    memory = MemoryConfig(rows, lanes * random.randint(1, 3 if lanes > 32 else 7), lanes, sum_bits)
    if seed % 4:
        return CoreConfig(memory=memory)
    units = Units(random.choice([1, 2, 4, 8]), random.choice([1, 2, 4]), random.choice([16, 64]))
    return CoreConfig(SMALL, units, memory)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_core_equals_the_golden_model(seed):
    core, rng = random_core(seed), np.random.default_rng(seed)
    rows, columns = core.memory.rows, core.memory.columns
    sizes = [
        (rows, columns),
        (rng.integers(1, rows + 1), rng.integers(1, columns)),
        (rows, columns + 45),
        (rows + 3, 40),
    ]
    with open_device("sim", core=core) as device:
        for inputs, outputs in sizes:
            x, y = rng.random((12, inputs)) < 0.25, rng.random((12, outputs)) < rng.choice([0.01, 0.1, 0.5], (12, 1))
            x[0, 0], y[0, -1] = True, True
            cues = rng.random((7, inputs)) < np.array([0, 0.03, 0.1, 0.1, 0.3, 0.8, 1])[:, None]
            short = sparse.csr_array(cues & (cues.cumsum(1) <= max(core.memory.largest_sum, 1)))
            points = [NPoint(int(n)) for n in (1, rng.integers(1, min(9, outputs) + 1), outputs)]
            results = []
            for memory in (Cmm(inputs, outputs, device), Cmm(inputs, outputs)):
                memory.train(x, y)
                results.append([memory.weights, memory.sums(cues)])
                for threshold in (None, *map(Willshaw, (0, 2, 600)), *points):
                    results[-1] += [memory.recall(cues, threshold), memory.recall(short, threshold).toarray()]
            assert_all_equal(*results)
        if core.recogniser:
            check_recogniser(device, core.recogniser, rng)


@pytest.mark.parametrize("fill", [0, 0.003, 0.05, 0.5, 1])
def test_the_best_five_of_2048_take_100_cycles_at_most(fill):
    rng = np.random.default_rng(0)
    weights = np.packbits(rng.random((1024, 2048)) < fill, axis=1)
    with open_device("sim", core=EXAMPLE) as device:
        on_chip, on_host = Cmm(1024, 2048, device), Cmm(1024, 2048)
        on_chip._restore(weights)
        on_host._restore(weights)
        for query in rng.permuted(np.tile(np.arange(1024) < 10, (8, 1)), axis=1):
            before = device.counters()["cycles"]
            assert (on_chip.recall(query, NPoint(5)) == on_host.recall(query, NPoint(5))).all()
            assert 10 < device.counters()["cycles"] - before <= 100


@pytest.mark.parametrize("core", [EXAMPLE, ICEBREAKER], ids=["wide", "narrow"])
@pytest.mark.parametrize("fill", [0.01, 0.5])
def test_the_estimate_of_cycles_is_near(core, fill):
    rng, (rows, columns) = np.random.default_rng(0), (core.memory.rows, core.memory.columns)
    with Cmm(rows, columns, open_device("sim", core=core)) as memory, memory.device as device:
        memory._restore(np.packbits(rng.random((rows, columns)) < fill, axis=1))
        memory.recall(rng.permuted(np.tile(np.arange(rows) < 10, (30, 1)), axis=1), NPoint(5))
        assert recall_cycles(core.memory, 10, 5) == pytest.approx(device.counters()["cycles"] / 30, rel=0.3)


def test_list_commands_refuse_what_is_out_of_range_and_recover():
    core = random_core(2)
    memory, simulator = core.memory, Simulator(core)
    slices, opcode = memory.lanes // 32, Opcode.LIST_N_POINT

    def send(*words):
        return np.frombuffer(simulator.exchange(np.array(words, "<u4").tobytes()), "<u4").tolist()

    good = (opcode, 2, slices, memory.spans - 1, 2 << 16 | 1, 0, 1 << 16 | 1, 1)
    for words, status in [
        ((opcode, 1, 0, 0, 0), Status.OUT_OF_RANGE),
        ((opcode, 1, slices + 1, 0, 0), Status.OUT_OF_RANGE),
        ((opcode, 1, 1, memory.spans, 0), Status.OUT_OF_RANGE),
        ((opcode, 1, 1, 0, memory.largest_sum + 1, *[0] * (memory.largest_sum + 1)), Status.OUT_OF_RANGE),
        ((opcode, 1, 1, 0, 1, memory.rows), Status.OUT_OF_RANGE),
        ((opcode, 1, 1, 0, 1, 1 << 31), Status.OUT_OF_RANGE),
        ((opcode, 0, 1, 0), Status.OK),
        ((*good, 0), Status.TOO_LONG),
        *((good[:length], Status.TOO_SHORT) for length in range(1, len(good))),
    ]:
        assert send(*words)[-1] == status, words
        assert send(*good) == [0, 1, 1 << 31, 0, 1 << 31, Status.OK]
    simulator.close()


def test_a_core_that_does_not_suit_is_refused_before_it_is_built(tmp_path):
    with pytest.raises(DeviceError, match=r'no recogniser; this model needs one with recogniser = "document"$'):
        open_device("sim", core="memory-85f").prepare(DOCUMENT)
    with pytest.raises(DeviceError, match=r"another recogniser.*under \[mesh\], radius = 1"):
        open_device("sim", core="document").prepare(DOCUMENT.with_radius(1))
    with pytest.raises(DeviceError, match=r"absent\.toml: No such file"):
        open_device("sim", core=tmp_path / "absent.toml")
    with pytest.raises(DeviceError, match="cpu takes no option 'core'"):
        open_device("cpu", core="memory")

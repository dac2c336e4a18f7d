"""The packets of an exported testbench, from the simulated core, once the golden model has agreed with it."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from cnnap import Cmm, Device, Model, NPoint, Willshaw, open_device
from cnnap.errors import CnnapError
from cnnap.spec.commands import Opcode
from cnnap.spec.config import BEAT, MARGIN
from cnnap.spec.core import CoreConfig
from cnnap_hw.export.testbench import bench_files, load_files
from cnnap_sim.recorder import Recorder

_QUERIES = 8
_QUERY_ROWS = 10
_BEST = 5


def model_files(core: CoreConfig, model: Model) -> dict[str, str]:
    """The page is the first label's example, searched near its own size so that slow simulators can finish."""
    page = model.picture(model.labels[0])
    dpi = next(mark.example.dpi for mark in model.marks if mark.example.label == model.labels[0])
    files = _testbench(core, lambda device: model.find(page, device=device, dpi=dpi, sizes=(0.9, 1.1)))

    with closing(Recorder(core, forgetful=True)) as loads:
        for bank in model.banks:
            loads.device().votes(model.vocabulary, bank, np.zeros((BEAT, MARGIN + BEAT), np.uint8))
    commands = [command for command, _ in loads.exchanges]
    vocabulary = next(command for command in commands if command[0] == Opcode.LOAD_VOCABULARY)
    return files | load_files([vocabulary, *(command for command in commands if command != vocabulary)])


def memory_files(core: CoreConfig, memory: Cmm) -> dict[str, str]:
    """Each query is some of the rows that are set in one column."""
    weights, rng = memory.weights, np.random.default_rng(0)
    trained = np.flatnonzero(weights.any(0))
    queries = weights[:, rng.choice(trained if len(trained) else [0], _QUERIES)].T
    queries = queries & (queries.cumsum(axis=1) <= _QUERY_ROWS)
    queries[:, 0] |= ~queries.any(axis=1)

    def recall(device: Device) -> list[Any]:
        memory.device = device
        thresholds = Willshaw(), NPoint(min(_BEST, memory.outputs))
        return [*(memory.recall(queries, each).tolist() for each in thresholds), memory.sums(queries[0]).tolist()]

    return _testbench(core, recall, with_loads=True)


def _testbench(core: CoreConfig, job: Callable[[Device], object], with_loads: bool = False) -> dict[str, str]:
    recorder = Recorder(core)
    with recorder.device() as simulated, open_device("cpu") as golden:
        if job(simulated) != job(golden):
            raise CnnapError("the simulated core and the golden model disagree, so there is no testbench")
    loads = load_files(dict.fromkeys(command for command, _ in recorder.exchanges)) if with_loads else {}
    return bench_files(core, recorder.exchanges) | loads

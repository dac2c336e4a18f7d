"""The general memory's pace: the best five columns for a query of ten rows, on a simulated core and on ``cpu``.

python tests/bench/memory.py CORE [--clock MHZ]
"""

import argparse
import time

import numpy as np

from cnnap import NPoint, open_device
from cnnap.devices.interface import RowLists
from cnnap.spec.config import round_up
from cnnap.spec.core import read_core

ROWS, BEST = 10, NPoint(5)
FILLS = (0.01, 0.1, 0.5)
SIMULATED, TIMED = 200, 2000


def queries(count, rows, rng):
    chosen = np.sort([rng.choice(rows, ROWS, replace=False) for _ in range(count)])
    return RowLists(chosen.ravel().astype(np.int32), np.arange(count + 1) * ROWS)


def cpu_seconds(weights, columns, batch):
    """The least of several runs of the quicker call, with no conversion of the queries."""
    cpu, times = open_device("cpu"), []
    for call in [cpu.recall, cpu.recall_lists] * 10:
        start = time.process_time()
        call(weights, columns, batch, BEST)
        times.append(time.process_time() - start)
    return min(times) / TIMED


def cycles(device, weights, columns, batch):
    before = device.counters()["cycles"]
    found = device.recall(weights, columns, batch, BEST)
    assert (found == open_device("cpu").recall(weights, columns, batch, BEST)).all()
    return (device.counters()["cycles"] - before) / (len(batch.starts) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("core")
    parser.add_argument("--clock", type=float, default=75, metavar="MHZ")
    arguments = parser.parse_args()
    memory, rng = read_core(arguments.core).memory, np.random.default_rng(0)
    print("fill  cycles alone  in a batch  recalls a second      on cpu  ratio")
    with open_device("sim", core=arguments.core) as device:
        for fill in FILLS:
            bits = np.zeros((memory.rows, round_up(memory.columns, 512)), bool)
            bits[:, : memory.columns] = rng.random((memory.rows, memory.columns)) < fill
            job = np.packbits(bits, axis=1, bitorder="little"), memory.columns
            alone = max(cycles(device, *job, queries(1, memory.rows, rng)) for _ in range(20))
            each = cycles(device, *job, queries(SIMULATED, memory.rows, rng))
            core, cpu = arguments.clock * 1e6 / each, 1 / cpu_seconds(*job, queries(TIMED, memory.rows, rng))
            print(f"{fill:4}  {alone:12.0f}  {each:10.1f}  {core:16,.0f}  {cpu:10,.0f}  {core / cpu:5.2f}")


if __name__ == "__main__":
    main()

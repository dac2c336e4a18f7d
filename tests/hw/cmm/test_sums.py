import numpy as np
import pytest
from amaranth import Cat, Module, Signal

from cnnap_hw.cmm.sums import Counters, add_in_stages
from cnnap_hw.pipeline import Pipeline
from streams import simulate, through, unsliced


def packed(row):
    return sum(int(bit) << column for column, bit in enumerate(row))


@pytest.mark.parametrize(("count", "columns"), [(1, 3), (2, 5), (13, 40), (24, 32)])
def test_a_tree_sums_the_columns(count, columns):
    rng, m = np.random.default_rng(count), Module()
    rows, pipe = [Signal(columns) for _ in range(count)], Pipeline(m, Signal(init=1))
    total = add_in_stages(pipe, [[row] for row in rows], count)
    total = pipe.stage(*total)

    async def bench(ctx):
        for density in np.linspace(0, 1, 20):
            ones = rng.random((count, columns)) < density
            ctx.set(Cat(rows), packed(ones.ravel()))
            await ctx.tick().repeat(pipe.latency)
            assert unsliced([ctx.get(word) for word in total], columns) == ones.sum(0).tolist()

    simulate(m, bench)


@pytest.mark.parametrize(("columns", "largest"), [(5, 7), (40, 20)])
def test_counters_sum_each_run_of_rows(columns, largest):
    rng = np.random.default_rng(columns)
    runs = [rng.random((rng.integers(largest) + 1, columns)) < rng.random() for _ in range(20)]
    runs.append(np.ones((largest, columns), bool))
    items = [{"row": packed(row), "last": n == len(run) - 1} for run in runs for n, row in enumerate(run)]
    found = through(Counters(columns, largest), rng, items, len(runs))
    assert [unsliced(list(sums), columns) for sums in found] == [run.sum(0).tolist() for run in runs]

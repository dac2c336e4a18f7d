from dataclasses import replace

import numpy as np
import pytest
from amaranth import Module, ResetInserter, Signal
from amaranth.sim import Simulator

import oracles
from cnnap.devices.driver.packing import bus_words, join_fields, split_fields
from cnnap.spec.commands import PART_HEADER, PART_RESULT
from cnnap.spec.presets import DOCUMENT, PAPER
from cnnap_hw.mesh.mesh import Mesh
from configs import LEAST, random_config
from mesh_jobs import table_for

CYCLE_LIMIT = 20_000


def shrunk(config, **mesh):
    words = replace(config.words, columns=64)
    return replace(config, words=words, mesh=replace(config.mesh, max_parts=39, max_side=13, **mesh))


CONFIGS = {
    "document": shrunk(DOCUMENT),
    "paper": shrunk(PAPER, radius=1),
    "radius 0, odd step": shrunk(DOCUMENT, radius=0, step=3, reach=4, evidence=3),
    "cut short": shrunk(DOCUMENT, radius=1, reach=2, evidence=1, slack=0, rounds=1),
}


async def run_job(ctx, mesh, rest, words, table, rng):
    rows, columns = table.start.shape
    ctx.set(mesh.size, {"rows": rows, "columns": columns, "parts": rows * columns})
    ctx.set(rest, 1)
    await ctx.tick().repeat(3)
    ctx.set(rest, 0)
    cells = [{"first": x == 0, "word": words[y, x].tolist()} for y, x in np.ndindex(words.shape[:2])]
    eagerness = rng.choice([0.8, 1])
    pace = rng.choice([0.2, 0.9])  # so that the table waits for the words, or the other way round
    headers = join_fields(PART_HEADER, start=table.start, keep=table.keep)
    unsent, answer = np.dstack([headers, bus_words(table.accepts)]).ravel().tolist(), []
    for _ in range(CYCLE_LIMIT):
        arrives = bool(cells and rng.random() < pace)
        ctx.set(mesh.words.valid, arrives)
        if arrives:
            ctx.set(mesh.words.payload, cells.pop(0))
        offered, wanted = bool(unsent and rng.random() < eagerness), rng.random() < 0.3
        ctx.set(mesh.table.valid, offered)
        ctx.set(mesh.table.payload, unsent[0] if offered else 0xFFFFFFFF)
        ctx.set(mesh.o.ready, wanted)
        *_, ready, valid, word, done = await ctx.tick().sample(
            mesh.table.ready, mesh.o.valid, mesh.o.payload, mesh.done
        )
        assert unsent or not ready
        if offered and ready:
            unsent.pop(0)
        if wanted and valid:
            answer.append(word)
        if done:
            return np.array(answer, "<u4")
    pytest.fail("the mesh did not finish")


def check_jobs(config, shapes):
    """Compares the mesh with the definition on a table of each shape, and returns the labellings."""
    rng, m, rest, labellings = np.random.default_rng(1), Module(), Signal(), []
    mesh = Mesh(config)
    m.submodules.mesh = ResetInserter(rest)(mesh)

    async def bench(ctx):
        for shape in shapes:
            grid = np.array(config.patch_shape(*shape)) // config.mesh.pitch
            words = rng.integers(config.words.columns, size=(*grid, config.words.points))
            seen = words[config.patch_lead :, config.patch_lead :]
            table = table_for(config, seen, shape, rng)
            expected = oracles.relax(config.mesh, table, oracles.matches(config.mesh, table, seen))
            labellings.append(expected)

            answer = await run_job(ctx, mesh, rest, words, table, rng)
            assert len(answer) == (expected.parts.size + 1) // 2 + 1
            for name, values in split_fields(PART_RESULT, answer.view("<u2")[: expected.parts.size]).items():
                np.testing.assert_array_equal(values.reshape(shape), expected.parts[name], name)
            assert answer[-1] == expected.rounds

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return labellings


@pytest.mark.parametrize("config", [LEAST, *map(random_config, range(3))], ids=lambda config: config.name)
def test_a_configuration_that_is_accepted_equals_the_definition(config):
    side = min(3, config.mesh.max_side)
    assert len(check_jobs(config, [(side, side), (1, side)])) == 2


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_mesh_equals_the_definition(config):
    labellings = check_jobs(config, [(8, 3), (1, 1), (3, 13)])
    assert set(labellings[0].parts["on"].flat) == {0, 1}
    assert max(labelling.rounds for labelling in labellings) >= min(2, config.mesh.rounds)

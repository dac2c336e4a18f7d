"""The general memory's core under random stalls, in sizes other than the boards'."""

import numpy as np
import pytest
from amaranth.sim import Simulator

import oracles
from cnnap.devices.driver.packing import bits_of
from cnnap.spec.commands import Opcode, Status
from cnnap.spec.core import CoreConfig, MemoryConfig
from cnnap_hw.core import Core

CYCLE_LIMIT = 5000


async def exchange(ctx, core, rng, *words):
    unsent, answer, source, sink = [int(word) for word in words], [], core.s_axis, core.m_axis
    offered = False
    for _ in range(CYCLE_LIMIT):
        offered, wanted = bool(unsent) and (offered or rng.random() < 0.5), rng.random() < 0.3
        ctx.set(source.valid, offered)
        ctx.set(source.payload, {"data": unsent[0] if offered else 0xFFFFFFFF, "last": len(unsent) <= 1})
        ctx.set(sink.ready, wanted)
        *_, ready, valid, word = await ctx.tick().sample(source.ready, sink.valid, sink.payload)
        if offered and ready:
            offered, unsent = False, unsent[1:]
        if wanted and valid and word.last:
            assert word.data == Status.OK
            return np.array(answer, "<u4")
        if wanted and valid:
            answer.append(word.data)
    pytest.fail("the core did not answer")


def expected_list(sums, columns):
    return [int(column | sums[column] << 16) for column in columns] + [1 << 31]


@pytest.mark.parametrize("memory", [MemoryConfig(7, 32), MemoryConfig(16, 96), MemoryConfig(5, 192, lanes=96)], ids=str)
def test_memory_equals_the_definition(memory):
    rng, core, slices = np.random.default_rng(0), Core(CoreConfig(memory=memory)), memory.slices

    def random_words(*shape):
        return rng.integers(1 << 32, size=shape, dtype=np.uint32) & rng.integers(1 << 32, size=shape, dtype=np.uint32)

    async def bench(ctx):
        weights = random_words(memory.rows, slices)
        await exchange(ctx, core, rng, Opcode.LOAD_WEIGHTS, memory.rows, slices, *weights.flat)
        for count in (0, 1, 3, memory.rows):
            rows, output = rng.permutation(memory.rows)[:count], random_words(slices)
            await exchange(ctx, core, rng, Opcode.TRAIN, 1, slices, count, *rows, *output)
            weights[rows] |= output

            rows, level, points = rng.permutation(memory.rows)[:count], count // 2, int(rng.integers(1, memory.columns))
            sums = bits_of(weights[rows]).sum(0, dtype=int)
            planes = (await exchange(ctx, core, rng, Opcode.SUMS, 1, slices, count, *rows)).reshape(slices, -1).T
            assert (sum(bits_of(plane).astype(int) << n for n, plane in enumerate(planes)) == sums).all()
            kept = await exchange(ctx, core, rng, Opcode.WILLSHAW, 1, slices, level << 16 | count, *rows)
            assert (bits_of(kept) == (sums >= level)).all()
            kept = await exchange(ctx, core, rng, Opcode.N_POINT, 1, slices, points << 16 | count, *rows)
            assert np.flatnonzero(bits_of(kept)).tolist() == sorted(oracles.strongest(sums, points))
        for span, used in [(0, 3), (1, 2)] if memory.is_wide else []:
            payload, by_level, by_points = [], [], []
            for count, setting in [(0, 0), (5, 3), (2, 3), (4, 1), (3, 0), (5, 40), (0, 2), (5, 5)]:
                rows = rng.permutation(memory.rows)[:count]
                payload += [setting << 16 | count, *rows]
                sums = bits_of(weights[rows, 3 * span : 3 * span + used]).sum(0, dtype=int)
                ranked = oracles.strongest(sums, len(sums))
                by_level += expected_list(sums, [column for column in ranked if sums[column] >= setting])
                by_points += expected_list(sums, ranked[:setting])
            for opcode, expected in ((Opcode.LIST_WILLSHAW, by_level), (Opcode.LIST_N_POINT, by_points)):
                assert (await exchange(ctx, core, rng, opcode, 8, used, span, *payload)).tolist() == expected
        assert (await exchange(ctx, core, rng, Opcode.READ_WEIGHTS, memory.rows, slices) == weights.ravel()).all()

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()

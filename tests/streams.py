"""Drives a component's streams in Amaranth's simulator, with random stalls and a limit on every wait."""

from amaranth import Const, Value
from amaranth.sim import Simulator

PATIENCE = 2000
"""Cycles with nothing moving, after which a bench gives up."""


def simulate(design, bench):
    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


async def exchange(ctx, rng, source, items, sink=None, until=None, idle=0.3, busy=0.3, linger=0):
    """Sends the items, and returns what comes out until all are sent and ``until(results)`` holds.

    The source pauses in a share ``idle`` of the cycles, and the sink in a share ``busy``. Anything that comes out
    in ``linger`` more cycles is returned too.
    """
    items, results, offered, waited = list(items)[::-1], [], False, 0
    while (unfinished := items or offered or (until and not until(results))) or linger:
        linger -= not unfinished
        if items and not offered and rng.random() >= idle:
            item, offered = items.pop(), True
            ctx.set(Value.cast(source.payload) if isinstance(item, int) else source.payload, item)
        ctx.set(source.valid, offered)
        if sink and not isinstance(sink.ready, Const):
            ctx.set(sink.ready, bool(rng.random() >= busy))
        waited += 1
        if sink and ctx.get(sink.valid) and ctx.get(sink.ready):
            results.append(ctx.get(sink.payload))
            waited = 0
        if offered and ctx.get(source.ready):
            offered, waited = False, 0
        assert waited < PATIENCE, f"stuck with {len(items)} items to send and {len(results)} received"
        await ctx.tick()
    ctx.set(source.valid, 0)
    if sink and not isinstance(sink.ready, Const):
        ctx.set(sink.ready, 0)
    return results


def through(dut, rng, items, count, setup=None, **stalls):
    """A component with streams ``i`` and ``o`` as a function. Exactly ``count`` items must come out."""
    results = []

    async def bench(ctx):
        if setup:
            await setup(ctx)
        results.extend(
            await exchange(ctx, rng, dut.i, items, dut.o, lambda got: len(got) >= count, linger=40, **stalls)
        )

    simulate(dut, bench)
    assert len(results) == count
    return results


def sliced(numbers, largest):
    """Bit-sliced sums, as a payload."""
    return [sum((int(n) >> k & 1) << column for column, n in enumerate(numbers)) for k in range(largest.bit_length())]


def unsliced(slices, columns):
    return [sum((word >> column & 1) << k for k, word in enumerate(slices)) for column in range(columns)]

"""The rows of a wide memory, with a counter beside each column of a span.

The lanes cover the chip, so nothing in them waits for anything. Orders go out through two registers, one in the middle
and one in each block of slices, and results come back through two more. A slice that is not asked gives zeros, so the
way back is only ORs.
"""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.core import MemoryConfig
from cnnap_hw.cmm.rows import row_memory_signature
from cnnap_hw.cmm.sums import add
from cnnap_hw.pipeline import Pipeline, flow, quotient, register, wire
from cnnap_hw.ram import Ram

BLOCK_SLICES = 8

ADD_LEAD = 4
"""Cycles from a row on ``add`` to the first probe that sees it."""
PROBE_LATENCY = 5


def counters_signature(config: MemoryConfig) -> wiring.Signature:
    """As its user sees it. ``add`` adds a row of a span to the counters, and ``clear`` zeroes them.

    A probe asks the slices set in ``probed`` for the columns whose sum equals ``level``. ``hits`` then marks the slices
    that have any. If just one was asked, ``marks`` holds those columns.
    """
    slices = config.lanes // BUS_BITS
    return wiring.Signature(
        {
            "clear": Out(1),
            "add": Out(flow(data.StructLayout({"row": range(config.rows), "span": range(config.spans)}))),
            "level": Out(range(config.largest_sum + 1)),
            "probed": Out(slices),
            "hits": In(slices),
            "marks": In(BUS_BITS),
        }
    )


class Lanes(wiring.Component):
    """Has a RowMemory's ports for single slices, at ``Cat(slice, row)``, and ``counters`` for whole spans.

    One access a cycle. A read spoils the counters.
    """

    latency = 7

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        self._address = data.StructLayout({"slice": range(config.slices), "row": range(config.rows)})
        ports = row_memory_signature(BUS_BITS, 1 << self._address.size).members
        super().__init__({**ports, "counters": In(counters_signature(config))})

    def elaborate(self, platform: object) -> Module:
        m, config, counters = Module(), self._config, self.counters
        slices = config.lanes // BUS_BITS

        def next_cycle(value: Value, name: str) -> Signal:
            return register(m, value, 1, name)

        address = self._address(wire(m, Mux(self.write.valid, self.write.payload.address, self.read.payload)))
        adding = counters.add.valid
        own_span = quotient(address.slice, slices) if config.spans > 1 else Const(0, 0)
        span = next_cycle(Mux(adding, counters.add.payload.span, own_span[: len(counters.add.payload.span)]), "span")
        row = next_cycle(Mux(adding, counters.add.payload.row, address.row), "row")
        place = (next_cycle(address.slice, "slice") - span * slices)[: (slices - 1).bit_length()]
        whole = next_cycle(adding, "whole")

        orders = {
            "address": (span * config.rows + row)[: (config.spans * config.rows - 1).bit_length()],
            "reading": next_cycle(self.read.valid | adding, "reading"),
            "writing": next_cycle(self.write.valid, "writing"),
            "data": next_cycle(self.write.payload.data, "data"),
            "chosen": Mux(whole, (1 << slices) - 1, (1 << place)[:slices]),
            "clear": counters.clear,
            "level": counters.level,
            "probed": counters.probed,
        }
        orders = {name: next_cycle(value, name) for name, value in orders.items()}

        blocks: list[_Block] = []
        for first in range(0, slices, BLOCK_SLICES):
            m.submodules[f"block{len(blocks)}"] = block = _Block(config, min(BLOCK_SLICES, slices - first))
            own = {name: orders[name][first : first + BLOCK_SLICES] for name in ("chosen", "probed")}
            m.d.comb += [block.orders[name].eq(value) for name, value in (orders | own).items()]
            blocks.append(block)

        word = wire(m, reduce(or_, (block.word for block in blocks)), "word")
        pipe = Pipeline(m, self.read.valid)
        pipe.skip(self.latency - 1)
        (held,) = pipe.stage(word)
        m.d.comb += [
            counters.hits.eq(next_cycle(Cat(block.hits for block in blocks), "hits")),
            counters.marks.eq(next_cycle(word, "marks")),
            self.o.valid.eq(pipe.valid),
            self.o.payload.eq(held),
        ]
        return m


class _Block(wiring.Component):
    """Neighbouring slices. ``word`` is the row that was read or the marks that were probed, never both at once."""

    def __init__(self, config: MemoryConfig, slices: int) -> None:
        self._config, self._slices = config, slices
        orders = {
            "address": range(config.spans * config.rows),
            "reading": 1,
            "writing": 1,
            "data": BUS_BITS,
            "chosen": slices,
            "clear": 1,
            "level": range(config.largest_sum + 1),
            "probed": slices,
        }
        super().__init__({"orders": In(data.StructLayout(orders)), "hits": Out(slices), "word": Out(BUS_BITS)})

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        # Yosys merges the blocks' copies despite "keep", so on a full chip the fan-out from here sets the clock.
        orders = Signal(self.orders.shape(), name="copy", reset_less=True, attrs={"keep": 1})
        m.d.sync += orders.eq(self.orders)
        fetched = register(m, Mux(orders.reading, orders.chosen, 0), 1, "fetched")
        level = [wire(m, Mux(bit, (1 << BUS_BITS) - 1, 0), "level") for bit in orders.level]

        rows, marks = [], []
        for n in range(self._slices):
            m.submodules[f"ram{n}"] = ram = Ram(BUS_BITS, config.spans * config.rows)
            m.d.comb += [
                ram.read.valid.eq(orders.reading),
                ram.read.payload.eq(orders.address),
                ram.write.valid.eq(orders.writing & orders.chosen[n]),
                ram.write.payload.address.eq(orders.address),
                ram.write.payload.data.eq(orders.data),
            ]
            # Each of these choices of zero is a flip-flop's own reset, and costs no logic.
            rows.append(register(m, Mux(fetched[n], ram.data, 0), 1, "row"))
            counts = [Signal(BUS_BITS, name="count", reset_less=True) for _ in level]
            total = add(m, [counts, rows[-1:]], config.largest_sum)
            m.d.sync += [count.eq(Mux(orders.clear, 0, word)) for count, word in zip(counts, total, strict=True)]
            differs = reduce(or_, (count ^ word for count, word in zip(counts, level, strict=True)))
            marks.append(register(m, Mux(orders.probed[n], ~differs, 0), 1, "marks"))

        m.d.comb += [
            self.hits.eq(register(m, Cat(word.any() for word in marks), 1, "hits")),
            self.word.eq(register(m, reduce(or_, rows + marks), 1, "word")),
        ]
        return m

"""What lies above an item, and what lies to its left. Beyond the edges there are zeros."""

from collections.abc import Sequence
from itertools import accumulate

from amaranth import Array, Cat, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap_hw.pipeline import Pipeline, flow
from cnnap_hw.ram import Ram
from cnnap_hw.scan.layouts import placed

ROW_SPACING = 3
"""Cycles from the start of one row to the start of the next, at least, so that a write lands before its read."""


class RowHistory(wiring.Component):
    """Gives each item with the ``rows`` items above it in its own level, the oldest first.

    ``lengths`` is the longest row of each level. Rows must start ROW_SPACING cycles apart.

    Latency 3 cycles; one item a cycle. ``o`` is held until the next item comes out.
    """

    latency = 3

    def __init__(self, config: Config, item: ShapeLike, rows: int, lengths: Sequence[int]) -> None:
        self._kept = rows * Shape.cast(item).width
        *self._starts, self._depth = accumulate(lengths, initial=0)
        super().__init__({"i": In(flow(placed(config, item=item))), "o": Out(flow(data.ArrayLayout(item, rows + 1)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(self._kept, self._depth)
        place = self.i.payload.place
        pipe = Pipeline(m, self.i.valid)
        item, top = pipe.carry(self.i.payload.item), pipe.carry(place.top)

        position = Signal(range(self._depth), reset_less=True)
        with m.If(pipe.valid):
            m.d.sync += position.eq(Mux(place.first, Array(self._starts)[place.level], position + 1))
        pipe.skip(1)

        m.d.comb += [ram.read.valid.eq(pipe.valid), ram.read.payload.eq(position)]
        address = pipe.carry(position)
        pipe.skip(1)

        (column,) = pipe.stage(Cat(Mux(top(), 0, ram.data)[: self._kept], item()))
        m.d.comb += [
            ram.write.valid.eq(pipe.valid),
            ram.write.payload.address.eq(address()),
            ram.write.payload.data.eq(column[len(column) - self._kept :]),
            self.o.valid.eq(pipe.valid),
            self.o.payload.eq(column),
        ]
        return m


def slide(m: Module, valid: Value, first: Value, new: ValueLike, kept: int) -> Signal:
    """A register that holds the newest bits of a row above the ``kept`` bits that came before them."""
    held = Signal(kept + len(Value.cast(new)), name="slid", reset_less=True)
    with m.If(valid):
        m.d.sync += held.eq(Cat(Mux(first, 0, held[len(held) - kept :])[:kept], new))
    return held

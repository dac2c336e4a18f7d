"""Block RAM."""

from amaranth import Module, Shape
from amaranth.hdl import ShapeLike
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.pipeline import flow, register


class Ram(wiring.Component):
    """One read and one write a cycle, never of the same address. ``data`` follows a read by 1 cycle, and is held.

    It starts as zeros, and a reset keeps its contents.
    """

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self._shape, self._depth = shape, depth
        super().__init__(
            {
                "read": In(flow(range(depth))),
                "write": In(flow(data.StructLayout({"address": range(depth), "data": shape}))),
                "data": Out(shape),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A synchronous port promises old data in a collision, and Yosys keeps that promise with a register and
        # a multiplexer for each bit. It folds this register into the block RAM instead.
        m.submodules.cells = cells = memory.Memory(
            shape=Shape.cast(self._shape),
            depth=self._depth,
            init=[],
            attrs={"no_rw_check": 1},
        )
        reader, writer = cells.read_port(domain="comb"), cells.write_port()
        m.d.comb += [
            reader.addr.eq(self.read.payload),
            self.data.eq(register(m, reader.data, self.read.valid)),
            writer.addr.eq(self.write.payload.address),
            writer.data.eq(self.write.payload.data),
            writer.en.eq(self.write.valid),
        ]
        return m

"""The register slice at the core's stream ports."""

from amaranth import Module, Mux, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.pipeline import register


class SkidBuffer(wiring.Component):
    """Cuts every combinational path through a stream. Latency 1 cycle; one item a cycle."""

    def __init__(self, shape: ShapeLike) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        full = Signal()
        spare = register(m, self.i.payload, ~full, "spare")
        m.d.comb += self.i.ready.eq(~full)
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [self.o.valid.eq(full | self.i.valid), full.eq(0)]
            with m.If(full | self.i.valid):
                m.d.sync += self.o.payload.eq(Mux(full, spare, self.i.payload))
        with m.Elif(self.i.valid):
            m.d.sync += full.eq(1)
        return m

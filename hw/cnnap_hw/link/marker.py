"""Marks where each reply ends, so that the up stream can hold several."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.link import MARK
from cnnap_hw.bus.axi import WORD


class Marker(wiring.Component):
    """Follows each packet with MARK and a zero, and doubles any MARK within it.

    Latency 1 cycle; one word a cycle. A word may follow the fall of ``room`` by a cycle.
    """

    def __init__(self) -> None:
        super().__init__(
            {"i": In(stream.Signature(WORD)), "o": Out(stream.Signature(WORD, always_ready=True)), "room": In(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word = self.o.payload
        doubling, marking, closing = Signal(), Signal(), Signal()
        m.d.comb += self.i.ready.eq(self.room & ~doubling & ~closing)
        m.d.sync += self.o.valid.eq(0)
        with m.If(self.room):
            m.d.sync += [self.o.valid.eq(1), word.last.eq(0)]
            with m.If(doubling):
                m.d.sync += doubling.eq(0)
            with m.Elif(marking):
                m.d.sync += [word.data.eq(MARK), marking.eq(0)]
            with m.Elif(closing):
                m.d.sync += [word.data.eq(0), word.last.eq(1), closing.eq(0)]
            with m.Else():
                m.d.sync += [self.o.valid.eq(self.i.valid), word.data.eq(self.i.payload.data)]
                with m.If(self.i.valid):
                    m.d.sync += doubling.eq(self.i.payload.data == MARK)
                    m.d.sync += Cat(marking, closing).eq(self.i.payload.last.replicate(2))
        return m

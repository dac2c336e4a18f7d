"""Puts back the zero bytes that the host left out."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import GROUP, WORD_BYTES


class Expander(wiring.Component):
    """A block is a mask of its groups that are not all zero; each of those is a mask of such bytes, then the bytes.

    A cycle for each byte taken, and one for each word of zeros.
    """

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8)), "o": Out(stream.Signature(BUS_BITS))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        groups = Signal(GROUP + 1)  # the mask of those still to come, with a 1 above it
        byte_mask = Signal(GROUP)
        second_word = Signal()
        wanted = byte_mask[:WORD_BYTES]
        first_wanted = Cat(wanted[n] & ~wanted[:n].any() for n in range(WORD_BYTES))
        others_wanted = wanted & ~first_wanted
        begun = Signal()

        def begin_group(mask: Any) -> None:
            m.d.sync += [groups.eq(mask >> 1), byte_mask.eq(0)]
            with m.If(mask == 1):
                m.next = "block"
            with m.Elif(mask[0]):
                m.next = "group"
            with m.Else():
                m.next = "bytes"

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.FSM():
            with m.State("block"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    begin_group(Cat(self.i.payload, Const(1)))
            with m.State("group"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += byte_mask.eq(self.i.payload)
                    m.next = "bytes"
            with m.State("bytes"), m.If(~self.o.valid | self.o.ready):
                m.d.comb += self.i.ready.eq(wanted.any())
                # Whatever stands in for a byte that has not come is overwritten when it does.
                for n in range(WORD_BYTES):
                    with m.If(first_wanted[n] | ~begun):
                        m.d.sync += self.o.payload.word_select(n, 8).eq(Mux(first_wanted[n], self.i.payload, 0))
                with m.If(self.i.valid | ~wanted.any()):
                    m.d.sync += [wanted.eq(others_wanted), begun.eq(others_wanted.any())]
                    with m.If(~others_wanted.any()):
                        m.d.sync += [self.o.valid.eq(1), second_word.eq(~second_word)]
                        m.d.sync += byte_mask.eq(byte_mask >> WORD_BYTES)
                        with m.If(second_word):
                            begin_group(groups)
        return m

"""Frames on the serial line: delimiters, escapes and the CRC."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from cnnap.spec.link import DELIMITER, ESCAPE, ESCAPE_FLIP, WORD_BYTES
from cnnap_hw.link.tokens import TOKEN


class Deframer(wiring.Component):
    """Gathers the characters of each frame into words, and checks its CRC.

    Latency 2 cycles; at most one character every 3 cycles.
    """

    def __init__(self) -> None:
        super().__init__(
            {"i": In(stream.Signature(8, always_ready=True)), "o": Out(stream.Signature(TOKEN, always_ready=True))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ETHERNET(8).create()
        token = self.o.payload
        escaped = Signal()
        byte = Signal(8)
        gathered = Signal(range(WORD_BYTES))

        m.d.sync += [crc.valid.eq(0), crc.start.eq(0)]
        with m.If(self.i.valid):
            m.d.sync += [
                escaped.eq(self.i.payload == ESCAPE),
                byte.eq(self.i.payload ^ Mux(escaped, ESCAPE_FLIP, 0)),
                crc.valid.eq((self.i.payload != ESCAPE) & (self.i.payload != DELIMITER)),
                crc.start.eq(self.i.payload == DELIMITER),
            ]
        m.d.comb += crc.data.eq(byte)

        m.d.sync += [self.o.valid.eq(crc.start), token.end.eq(crc.start)]
        with m.If(crc.start):
            m.d.sync += [token.intact.eq(crc.match_detected & (gathered == 0)), gathered.eq(0)]
        with m.If(crc.valid):
            m.d.sync += [token.word.eq(Cat(token.word[8:], byte)), gathered.eq(gathered + 1)]
            m.d.sync += self.o.valid.eq(gathered == WORD_BYTES - 1)
        return m


class Framer(wiring.Component):
    """Appends the CRC to each frame, escapes it, and puts a delimiter on either side."""

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(TOKEN)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ETHERNET(8).create()
        token = self.i.payload
        byte = Signal(8)
        taken = Signal(range(WORD_BYTES))
        of_crc = Signal()
        special = (byte == DELIMITER) | (byte == ESCAPE)
        m.d.comb += crc.data.eq(byte)

        def send(character: Any) -> Any:
            m.d.comb += [self.o.payload.eq(character), self.o.valid.eq(1)]
            return m.If(self.o.ready)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += crc.start.eq(1)
                with m.If(self.i.valid), send(DELIMITER):
                    m.next = "take"
            with m.State("take"), m.If(self.i.valid):
                m.d.sync += byte.eq(Mux(token.end, crc.crc, token.word).word_select(taken, 8))
                m.d.sync += [taken.eq(taken + 1), of_crc.eq(token.end)]
                m.next = "sum"
            with m.State("sum"):
                m.d.comb += [crc.valid.eq(~of_crc), self.i.ready.eq(taken == 0)]
                m.next = "send"
            with m.State("send"), send(Mux(special, ESCAPE, byte)):
                with m.If(special):
                    m.d.sync += byte.eq(byte ^ ESCAPE_FLIP)
                with m.Elif(of_crc & (taken == 0)):
                    m.next = "close"
                with m.Else():
                    m.next = "take"
            with m.State("close"), send(DELIMITER):
                m.next = "idle"
        return m

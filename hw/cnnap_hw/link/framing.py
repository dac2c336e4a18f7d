"""Delimiters, escapes and the CRC."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from cnnap.spec.link import CRC_BYTES, DELIMITER, ESCAPE, ESCAPE_FLIP

TOKEN = data.StructLayout({"byte": 8, "end": 1})
"""A byte of a frame, or with ``end`` set, no byte but the end of the frame."""


class Deframer(wiring.Component):
    """Passes on the bytes of each frame, its CRC included. At its end, ``intact`` says whether the CRC was right.

    Latency 1 cycle; at most one character every 3 cycles.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(8, always_ready=True)),
                "o": Out(stream.Signature(TOKEN, always_ready=True)),
                "intact": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ETHERNET(8).create()
        escaped = Signal()

        m.d.sync += self.o.valid.eq(0)
        with m.If(self.i.valid):
            m.d.sync += [
                escaped.eq(self.i.payload == ESCAPE),
                self.o.valid.eq(self.i.payload != ESCAPE),
                self.o.payload.byte.eq(self.i.payload ^ Mux(escaped, ESCAPE_FLIP, 0)),
                self.o.payload.end.eq(self.i.payload == DELIMITER),
                self.intact.eq(crc.match_detected),
            ]
        m.d.comb += [
            crc.data.eq(self.o.payload.byte),
            crc.valid.eq(self.o.valid & ~self.o.payload.end),
            crc.start.eq(self.o.valid & self.o.payload.end),
        ]
        return m


class Framer(wiring.Component):
    """Appends the CRC to each frame, escapes it, and puts a delimiter on either side."""

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(TOKEN)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ETHERNET(8).create()
        byte = Signal(8)
        crc_sent = Signal(range(CRC_BYTES + 1))
        special = (byte == DELIMITER) | (byte == ESCAPE)
        m.d.comb += crc.data.eq(byte)

        def send(character: Any) -> Any:
            m.d.comb += [self.o.payload.eq(character), self.o.valid.eq(1)]
            return m.If(self.o.ready)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += crc.start.eq(1)
                m.d.sync += crc_sent.eq(0)
                with m.If(self.i.valid), send(DELIMITER):
                    m.next = "take"
            with m.State("take"), m.If(self.i.valid):
                with m.If(~self.i.payload.end):
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += byte.eq(self.i.payload.byte)
                    m.next = "sum"
                with m.Elif(crc_sent != CRC_BYTES):
                    m.d.sync += [byte.eq(crc.crc.word_select(crc_sent[:-1], 8)), crc_sent.eq(crc_sent + 1)]
                    m.next = "send"
                with m.Else(), send(DELIMITER):
                    m.d.comb += self.i.ready.eq(1)
                    m.next = "idle"
            with m.State("sum"):
                m.d.comb += crc.valid.eq(1)
                m.next = "send"
            with m.State("send"), send(Mux(special, ESCAPE, byte)):
                with m.If(special):
                    m.d.sync += byte.eq(byte ^ ESCAPE_FLIP)
                with m.Else():
                    m.next = "take"
        return m

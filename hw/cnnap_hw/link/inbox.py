"""Turns frames from the host into a stream with nothing lost, repeated or damaged."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.link import COUNT_BITS, CRC_BYTES, DOWN_BUFFER, DOWN_HEADER, DOWN_MAGIC, Down
from cnnap_hw.link.framing import TOKEN

HEADER = data.StructLayout(DOWN_HEADER)

NEWS = wiring.Signature(
    {
        "header": Out(HEADER),
        "heard": Out(1),  # pulses when `header` is that of an intact frame
        "drained": Out(1),  # pulses each time that half the buffer has been read
        "started": Out(1),
        "accepted": Out(COUNT_BITS),
        "limit": Out(COUNT_BITS),
    }
)
"""What the inbox has for the outbox to act on and to report."""


class Inbox(wiring.Component):
    """Writes each payload into a ring buffer, and keeps it only if the frame proves intact and in sequence.

    ``restart`` pulses in the cycle before ``news.heard``. Tokens must be at least 4 cycles apart.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "i": In(stream.Signature(TOKEN, always_ready=True)),
                "intact": In(1),
                "o": Out(stream.Signature(8)),
                "news": Out(NEWS),
                "restart": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        news, header = self.news, self.news.header
        m.submodules.ring = ring = memory.Memory(shape=8, depth=DOWN_BUFFER, init=[])
        write_port, read_port = ring.write_port(), ring.read_port()
        written, read = Signal(COUNT_BITS), Signal(COUNT_BITS)
        m.d.comb += news.limit.eq(read + DOWN_BUFFER)

        advance = ~self.o.valid | self.o.ready
        m.d.comb += [read_port.addr.eq(read), read_port.en.eq(advance), self.o.payload.eq(read_port.data)]
        m.d.sync += news.drained.eq(0)
        with m.If(advance):
            m.d.sync += self.o.valid.eq(read != news.accepted)
            with m.If(read != news.accepted):
                m.d.sync += [read.eq(read + 1), news.drained.eq((~read & (DOWN_BUFFER // 2 - 1)) == 0)]

        header_bytes = HEADER.size // 8
        shortest = header_bytes + CRC_BYTES
        length = Signal(range(shortest + 1))
        full, overflowed, in_sequence, good = Signal(), Signal(), Signal(), Signal()
        m.d.sync += [full.eq(written == news.limit), in_sequence.eq(header.position == news.accepted)]
        m.d.sync += [good.eq(0), self.restart.eq(0), news.heard.eq(good)]
        m.d.comb += [write_port.addr.eq(written), write_port.data.eq(self.i.payload.byte)]

        with m.If(self.i.valid & self.i.payload.end):
            m.d.sync += [length.eq(0), overflowed.eq(0)]
            with m.If(self.intact & (length == shortest) & (header.magic == DOWN_MAGIC)):
                m.d.sync += [good.eq(1), self.restart.eq((header.flags & Down.RESTART).any())]
                with m.If(news.started & in_sequence & ~overflowed):
                    m.d.sync += news.accepted.eq(written - CRC_BYTES)
        with m.Elif(self.i.valid):
            m.d.sync += length.eq(length + (length != shortest))
            with m.If(length < header_bytes):
                m.d.sync += [header.eq(Cat(header.as_value()[8:], self.i.payload.byte)), written.eq(news.accepted)]
            with m.Elif(full):
                m.d.sync += overflowed.eq(1)
            with m.Else():
                m.d.comb += write_port.en.eq(1)
                m.d.sync += written.eq(written + 1)

        with m.If(self.restart):
            m.d.sync += [news.started.eq(1), news.accepted.eq(0), read.eq(0), self.o.valid.eq(0)]
        return m

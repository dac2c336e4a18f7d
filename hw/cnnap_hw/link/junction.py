"""Where the serial line and Ethernet meet."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.link.tokens import DATAGRAMS, TOKEN


class Junction(wiring.Component):
    """Merges the frames down onto ``o``, and sends each frame up from ``i`` along its peer's wire.

    A datagram cannot wait for a serial frame, which may never end. So it cuts that frame short, to be sent again.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "serial_down": In(stream.Signature(TOKEN, always_ready=True)),
                "serial_up": Out(stream.Signature(TOKEN)),
                **DATAGRAMS,
                "o": Out(stream.Signature(TOKEN, always_ready=True)),
                "i": In(stream.Signature(TOKEN)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        in_datagram = self.down.ready
        cut = Signal()  # the rest of a serial frame is not to be trusted
        with m.If(in_datagram):
            m.d.sync += [self.o.payload.eq(self.down.payload), self.o.valid.eq(self.down.valid)]
            m.d.sync += in_datagram.eq(~(self.down.valid & self.down.payload.end))
        with m.Else():
            m.d.sync += [self.o.payload.eq(self.serial_down.payload), self.o.valid.eq(self.serial_down.valid)]
            m.d.sync += self.o.payload.intact.eq(self.serial_down.payload.intact & ~cut)
            with m.If(self.down.valid):
                m.d.sync += [self.o.valid.eq(1), self.o.payload.end.eq(1), self.o.payload.intact.eq(0)]
                m.d.sync += in_datagram.eq(1)
        with m.If(in_datagram):
            m.d.sync += cut.eq(1)
        with m.Elif(self.serial_down.valid & self.serial_down.payload.end):
            m.d.sync += cut.eq(0)

        ethernet = self.i.payload.peer.ethernet
        m.d.comb += [
            self.up.payload.eq(self.i.payload),
            self.up.valid.eq(self.i.valid & ethernet),
            self.serial_up.payload.eq(self.i.payload),
            self.serial_up.valid.eq(self.i.valid & ~ethernet),
            self.i.ready.eq(Mux(ethernet, self.up.ready, self.serial_up.ready)),
        ]
        return m

"""The Ethernet port: from the PHY's pins to frames in the core's clock domain."""

from typing import Any

from amaranth.hdl import DomainRenamer, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import AsyncFIFOBuffered
from amaranth.lib.wiring import connect, flipped

from cnnap.spec.commands import BUS_BITS
from cnnap_hw.link.mac import ENVELOPE, Mac
from cnnap_hw.link.tokens import DATAGRAMS, TOKEN
from cnnap_hw.link.udp_core import RGMII, connect_rgmii


class EthernetPort(wiring.Component):
    """Each frame is one UDP datagram. The MAC runs in the domain ``mac``, and ``down`` and ``up`` in ``sync``.

    ``down`` must be taken as fast as it comes, or frames are lost. No output depends combinationally on an input.
    """

    def __init__(self, ip: str) -> None:
        self._ip = ip
        super().__init__({**RGMII, **{name: port.flip() for name, port in DATAGRAMS.items()}})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.mac = mac = DomainRenamer("mac")(Mac(self._ip))
        connect_rgmii(m, self, mac)

        m.submodules.down = down = AsyncFIFOBuffered(width=TOKEN.size, depth=17, w_domain="mac", r_domain="sync")
        connect(m, mac.down, down.w_stream)
        connect(m, down.r_stream, flipped(self.down))

        # A frame up is stored whole, and its envelope follows it, since the MAC needs its length first and no pause.
        crossing = {"w_domain": "sync", "r_domain": "mac"}
        m.submodules.words = words = AsyncFIFOBuffered(width=BUS_BITS, depth=513, **crossing)
        m.submodules.envelopes = envelopes = AsyncFIFOBuffered(width=ENVELOPE.size, depth=5, **crossing)
        connect(m, words.r_stream, mac.words)
        connect(m, envelopes.r_stream, mac.envelopes)

        up, token = self.up, self.up.payload
        envelope = ENVELOPE(envelopes.w_data)
        count = Signal.like(envelope.words)
        m.d.comb += [words.w_data.eq(token.word), envelope.peer.eq(token.peer), envelope.words.eq(count)]
        m.d.comb += [words.w_en.eq(up.ready & ~token.end), envelopes.w_en.eq(up.ready & token.end)]
        # Taking a token in every other cycle at most keeps the FIFOs' logic out of the outbox's paths.
        m.d.sync += up.ready.eq(~up.ready & up.valid & words.w_rdy & envelopes.w_rdy)
        with m.If(up.ready):
            m.d.sync += count.eq(Mux(token.end, 0, count + 1))
        return m

"""Frames as UDP datagrams, in the MAC's clock domain."""

from ipaddress import IPv4Address
from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import LONGEST_DATAGRAM, WORD_BYTES, mac_address
from cnnap_hw.link.tokens import PEER, TOKEN
from cnnap_hw.link.udp_core import RGMII, UdpCore, connect_rgmii

ENVELOPE = data.StructLayout({"peer": PEER, "words": range(LONGEST_DATAGRAM // WORD_BYTES)})


class Mac(wiring.Component):
    """Checks each frame's own CRC, since LiteEth ignores UDP's checksum and a switch renews Ethernet's.

    A frame up is an envelope, whose ``words`` must all be ready to follow without a pause. It gets its CRC here.
    """

    def __init__(self, ip: str) -> None:
        self._ip = IPv4Address(ip)
        super().__init__(
            {
                **RGMII,
                "down": Out(stream.Signature(TOKEN)),
                "envelopes": In(stream.Signature(ENVELOPE)),
                "words": In(stream.Signature(BUS_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.udp = udp = UdpCore()
        m.d.comb += [udp.own_ip.eq(int(self._ip)), udp.own_mac.eq(int.from_bytes(mac_address(self._ip)))]
        connect_rgmii(m, self, udp)
        self._receive(m, udp)
        self._send(m, udp)
        return m

    def _receive(self, m: Module, udp: UdpCore) -> None:
        m.submodules.down_crc = crc = CRC32_ETHERNET(BUS_BITS).create()
        token = self.down.payload
        word, end, peer = Signal(BUS_BITS), Signal(), Signal(PEER)
        last, damaged = Signal(), Signal()
        taken = self.down.valid & self.down.ready
        m.d.comb += [token.word.eq(word), token.end.eq(end), token.peer.eq(peer)]
        m.d.comb += token.intact.eq(crc.match_detected & ~damaged)
        m.d.comb += [crc.data.eq(word), crc.valid.eq(taken & ~end), crc.start.eq(taken & end)]

        fault = udp.source_error.any() | (udp.source_length % WORD_BYTES != 0)
        with m.If(~self.down.valid | self.down.ready):
            with m.If(last):
                m.d.sync += [end.eq(1), last.eq(0)]
            with m.Else():
                m.d.comb += udp.source_ready.eq(1)
                m.d.sync += [
                    self.down.valid.eq(udp.source_valid),
                    last.eq(udp.source_valid & udp.source_last),
                    damaged.eq((damaged & ~end) | (udp.source_valid & fault)),
                    word.eq(udp.source_data),
                    end.eq(0),
                    peer.ip.eq(udp.source_ip_address),
                    peer.port.eq(udp.source_src_port),
                    peer.ethernet.eq(1),
                ]

    def _send(self, m: Module, udp: UdpCore) -> None:
        m.submodules.up_crc = crc = CRC32_ETHERNET(BUS_BITS).create()
        envelope, words = self.envelopes.payload, self.words
        left = Signal.like(envelope.words)
        m.d.comb += crc.data.eq(words.payload)
        with m.FSM():
            with m.State("idle"), m.If(self.envelopes.valid):
                m.d.comb += [self.envelopes.ready.eq(1), crc.start.eq(1)]
                m.d.sync += [
                    udp.sink_ip_address.eq(envelope.peer.ip),
                    udp.sink_dst_port.eq(envelope.peer.port),
                    udp.sink_length.eq((envelope.words + 1) * WORD_BYTES),
                    left.eq(envelope.words),
                ]
                m.next = "words"
            with m.State("words"):
                m.d.comb += [udp.sink_data.eq(words.payload), udp.sink_valid.eq(words.valid)]
                with m.If(words.valid & udp.sink_ready):
                    m.d.comb += [words.ready.eq(1), crc.valid.eq(1)]
                    m.d.sync += left.eq(left - 1)
                    with m.If(left == 1):
                        m.next = "crc"
            with m.State("crc"):
                m.d.comb += [udp.sink_data.eq(crc.crc), udp.sink_valid.eq(1), udp.sink_last.eq(1)]
                with m.If(udp.sink_ready):
                    m.next = "idle"

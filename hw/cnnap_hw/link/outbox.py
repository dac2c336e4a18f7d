"""Sends replies to the host in frames, and keeps each word until the host has it."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import COUNT_BITS, TAG_BITS, UP_HEADER, UP_MAGIC, Buffers, Down, Up
from cnnap_hw.bus.axi import WORD
from cnnap_hw.link.inbox import NEWS
from cnnap_hw.link.tokens import PEER, TOKEN
from cnnap_hw.pipeline import register
from cnnap_hw.ram import Ram

HEADER = data.StructLayout(UP_HEADER)


class Outbox(wiring.Component):
    """Sends a frame when there is news, a reply has ended, or the stream has passed a multiple of a full payload.

    A restart lets the frame in progress finish, so that it holds only its own session's words. ``restarting`` is set
    until then.
    """

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        super().__init__(
            {
                "i": In(stream.Signature(WORD, always_ready=True)),
                "room": Out(1),
                "news": In(NEWS),
                "o": Out(stream.Signature(TOKEN)),
                "restarting": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        news, token, size = self.news, self.o.payload, self._buffers.outbox
        m.submodules.ring = ring = Ram(BUS_BITS, size)
        written, sent, received, stop = (
            Signal(COUNT_BITS, name=name) for name in ("written", "sent", "received", "stop")
        )
        owed, notice_owed, rewind = Signal(), Signal(), Signal()
        host, stranger, strangers_tag = Signal(PEER), Signal(PEER), Signal(TAG_BITS)

        # `room` is two cycles late, and is obeyed a cycle later still.
        held = Signal(exact_log2(size))
        m.d.sync += [held.eq(written - received), self.room.eq(held < size - 8)]
        m.d.comb += [
            ring.write.valid.eq(self.i.valid),
            ring.write.payload.address.eq(written),
            ring.write.payload.data.eq(self.i.payload.data),
            ring.read.valid.eq(1),
            ring.read.payload.eq(sent),
        ]
        with m.If(ring.write.valid):
            m.d.sync += written.eq(written + 1)

        stored = register(m, ring.data, 1)  # The block RAMs may lie far away.
        header = Signal(HEADER)
        header_left = Signal(HEADER.size // BUS_BITS - 1)  # a bit for each word after the one on offer
        low = exact_log2(self._buffers.up_payload)
        rest_fits = sent[low:] == written[low:]
        m.d.comb += token.word.eq(header.as_value())
        with m.FSM():
            with m.State("idle"):
                m.d.sync += [
                    header.magic.eq(UP_MAGIC),
                    header.flags.eq(Mux(news.started, Up.STARTED, 0) | Mux(notice_owed, Up.NOTICE, 0)),
                    header.position.eq(Mux(notice_owed, news.tag, sent)),
                    header.accepted.eq(news.accepted),
                    header.limit.eq(news.limit),
                    header.tag.eq(Mux(notice_owed, strangers_tag, news.tag)),
                    header.session.eq(news.session),
                    header_left.eq(-1),
                    token.peer.eq(Mux(notice_owed, stranger, host)),
                    token.end.eq(0),
                ]
                with m.If(self.restarting):
                    m.d.sync += [self.restarting.eq(0), written.eq(0), sent.eq(0), received.eq(0)]
                    m.d.sync += [owed.eq(0), rewind.eq(0)]
                with m.Elif(notice_owed):
                    m.d.sync += [stop.eq(sent), notice_owed.eq(0), self.o.valid.eq(1)]
                    m.next = "send"
                with m.Elif(rewind):
                    m.d.sync += [sent.eq(received), rewind.eq(0)]
                with m.Elif(owed | ~rest_fits):
                    m.d.sync += stop.eq(Mux(rest_fits, written, Cat(Const(0, low), sent[low:] + 1)))
                    m.d.sync += [owed.eq(~rest_fits), self.o.valid.eq(1)]
                    m.next = "send"
            with m.State("send"), m.If(self.o.ready):
                m.d.sync += self.o.valid.eq(0)
                m.next = "fetch"
            with m.State("fetch"):
                m.next = "next"
            with m.State("next"):
                m.d.sync += [header.eq(header.as_value() >> BUS_BITS), header_left.eq(header_left >> 1)]
                m.d.sync += self.o.valid.eq(~token.end)
                m.next = "send"
                with m.If(~header_left[0]):
                    m.d.sync += [header.as_value()[:BUS_BITS].eq(stored), token.end.eq(sent == stop)]
                    with m.If(sent != stop):
                        m.d.sync += sent.eq(sent + 1)
                with m.If(token.end):
                    m.next = "idle"

        # What follows comes last, so that an event in the cycle that starts a frame is owed another frame.
        with m.If(news.drained | (ring.write.valid & self.i.payload.last)):
            m.d.sync += owed.eq(1)
        with m.If(news.heard):
            m.d.sync += [received.eq(news.header.received), host.eq(news.peer)]
            with m.If((news.header.flags & (Down.ASK | Down.REWIND)).any() | ~news.in_sequence):
                m.d.sync += owed.eq(1)
            with m.If(news.header.flags & Down.REWIND):
                m.d.sync += rewind.eq(1)
        with m.If(news.stranger | news.restart):
            m.d.sync += [notice_owed.eq(1), stranger.eq(news.peer), strangers_tag.eq(news.header.tag)]
        with m.If(news.restart):
            m.d.sync += self.restarting.eq(1)
        return m

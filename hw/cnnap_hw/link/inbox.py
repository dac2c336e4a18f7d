"""Turns frames from hosts into one host's stream, with nothing lost, repeated or damaged."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import COUNT_BITS, DOWN_HEADER, DOWN_MAGIC, NOBODY, TAG_BITS, WORD_BYTES, Buffers, Down
from cnnap_hw.link.tokens import PEER, TOKEN
from cnnap_hw.pipeline import register
from cnnap_hw.ram import Ram

HEADER = data.StructLayout(DOWN_HEADER)

NEWS = wiring.Signature(
    {
        # Each of these pulses while `header` and `peer` are those of an intact frame.
        "heard": Out(1),  # the session's newest
        "restart": Out(1),
        "stranger": Out(1),  # another session's
        "header": Out(HEADER),
        "peer": Out(PEER),
        "in_sequence": Out(1),
        "drained": Out(1),  # pulses when the limit is worth reporting
        "started": Out(1),
        "session": Out(TAG_BITS),
        "tag": Out(TAG_BITS),
        "accepted": Out(COUNT_BITS),
        "limit": Out(COUNT_BITS),
    }
)
"""What the inbox has for the outbox to act on and to report."""


class Inbox(wiring.Component):
    """Writes each payload into a ring, and keeps it only if the frame proves intact, the session's, and in sequence.

    A frame whose tag is not the newest is ignored, which makes any wire keep its order.
    Takes a word a cycle, and gives a byte a cycle.
    """

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        super().__init__(
            {"i": In(stream.Signature(TOKEN, always_ready=True)), "o": Out(stream.Signature(8)), "news": Out(NEWS)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        news = self.news
        m.submodules.ring = ring = Ram(BUS_BITS, self._buffers.inbox)
        read = Signal(COUNT_BITS)
        m.d.comb += news.limit.eq(read + self._buffers.inbox)
        self._fill(m, ring)
        with m.If(news.heard | news.restart):
            m.d.sync += news.tag.eq(news.header.tag)
        self._drain(m, ring, read)
        with m.If(news.restart):
            m.d.sync += [news.started.eq(1), news.session.eq(news.header.tag), news.accepted.eq(0)]
        return m

    def _fill(self, m: Module, ring: Ram) -> None:
        news, header, token = self.news, self.news.header, self.i.payload
        header_words = HEADER.size // BUS_BITS
        seen = Signal(header_words + 1)  # a bit for each word, up to the length of a frame with no payload
        written = Signal(COUNT_BITS)
        room = Signal(signed(exact_log2(self._buffers.inbox) + 2))  # for the words after the next
        overflowed = Signal()

        # The CRC's word gives these a cycle to follow the header.
        known, ours, newest, occupied = Signal(), Signal(), Signal(), Signal()
        m.d.sync += [
            known.eq(header.magic == DOWN_MAGIC),
            ours.eq(header.session == news.session),
            newest.eq((news.tag - header.tag)[TAG_BITS - 1]),
            occupied.eq(news.session != NOBODY),
            news.in_sequence.eq(header.position == news.accepted),
        ]

        m.d.sync += [news.heard.eq(0), news.restart.eq(0), news.stranger.eq(0), news.peer.eq(token.peer)]
        m.d.sync += [
            ring.write.valid.eq(0),
            ring.write.payload.address.eq(written),
            ring.write.payload.data.eq(token.word),
        ]
        with m.If(self.i.valid & token.end):
            m.d.sync += seen.eq(0)
            with m.If(token.intact & seen[-1] & known):
                with m.If(ours & (header.flags & Down.RESTART).any()):
                    m.d.sync += news.restart.eq(1)
                with m.Elif(ours & occupied):
                    m.d.sync += news.heard.eq(newest)
                with m.Else():
                    m.d.sync += news.stranger.eq(1)
        with m.Elif(self.i.valid):
            m.d.sync += seen.eq(seen << 1 | 1)
            with m.If(~seen[header_words - 1]):
                m.d.sync += header.eq(Cat(header.as_value()[BUS_BITS:], token.word))
                m.d.sync += [written.eq(news.accepted), room.eq(news.limit + ~news.accepted), overflowed.eq(0)]
            with m.Elif(room < 0):
                m.d.sync += overflowed.eq(1)
            with m.Else():
                m.d.sync += [ring.write.valid.eq(1), written.eq(written + 1), room.eq(room - 1)]

        with m.If(news.heard & news.in_sequence & ~overflowed):
            m.d.sync += news.accepted.eq(written - 1)  # without the CRC

    def _drain(self, m: Module, ring: Ram, read: Signal) -> None:
        news = self.news
        waiting, fetching, fetched = Signal(), Signal(), Signal()
        word = Signal(BUS_BITS)
        left = Signal(WORD_BYTES)  # a bit for each byte

        # `waiting` is a cycle late, but a word is fetched in every third cycle at most.
        m.d.sync += [waiting.eq(read != news.accepted), news.drained.eq(0)]
        m.d.comb += [ring.read.valid.eq(waiting & ~fetching & ~fetched), ring.read.payload.eq(read)]
        stored = register(m, ring.data, 1)  # The block RAMs may lie far away.
        m.d.sync += fetching.eq(ring.read.valid)
        with m.If(fetching):
            m.d.sync += fetched.eq(1)
        with m.If(ring.read.valid):
            m.d.sync += read.eq(read + 1)
            m.d.sync += news.drained.eq(read[: exact_log2(self._buffers.report_every)].all())

        m.d.comb += [self.o.valid.eq(left[0]), self.o.payload.eq(word)]
        with m.If(self.o.ready | ~left[0]):
            with m.If(left[1]):
                m.d.sync += [word.eq(word >> 8), left.eq(left >> 1)]
            with m.Else():
                m.d.sync += [word.eq(stored), left.eq(fetched.replicate(WORD_BYTES))]
                with m.If(fetched):
                    m.d.sync += fetched.eq(0)

        with m.If(news.restart):
            m.d.sync += [read.eq(0), waiting.eq(0), fetching.eq(0), fetched.eq(0), left.eq(0)]

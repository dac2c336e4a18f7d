"""Words of packed pixels become beats of grey."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BEAT, Config
from cnnap_hw.pipeline import Pipeline
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import Mode, beat_layout, job_layout

QUEUE_DEPTH = 512
"""The pyramid wants a top row all at once, and then none for a while."""


class Unpacker(wiring.Component):
    """After ``start``, takes the words of one top level and no more. Gives its beats, and then an ``end``.

    Pixels lie least significant first, with rows back to back; the last word may be part used. One beat a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._pyramid = config.pyramid
        super().__init__(
            {
                "job": In(job_layout(config)),
                "start": In(1),
                "busy": Out(1),
                "i": In(stream.Signature(32)),
                "o": Out(stream.Signature(data.StructLayout({"end": 1, "pixels": beat_layout(config)}))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job, pyramid = self.job, self._pyramid
        m.submodules.queue = queue = Queue(data.StructLayout({"end": 1, "packed": 32}), QUEUE_DEPTH)
        patch = job.mode == Mode.PATCH

        rows, beats = Signal.like(job.height), Signal.like(job.beats[0])
        byte, bytes_a_beat = Signal(2), Signal(3)
        following = byte + bytes_a_beat
        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += [
                    rows.eq(job.height),
                    beats.eq(job.beats[0]),
                    byte.eq(0),
                    bytes_a_beat.eq(Mux(patch, pyramid.patch_bits, pyramid.page_bits)),
                ]
                with m.If(job.height == 0):
                    m.next = "end"
                with m.Else():
                    m.next = "rows"
            with m.State("rows"), m.If(queue.room):
                final = (rows == 1) & (beats == 1)
                m.d.comb += [queue.reserve.eq(self.i.valid), self.i.ready.eq(following[2] | final)]
                with m.If(self.i.valid):
                    m.d.sync += [byte.eq(following), beats.eq(beats - 1)]
                    with m.If(beats == 1):
                        m.d.sync += [beats.eq(job.beats[0]), rows.eq(rows - 1)]
                    with m.If(final):
                        m.next = "end"
            with m.State("end"), m.If(queue.room):
                m.d.comb += queue.reserve.eq(1)
                m.next = "idle"

        pipe = Pipeline(m, queue.reserve)
        end, packed = pipe.stage(fsm.ongoing("end"), self.i.payload.bit_select(byte << 3, 32))
        widened = (self._widen(queue.o.payload.packed, bits) for bits in (pyramid.patch_bits, pyramid.page_bits))
        m.d.comb += [
            self.busy.eq(fsm.ongoing("rows")),
            queue.i.valid.eq(pipe.valid),
            queue.i.payload.end.eq(end),
            queue.i.payload.packed.eq(packed),
            queue.o.ready.eq(self.o.ready),
            self.o.valid.eq(queue.o.valid),
            self.o.payload.end.eq(queue.o.payload.end),
            self.o.payload.pixels.eq(Mux(patch, *widened)),
        ]
        return m

    def _widen(self, packed: Value, bits: int) -> Value:
        grey_bits = self._pyramid.grey_bits
        return Cat(packed.word_select(x, bits).replicate(grey_bits)[-grey_bits:] for x in range(BEAT))

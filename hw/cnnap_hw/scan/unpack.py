"""Words of packed pixels become sparse rows of grey beats."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.config import BEAT, Config
from cnnap_hw.cmm.threshold import lowest, without_lowest
from cnnap_hw.pipeline import Pipeline, register, wire
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import Mode, beat_layout, job_layout, spot_layout, spotted

QUEUE_DEPTH = 512
"""The pyramid wants a top row all at once, and then none for a while."""


class Unpacker(wiring.Component):
    """After ``start``, takes the words of one top level and no more. Gives its rows, and then an ``end``.

    ``ending`` pulses after the last word.

    Pixels lie least significant first, and each row is padded to a whole word. It takes a word a cycle, however
    blank, and a cycle for each marker. It gives a beat a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._depths = config.pyramid.patch_bits, config.pyramid.page_bits
        self._lanes = max(map(_beats_in_word, self._depths))
        self._word = data.StructLayout({"spot": spot_layout(config), "inked": self._lanes, "packed": BUS_BITS})
        super().__init__(
            {
                "job": In(job_layout(config)),
                "start": In(1),
                "busy": Out(1),
                "ending": Out(1),
                "i": In(stream.Signature(BUS_BITS)),
                "o": Out(stream.Signature(spotted(config, beat_layout(config)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = Queue(self._word, QUEUE_DEPTH)
        patch = register(m, self.job.mode == Mode.PATCH, 1, "patch")
        self._keep_inked_words(m, queue, patch)
        self._split(m, queue.o, patch)
        return m

    def _keep_inked_words(self, m: Module, queue: Queue, patch: Value) -> None:
        job, spot = self.job, Signal(spot_layout(self._config))
        rows, left = Signal.like(job.height), Signal.like(job.beats[0])
        step = Mux(patch, *map(_beats_in_word, self._depths))

        def next_row() -> None:
            m.d.sync += [spot.eq(0), left.eq(job.beats[0]), rows.eq(rows - 1)]
            m.next = "row"
            with m.If(rows == 0):
                m.d.sync += [spot.last.eq(1), spot.end.eq(1)]
                m.next = "end"

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.sync += rows.eq(job.height)
                with m.If(self.start):
                    m.next = "begin"
            with m.State("begin"):
                next_row()
            with m.State("row"), m.If(queue.room):
                m.d.comb += [queue.reserve.eq(self.i.valid), self.i.ready.eq(1)]
                with m.If(self.i.valid):
                    m.d.sync += [spot.x.eq(spot.x + step), left.eq(left - step)]
                    with m.If(left <= step):
                        m.d.sync += [spot.x.eq(job.beats[0]), spot.last.eq(1)]
                        m.next = "marker"
            with m.State("marker"), m.If(queue.room):
                m.d.comb += queue.reserve.eq(1)
                next_row()
            with m.State("end"), m.If(queue.room):
                m.d.comb += [queue.reserve.eq(1), self.ending.eq(1)]
                m.next = "idle"
        m.d.comb += self.busy.eq(fsm.ongoing("row"))

        pipe = Pipeline(m, queue.reserve)
        where, packed = pipe.carry(spot), pipe.carry(self.i.payload)
        (inside,) = pipe.stage(Cat((left > lane) & ~spot.last for lane in range(self._lanes)))
        (inked,) = pipe.stage(Mux(patch, *(_inked_beats(packed(), bits) for bits in self._depths)) & inside)
        kept = wire(m, inked.any() | where().last, "kept")
        m.d.comb += [
            queue.cancel.eq(pipe.valid & ~kept),
            queue.i.valid.eq(pipe.valid & kept),
            queue.i.payload.spot.eq(where()),
            queue.i.payload.inked.eq(inked),
            queue.i.payload.packed.eq(packed()),
        ]

    def _split(self, m: Module, words: stream.Interface, patch: Value) -> None:
        word, sent = words.payload, Signal(self._lanes)
        unsent = wire(m, word.inked & ~sent, "unsent")
        later, lane = without_lowest(m, unsent), lowest(m, unsent)
        free = ~self.o.valid | self.o.ready
        m.d.comb += words.ready.eq(free & ~later.any())
        with m.If(free):
            m.d.sync += self.o.valid.eq(words.valid)
        going = wire(m, free & words.valid, "going")
        with m.If(going):
            m.d.sync += sent.eq(Mux(later.any(), ~later, 0))

        spot = Signal.like(word.spot)
        m.d.comb += [spot.eq(word.spot), spot.x.eq(word.spot.x | Mux(word.spot.last, 0, lane))]
        widened = Mux(patch, *(self._widen(word.packed.word_select(lane, BEAT * bits), bits) for bits in self._depths))
        m.d.comb += self.o.payload.eq(register(m, Cat(spot, widened), going, "beat"))

    def _widen(self, packed: Value, bits: int) -> Value:
        grey_bits = self._config.pyramid.grey_bits
        return Cat(packed.word_select(x, bits).replicate(grey_bits)[-grey_bits:] for x in range(BEAT))


def _beats_in_word(bits: int) -> int:
    return BUS_BITS // (BEAT * bits)


def _inked_beats(packed: Value, bits: int) -> Value:
    return Cat(packed.word_select(lane, BEAT * bits).any() for lane in range(_beats_in_word(bits)))

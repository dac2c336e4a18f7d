"""Both thresholds on a whole span: its columns are listed from the largest sum down, to a level or to a number.

A probe of the lanes takes several cycles, so none waits for the one before. A *sweep* probes every slice at one level
a cycle, and learns which slices have columns there. Each such slice is then *fetched* by a probe of its own, and the
columns that it marks are listed. A fetch yields a column at least, so the best N take N fetches at most.
"""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS, LISTED, PATTERN_HEADER
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.memory.bits import SetBits, number_of
from cnnap_hw.memory.lanes import PROBE_LATENCY
from cnnap_hw.pipeline import Pipeline, wire
from cnnap_hw.queue import Queue

_POINTS = PATTERN_HEADER["threshold"]
_QUEUE_DEPTH = 16


class Ranking(wiring.Component):
    """For each job on ``i``, lists on ``o`` up to ``points`` columns with sums from ``highest`` down to ``lowest``.

    Only the slices in ``used`` take part, and none if the job is not ``reachable``. The counters must stand still while
    ``probing`` is set. The other ports are the lanes'.
    """

    def __init__(self, slices: int, largest: int) -> None:
        self._slices, self._sum = slices, range(largest + 1)
        job = {"highest": self._sum, "lowest": self._sum, "points": _POINTS, "reachable": 1}
        super().__init__(
            {
                "used": In(slices),
                "i": In(stream.Signature(data.StructLayout(job))),
                "probing": Out(1),
                "level": Out(self._sum),
                "probed": Out(slices),
                "hits": In(slices),
                "marks": In(BUS_BITS),
                "o": Out(stream.Signature(data.StructLayout(LISTED))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level_tag = data.StructLayout({"sum": self._sum, "end": 1})
        word_tag = data.StructLayout({**level_tag.members, "slice": range(self._slices), "points": _POINTS})
        m.submodules.slices = slices = SetBits(self._slices, level_tag)
        m.submodules.columns = columns = SetBits(BUS_BITS, word_tag)
        m.submodules.levels = levels = Queue(slices.i.payload.shape(), _QUEUE_DEPTH)
        m.submodules.words = words = Queue(columns.i.payload.shape(), _QUEUE_DEPTH)
        wiring.connect(m, levels.o, slices.i)
        wiring.connect(m, words.o, columns.i)

        job = Signal.like(self.i.payload, name="job", reset_less=True)
        fetches_left = Signal.like(job.points)
        found = slices.o.payload
        taken = wire(m, slices.o.valid & words.room, "taken")
        fetching = wire(m, taken & self.probing, "fetching")
        sweeping = Signal()
        m.d.comb += [
            slices.o.ready.eq(words.room),
            slices.enough.eq(~self.probing),
            words.reserve.eq(fetching | taken & found.tag.end),
            self.level.eq(Mux(fetching, found.tag.sum, job.highest)),
            self.probed.eq(Mux(fetching, found.bits, Mux(sweeping, self.used, 0))),
        ]
        with m.If(fetching):
            m.d.sync += [fetches_left.eq(fetches_left - 1), self.probing.eq((fetches_left != 1) & ~found.tag.end)]

        with m.FSM():
            with m.State("idle"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [job.eq(self.i.payload), fetches_left.eq(self.i.payload.points)]
                with m.If(self.i.valid):
                    m.d.sync += self.probing.eq(self.i.payload.points.any())
                    m.next = "sweep"

            with m.State("sweep"):
                # A step that probes nothing ends the job, and follows it through both queues.
                with m.If(levels.room & ~fetching):
                    m.d.comb += [levels.reserve.eq(1), sweeping.eq(job.reachable & self.probing)]
                    m.d.sync += [job.highest.eq(job.highest - 1), job.reachable.eq(job.highest != job.lowest)]
                    with m.If(~sweeping):
                        m.next = "fetch"

            with m.State("fetch"):
                with m.If(taken & found.tag.end):
                    m.next = "idle"

        sweep = Pipeline(m, levels.reserve)
        swept_sum, swept_end = sweep.carry(job.highest), sweep.carry(~sweeping)
        sweep.skip(PROBE_LATENCY)
        hits, any_hits = sweep.stage(self.hits, self.hits.any())
        m.d.comb += [
            levels.i.valid.eq(sweep.valid & (any_hits | swept_end())),
            levels.cancel.eq(sweep.valid & ~levels.i.valid),
            levels.i.payload.bits.eq(hits),
            levels.i.payload.tag.sum.eq(swept_sum()),
            levels.i.payload.tag.end.eq(swept_end()),
        ]

        fetch = Pipeline(m, words.reserve)
        fetched, points = fetch.carry(found.tag), fetch.carry(job.points)
        (bit,) = fetch.stage(found.bits)
        place = fetch.carry(number_of(bit))
        fetch.skip(PROBE_LATENCY - 1)
        word = words.i.payload
        m.d.comb += [
            words.i.valid.eq(fetch.valid),
            word.bits.eq(Mux(fetched().end, 0, self.marks)),
            word.tag.sum.eq(fetched().sum),
            word.tag.end.eq(fetched().end),
            word.tag.slice.eq(place()),
            word.tag.points.eq(points()),
        ]
        self._list(m, columns)
        return m

    def _list(self, m: Module, columns: SetBits) -> None:
        """Numbers the columns, and drops those past a job's points."""
        m.submodules.answers = answers = SkidBuffer(self.o.payload.shape())
        wiring.connect(m, answers.o, wiring.flipped(self.o))
        column, tag, listed = columns.o.payload.bits, columns.o.payload.tag, answers.i.payload
        nth, full = Signal(_POINTS, init=1), Signal()
        m.d.comb += [
            columns.o.ready.eq(answers.i.ready),
            columns.enough.eq(full),
            answers.i.valid.eq(columns.o.valid & (tag.end | ~full)),
            listed.column.eq(Cat(number_of(column), tag.slice)),
            listed.sum.eq(Mux(tag.end, 0, tag.sum)),
            listed.end.eq(tag.end),
        ]
        with m.If(answers.i.valid & answers.i.ready):
            m.d.sync += [nth.eq(Mux(tag.end, 1, nth + 1)), full.eq(~tag.end & (nth == tag.points))]

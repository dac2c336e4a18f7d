"""CMM 1: the states of a window's tuples recall its word."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BLANK, Config
from cnnap.spec.units import Units
from cnnap_hw.cmm.sums import add_in_stages
from cnnap_hw.cmm.threshold import NPointThreshold
from cnnap_hw.pipeline import Pipeline, repeat
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import LOAD, states_layout, word_layout
from cnnap_hw.scan.table import LoadedRows


class WordRecall(wiring.Component):
    """Sums a row for each tuple and keeps the N strongest columns, or BLANK if one of them is too weak.

    One window every ``columns / word_lanes`` cycles. A queue lets it run ahead of ``o``.
    """

    def __init__(self, config: Config, units: Units) -> None:
        self._config, self._units = config, units
        super().__init__(
            {
                "load": In(stream.Signature(LOAD)),
                "i": In(stream.Signature(states_layout(config))),
                "o": Out(stream.Signature(word_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        words, lanes = self._config.words, self._units.word_lanes
        passes = words.columns // lanes

        def cut(row: Value) -> list[Value]:
            return [row.word_select(n, lanes) for n in range(passes)]

        m.submodules.rows = rows = LoadedRows(words.tuples, 1 << words.tuple_bits, words.columns // 32, cut)
        m.submodules.threshold = threshold = NPointThreshold(lanes, words.tuples, words.points, passes)
        m.submodules.queue = queue = Queue(word_layout(self._config), self._units.queue_depth)
        wiring.connect(m, wiring.flipped(self.load), rows.load)
        wiring.connect(m, queue.o, wiring.flipped(self.o))

        going, step = repeat(m, self.i, passes, queue.room)
        pipe = Pipeline(m, going)
        last = pipe.carry(step == passes - 1)
        m.d.comb += queue.reserve.eq(going & last())
        piece, states = pipe.stage(step, self.i.payload)

        m.d.comb += [
            rows.read.valid.eq(pipe.valid),
            rows.read.payload.piece.eq(piece),
            rows.read.payload.rows.eq(states),
        ]
        pipe.skip(rows.latency)

        sums = add_in_stages(pipe, ([row] for row in rows.o), words.tuples)
        points = threshold.o.payload.points
        m.d.comb += [
            threshold.i.valid.eq(pipe.valid),
            threshold.i.payload.sums.eq(Cat(sums)),
            threshold.i.payload.last.eq(last()),
        ]

        pipe = Pipeline(m, threshold.o.valid)
        (word,) = pipe.stage(Mux(points[-1].sum >= words.confidence, Cat(point.column for point in points), BLANK))
        m.d.comb += [queue.i.valid.eq(pipe.valid), queue.i.payload.eq(word)]
        return m

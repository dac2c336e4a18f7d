"""The mesh unit."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.config import Config
from cnnap_hw.mesh.layouts import RESULT, patch_words, size_layout
from cnnap_hw.mesh.matcher import Matcher
from cnnap_hw.mesh.relaxation import Relaxation
from cnnap_hw.queue import Queue


class Mesh(wiring.Component):
    """Does one job after a reset: takes a patch's ``words`` and a ``table`` of parts, and relaxes the parts.

    ``o`` gives their results, two to a word, and then the number of rounds. ``size`` must stand still from three
    cycles before the reset ends.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "size": In(size_layout(config.mesh)),
                "words": In(patch_words(config)),
                "table": In(stream.Signature(BUS_BITS)),
                "matched": Out(1),
                "o": Out(stream.Signature(BUS_BITS)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.matcher = matcher = Matcher(self._config)
        m.submodules.relaxation = relaxation = Relaxation(self._config.mesh)
        m.submodules.results = results = Queue(RESULT, 16)
        wiring.connect(m, wiring.flipped(self.words), matcher.words)
        wiring.connect(m, wiring.flipped(self.table), matcher.table)
        wiring.connect(m, matcher.thresholds, relaxation.thresholds)
        wiring.connect(m, matcher.matches, relaxation.matches)
        wiring.connect(m, relaxation.result, results.i)

        asked, unsent = Signal.like(self.size.parts), Signal.like(self.size.parts)
        ask = relaxation.settled & results.room & (asked != self.size.parts)
        m.d.sync += [relaxation.query.valid.eq(ask), relaxation.query.payload.eq(asked), asked.eq(asked + ask)]
        m.d.comb += [
            matcher.size.eq(self.size),
            relaxation.size.eq(self.size),
            relaxation.start.eq(matcher.done),
            self.matched.eq(matcher.done),
            results.reserve.eq(ask),
        ]

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        free, second = ~self.o.valid | self.o.ready, Signal()
        with m.FSM():
            with m.State("relax"):
                m.d.sync += unsent.eq(self.size.parts)
                with m.If(relaxation.settled):
                    m.next = "parts"

            with m.State("parts"):
                m.d.comb += results.o.ready.eq(free)
                with m.If(free & results.o.valid):
                    result = results.o.payload.as_value()
                    m.d.sync += self.o.payload.eq(Mux(second, Cat(self.o.payload[: RESULT.size], result), result))
                    m.d.sync += [self.o.valid.eq(second), second.eq(~second), unsent.eq(unsent - 1)]
                    with m.If(unsent == 1):
                        m.d.sync += self.o.valid.eq(1)
                        m.next = "rounds"

            with m.State("rounds"), m.If(free):
                m.d.sync += [self.o.payload.eq(relaxation.rounds), self.o.valid.eq(1)]
                m.next = "done"

            with m.State("done"):
                m.d.comb += self.done.eq(~self.o.valid)
        return m

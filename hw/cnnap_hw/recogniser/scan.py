"""The commands that scan a pyramid."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS, PEAK_PLACE, PEAK_STRENGTH, READOUT, Fields, Opcode
from cnnap.spec.config import Config
from cnnap_hw.bus.unit import argument, ending_states, idle_state, unit_ports, within
from cnnap_hw.pipeline import register
from cnnap_hw.scan.layouts import Mode, job_layout, max_beats, max_votes, peak_layout, placed, word_layout


def job_ports(config: Config) -> dict[str, Any]:
    """The ports of a unit that gives the scanner a job."""
    return {
        **unit_ports(),
        "job": Out(job_layout(config)),
        "begin": Out(1),
        "pixels": Out(stream.Signature(BUS_BITS)),
        "words": In(stream.Signature(placed(config, word=word_layout(config)))),
    }


def feed_pixels(m: Module, unit: wiring.Component) -> None:
    # The scanner looks at a word for some cycles before it is ready for it. Past the end of a short packet it is
    # shown anything, so that it does become ready, and the socket notices.
    m.d.comb += [unit.pixels.valid.eq(unit.i.valid | unit.exhausted), unit.i.ready.eq(unit.pixels.ready)]


class ScanUnit(wiring.Component):
    """Checks the sizes of a pyramid, passes on its pixels, and turns what the scanner finds into words."""

    opcodes = (Opcode.SCAN, Opcode.WORDS, Opcode.VOTES)

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                **job_ports(config),
                "scanning": Out(1),
                "cells": In(stream.Signature(placed(config, votes=range(max_votes(config) + 1)))),
                "peaks": In(stream.Signature(peak_layout(config, config.votes.planes))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, job, limits = Module(), self.job, max_beats(self._config)
        height, levels, min_strength = (
            argument(self.request, Opcode.SCAN, name) for name in ("height", "levels", "min_strength")
        )
        opcode = self.request.opcode
        mode = Mux(opcode == Opcode.SCAN, Mode.PEAKS, Mux(opcode == Opcode.WORDS, Mode.WORDS, Mode.CELLS))
        m.d.comb += [job.height.eq(height), job.levels.eq(levels), job.min_strength.eq(min_strength)]
        m.d.comb += [job.mode.eq(mode), self.pixels.payload.eq(self.i.payload)]
        fits = register(m, within(levels, 1, len(limits)), 1, "fits")
        level, beats, limit = Signal.like(job.levels), Signal(BUS_BITS), Signal.like(job.beats[0])
        finished = self._report(m)

        with m.FSM():
            idle_state(m, self, fits, then="width")

            with m.State("width"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [beats.eq(self.i.payload), limit.eq(Array(limits)[level])]
                with m.If(self.i.valid):
                    m.next = "check"

            with m.State("check"):
                m.d.sync += [job.beats[level].eq(beats), level.eq(level + 1)]
                with m.If((beats == 0) | beats[len(limit) :].any() | (beats[: len(limit)] > limit)):
                    m.next = "refused"
                with m.Else():
                    m.next = "next level"

            with m.State("next level"):
                m.next = "width"
                with m.If(level == job.levels):
                    m.d.sync += self.begin.eq(1)
                    m.next = "scan"

            with m.State("scan"):
                m.d.sync += self.begin.eq(0)
                m.d.comb += self.scanning.eq(1)
                feed_pixels(m, self)
                with m.If(finished):
                    m.next = "done"

            ending_states(m, self)
        return m

    def _report(self, m: Module) -> Value:
        """Sends each of the scanner's items as a few words. The result is set when all have gone."""
        word, cell, peak = self.words.payload, self.cells.payload, self.peaks.payload
        points = [_record(m, READOUT, value=column, level=word.place.level) for column in word.word]
        place = _record(m, PEAK_PLACE, row=peak.row, column=peak.column)
        strength = _record(m, PEAK_STRENGTH, strength=peak.strength, level=peak.level)
        sources = (
            (self.words, word.place.end, points),
            (self.cells, cell.place.end, [_record(m, READOUT, value=cell.votes, level=cell.place.level)]),
            (self.peaks, peak.end, [place, strength, peak.code]),
        )
        longest = max(len(words) for *_, words in sources)
        unsent, occupied = Signal(longest * BUS_BITS, reset_less=True), Signal(longest)
        finished = Signal()
        m.d.comb += [self.o.valid.eq(occupied[0]), self.o.payload.eq(unsent)]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [unsent.eq(unsent >> BUS_BITS), occupied.eq(occupied >> 1)]
        for source, end, words in sources:
            m.d.comb += source.ready.eq(~occupied[0])
            with m.If(source.valid & source.ready):
                m.d.sync += [unsent.eq(Cat(words)), occupied.eq(Mux(end, 0, (1 << len(words)) - 1)), finished.eq(end)]
        return finished


def _record(m: Module, fields: Fields, **values: Value) -> Value:
    record = Signal(data.StructLayout(fields), name="record")
    m.d.comb += [record[name].eq(value) for name, value in values.items()]
    return Value.cast(record)

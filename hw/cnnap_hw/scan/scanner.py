"""The whole scan: pixels, pyramid, windows, tuples, CMM 1, words, CMM 2, votes, labels, peaks."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap.spec.units import Units
from cnnap_hw.pipeline import register
from cnnap_hw.scan.cells import CellReader
from cnnap_hw.scan.labels import LabelThreshold
from cnnap_hw.scan.layouts import (
    LOAD,
    STALLS,
    Load,
    Mode,
    job_layout,
    max_beats,
    max_votes,
    peak_layout,
    placed,
    word_layout,
)
from cnnap_hw.scan.peaks import PeakFinder
from cnnap_hw.scan.pyramid import Pyramid
from cnnap_hw.scan.unpack import Unpacker
from cnnap_hw.scan.votes import Voter
from cnnap_hw.scan.words import WordFinder


class Scanner(wiring.Component):
    """Carries out one job at a time, on the stream that its mode names: ``words``, ``cells`` or ``peaks``.

    Hold ``job`` from the pulse on ``start`` until the item marked ``end`` is taken. Each level that it uses must have
    from 1 to ``max_beats[level]`` beats. ``fed`` pulses once it has taken all its pixels.

    A job of peaks skips blank paper, and levels and pieces whose floors are all NEVER, unless ``min_strength`` is 0.

    Between jobs, ``load`` takes the little-endian words of ``Vocabulary.rows``, ``Bank.rows`` or ``Bank.floors``;
    each level's floors are padded to a whole word. A reset ends any job or load, and keeps these tables.

    ``stalls`` names at most one cause in each cycle: no pixels, CMM 1, CMM 2, or results that are not taken.
    """

    def __init__(self, config: Config, units: Units | None = None) -> None:
        self._config, self._units = config, units or Units.default(config)
        self._units.check(config)
        self.max_beats = max_beats(config)
        super().__init__(
            {
                "job": In(job_layout(config)),
                "start": In(1),
                "load": In(stream.Signature(LOAD)),
                "pixels": In(stream.Signature(32)),
                "fed": Out(1),
                "words": Out(stream.Signature(placed(config, word=word_layout(config)))),
                "cells": Out(stream.Signature(placed(config, votes=range(max_votes(config) + 1)))),
                "peaks": Out(stream.Signature(peak_layout(config, config.votes.planes))),
                "stalls": Out(STALLS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, units = self._config, self._units
        m.submodules.unpacker = unpacker = Unpacker(config)
        m.submodules.pyramid = pyramid = Pyramid(config)
        m.submodules.words = words = WordFinder(config, units)
        m.submodules.voter = voter = Voter(config, units)
        m.submodules.labels = labels = LabelThreshold(config, units)
        m.submodules.peaks = peaks = PeakFinder(config)
        m.submodules.cells = cells = CellReader(config, units)
        wiring.connect(m, wiring.flipped(self.pixels), unpacker.i)
        wiring.connect(m, unpacker.o, pyramid.i)
        wiring.connect(m, pyramid.o, words.i)
        wiring.connect(m, labels.o, peaks.i)
        wiring.connect(m, peaks.o, wiring.flipped(self.peaks))
        wiring.connect(m, cells.o, wiring.flipped(self.cells))

        loads = {Load.VOCABULARY: words.load, Load.BANK: voter.load, Load.FLOORS: labels.load}
        for table, load in loads.items():
            m.d.comb += load.payload.eq(self.load.payload)
            with m.If(self.load.payload.table == table):
                m.d.comb += [load.valid.eq(self.load.valid), self.load.ready.eq(load.ready)]

        # A job waits for the last row of a load to be written.
        starting, loaded = Signal(), register(m, Cat(load.ready for load in loads.values()).all(), 1, "loaded")
        m.d.sync += starting.eq(self.start | starting & ~loaded)
        to_peaks, to_cells, patch = (
            register(m, self.job.mode == mode, self.start, "mode") for mode in (Mode.PEAKS, Mode.CELLS, Mode.PATCH)
        )
        voting = to_peaks | to_cells
        # Blank cells and planes that are not searched can be left out only where a peak needs some strength.
        sparse = register(m, to_peaks & (self.job.min_strength != 0), 1, "sparse")
        searched, wide = (
            register(m, marks | ~sparse.replicate(len(marks)), 1, "levels") for marks in (labels.searched, labels.wide)
        )
        place = words.o.payload.place
        m.d.comb += [
            unpacker.start.eq(starting & loaded),
            unpacker.job.eq(self.job),
            pyramid.job.eq(self.job),
            pyramid.searched.eq(searched),
            words.patch.eq(patch),
            words.dense.eq(~sparse),
            voter.wide.eq(wide),
            peaks.min_strength.eq(self.job.min_strength),
            words.o.ready.eq(Mux(voting, voter.i.ready, self.words.ready | place.last & ~place.end)),
            self.words.valid.eq(words.o.valid & ~voting & (~place.last | place.end)),
            self.words.payload.eq(words.o.payload),
            voter.i.valid.eq(words.o.valid & voting),
            voter.i.payload.eq(words.o.payload),
            voter.room.eq(peaks.room & cells.room),
            peaks.reserve.eq(to_peaks & voter.coming.valid & voter.coming.payload),
            labels.i.valid.eq(to_peaks & voter.o.valid),
            labels.i.payload.eq(voter.o.payload),
            cells.reserve.eq(to_cells & voter.coming.valid),
            cells.i.valid.eq(to_cells & voter.o.valid),
            cells.i.payload.eq(voter.o.payload),
        ]

        m.d.sync += [self.fed.eq(unpacker.ending), self.stalls.eq(0)]
        with m.If(Cat(result.valid & ~result.ready for result in (self.words, self.cells, self.peaks)).any()):
            m.d.sync += self.stalls.output.eq(1)
        with m.Elif(words.recalling):
            m.d.sync += [self.stalls.votes.eq(words.backed_up), self.stalls.words.eq(~words.backed_up)]
        with m.Elif(unpacker.busy & pyramid.starved):
            m.d.sync += self.stalls.pixels.eq(1)
        return m

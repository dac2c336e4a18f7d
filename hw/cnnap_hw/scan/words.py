"""The first half of ADAM: beats of pixels become a word for each cell."""

from amaranth import Module, Mux
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BLANK, Config
from cnnap.spec.units import Units
from cnnap_hw.pipeline import wire
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import LOAD, beat_layout, placed, states_layout, word_layout
from cnnap_hw.scan.tuples import TupleDecoder
from cnnap_hw.scan.vocabulary import WordRecall
from cnnap_hw.scan.windows import WindowScanner

CELLS_PER_INKED = 4
"""Most of a page is paper, so the queue of all cells is this much deeper than that of the inked ones."""


class WordFinder(wiring.Component):
    """Only inked windows go through CMM 1. Every cell waits in a second queue, which restores the order.

    ``held`` is set while either queue is full.
    """

    def __init__(self, config: Config, units: Units) -> None:
        self._config, self._units = config, units
        super().__init__(
            {
                "patch": In(1),
                "held": Out(1),
                "load": In(stream.Signature(LOAD)),
                "i": In(stream.Signature(placed(config, pixels=beat_layout(config)))),
                "o": Out(stream.Signature(placed(config, word=word_layout(config)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, depth = self._config, self._units.queue_depth
        m.submodules.windows = windows = WindowScanner(config)
        m.submodules.tuples = tuples = TupleDecoder(config)
        m.submodules.inked = inked = Queue(states_layout(config), depth)
        m.submodules.cells = cells = Queue(placed(config, inked=1), CELLS_PER_INKED * depth)
        m.submodules.recall = recall = WordRecall(config, self._units)
        m.submodules.out = out = Queue(self.o.payload.shape(), 16)
        wiring.connect(m, wiring.flipped(self.load), recall.load)
        wiring.connect(m, wiring.flipped(self.i), windows.i)
        wiring.connect(m, windows.o, tuples.i)
        wiring.connect(m, inked.o, recall.i)
        wiring.connect(m, out.o, wiring.flipped(self.o))

        decoded = tuples.o.payload
        m.d.comb += [
            windows.patch.eq(self.patch),
            windows.room.eq(inked.room & cells.room),
            self.held.eq(windows.held),
            inked.reserve.eq(windows.reserve),
            inked.cancel.eq(tuples.o.valid & ~decoded.inked),
            inked.i.valid.eq(tuples.o.valid & decoded.inked),
            inked.i.payload.eq(decoded.states),
            cells.reserve.eq(windows.reserve),
            cells.i.valid.eq(tuples.o.valid),
            cells.i.payload.place.eq(decoded.place),
            cells.i.payload.inked.eq(decoded.inked),
        ]

        cell = cells.o.payload
        merges = wire(m, out.room & cells.o.valid & (recall.o.valid | ~cell.inked), "merges")
        m.d.comb += [
            cells.o.ready.eq(merges),
            recall.o.ready.eq(merges & cell.inked),
            out.reserve.eq(merges),
            out.i.valid.eq(merges),
            out.i.payload.place.eq(cell.place),
            out.i.payload.word.eq(Mux(cell.inked, recall.o.payload, BLANK)),
        ]
        return m

"""The first half of ADAM: beats of pixels become words, and the cells that those can vote for."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap.spec.units import Units
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import LOAD, beat_layout, longest_cells, placed, word_layout
from cnnap_hw.scan.spread import Spreader
from cnnap_hw.scan.tuples import TupleDecoder
from cnnap_hw.scan.vocabulary import WordRecall
from cnnap_hw.scan.windows import WindowScanner

WORDS_PER_CHUNK = 4
"""About half the cells of a chunk that is visited are inked, so the queue of words is this much the deeper."""


class WordFinder(wiring.Component):
    """Only inked windows go through CMM 1. It gives the cells near enough to those to matter, or all if ``dense``.

    ``recalling`` is set while windows wait for CMM 1, and ``backed_up`` while words wait for ``o``.
    """

    def __init__(self, config: Config, units: Units) -> None:
        self._config, self._units = config, units
        super().__init__(
            {
                "patch": In(1),
                "dense": In(1),
                "recalling": Out(1),
                "backed_up": Out(1),
                "load": In(stream.Signature(LOAD)),
                "i": In(stream.Signature(placed(config, item=beat_layout(config)))),
                "o": Out(stream.Signature(placed(config, word=word_layout(config)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, depth = self._config, self._units.queue_depth
        m.submodules.windows = windows = WindowScanner(config)
        m.submodules.tuples = tuples = TupleDecoder(config)
        m.submodules.recall = recall = WordRecall(config, self._units)
        # A word votes across the grid, and those cells are the neighbours of two more rows and one more column.
        m.submodules.spreader = spreader = Spreader(
            config,
            word_layout(config),
            longest_cells(config),
            down=config.votes.rows + 1,
            right=config.votes.columns,
            items=WORDS_PER_CHUNK * depth,
            chunks=depth,
            core=(config.votes.rows - 1, config.votes.columns - 1),
        )
        m.submodules.out = out = Queue(self.o.payload.shape(), 16)
        wiring.connect(m, wiring.flipped(self.load), recall.load)
        wiring.connect(m, wiring.flipped(self.i), windows.i)
        wiring.connect(m, windows.o, tuples.i)
        wiring.connect(m, recall.o, spreader.i)
        wiring.connect(m, out.o, wiring.flipped(self.o))

        decoded = tuples.o.payload
        kept = decoded.inked | decoded.spot.last
        m.d.comb += [
            windows.patch.eq(self.patch),
            windows.room.eq(recall.room),
            recall.reserve.eq(windows.reserve),
            recall.cancel.eq(tuples.o.valid & ~kept),
            recall.i.valid.eq(tuples.o.valid & kept),
            recall.i.payload.spot.eq(decoded.spot),
            recall.i.payload.item.eq(decoded.states),
            spreader.dense.eq(self.dense),
            spreader.room.eq(out.room),
            out.reserve.eq(spreader.reserve),
            out.i.valid.eq(spreader.o.valid),
            out.i.payload.eq(spreader.o.payload),
            self.recalling.eq(~recall.room),
            self.backed_up.eq(spreader.held),
        ]
        return m

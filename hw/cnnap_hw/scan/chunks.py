"""Sparse rows to and from chunks: runs of a few positions, with a bit for each."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from cnnap.spec.config import Config
from cnnap_hw.cmm.threshold import lowest, without_lowest
from cnnap_hw.pipeline import Pipeline, flow, register, wire
from cnnap_hw.scan.history import ROW_SPACING
from cnnap_hw.scan.layouts import place_layout, placed, spot_layout

CHUNK = 8
_CHUNK_BITS = exact_log2(CHUNK)


def chunk_layout(config: Config) -> data.StructLayout:
    """``place.x`` counts chunks. The ``last`` of a row holds its marker, at the position ``stop``."""
    return placed(config, inked=CHUNK, stop=range(CHUNK))


def visits_layout(config: Config) -> data.StructLayout:
    """A chunk's positions that are to be visited. In the ``last`` of a row, the highest is the marker."""
    return placed(config, inked=CHUNK, visits=CHUNK, outer=CHUNK)


class Chunker(wiring.Component):
    """Gives every chunk of each sparse row, however blank, while there is ``room``. Rows end ROW_SPACING cycles apart.

    It pulses ``takes`` with an inked item, and ``reserve`` a cycle before a chunk. One of either a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "room": In(1),
                "takes": Out(1),
                "reserve": Out(1),
                "i": In(stream.Signature(spot_layout(config))),
                "o": Out(flow(chunk_layout(config))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spot = self.i.payload
        number = Signal(len(spot.x[_CHUNK_BITS:]))
        inked = Signal(CHUNK)
        begun = Signal(self._config.pyramid.levels)
        pause = Signal(ROW_SPACING - 1)

        allowed = self.room & ~pause[0]
        reached = wire(m, spot.x[_CHUNK_BITS:] == number, "reached")
        going = wire(m, self.i.valid & allowed, "going")
        m.d.comb += [
            self.i.ready.eq(allowed & reached),
            self.takes.eq(going & reached & ~spot.last),
            self.reserve.eq(going & (~reached | spot.last)),
        ]
        with m.If(self.takes):
            m.d.sync += inked.eq(inked | 1 << spot.x[:_CHUNK_BITS])
        m.d.sync += pause.eq(pause >> 1)
        with m.If(self.reserve):
            m.d.sync += [inked.eq(0), number.eq(Mux(reached, 0, number + 1))]
            with m.If(reached):
                m.d.sync += pause.eq(-1)

        chunk = Signal.like(self.o.payload)
        m.d.comb += [
            chunk.place.level.eq(spot.level),
            chunk.place.x.eq(number),
            chunk.place.top.eq(~begun.bit_select(spot.level, 1)),
            chunk.place.first.eq(number == 0),
            chunk.place.last.eq(reached),
            chunk.place.end.eq(spot.end),
            chunk.inked.eq(inked),
            chunk.stop.eq(spot.x),
        ]
        m.d.sync += self.o.valid.eq(self.reserve)
        m.d.comb += self.o.payload.eq(register(m, chunk, self.i.valid, "chunk"))
        place = self.o.payload.place
        with m.If(self.o.valid & place.last):
            m.d.sync += begun.eq(Mux(place.end, 0, begun | 1 << place.level))
        return m


class Visitor(wiring.Component):
    """Gives the place of each visit in a chunk while there is ``room``, and pulses ``reserve`` as it sets off.

    Latency 1 cycle from ``reserve``. One visit a cycle, and an idle cycle after each marker.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "room": In(1),
                "reserve": Out(1),
                "i": In(stream.Signature(visits_layout(config))),
                "o": Out(flow(placed(config, inked=1))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # ``more`` is set unless this cycle's visit is the chunk's last.
        full, more, visits = Signal(), Signal(), Signal(CHUNK)
        taken = wire(m, self.i.valid & self.i.ready, "taken")
        chunk = register(m, self.i.payload, taken, "chunk")
        m.d.comb += [
            self.reserve.eq(full & self.room),
            self.i.ready.eq(~full | self.room & ~more & ~chunk.place.last),
        ]
        later = without_lowest(m, visits)
        with m.If(taken):
            offered = self.i.payload.visits
            m.d.sync += [full.eq(1), visits.eq(offered), more.eq(without_lowest(m, offered).any())]
        with m.Elif(self.reserve):
            m.d.sync += [full.eq(more), visits.eq(later), more.eq(without_lowest(m, later).any())]

        place = Signal(place_layout(self._config))
        m.d.comb += [
            place.level.eq(chunk.place.level),
            place.x.eq(chunk.place.x << _CHUNK_BITS | lowest(m, visits)),
            place.top.eq(chunk.place.top),
            place.first.eq(chunk.place.first & visits[0]),
            place.last.eq(chunk.place.last & ~more),
            place.end.eq(chunk.place.end),
            place.outer.eq((chunk.outer & visits & ~later).any()),
        ]
        pipe = Pipeline(m, self.reserve)
        where, inked = pipe.stage(place, (chunk.inked & visits & ~later).any())
        m.d.comb += [self.o.valid.eq(pipe.valid), self.o.payload.place.eq(where), self.o.payload.inked.eq(inked)]
        return m

"""Which positions of a row the stages after it have to visit. All others are blank paper, and cost nothing."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.cmm.sums import subtract
from cnnap_hw.cmm.threshold import at_least
from cnnap_hw.pipeline import Pipeline, flow, wire
from cnnap_hw.queue import Queue
from cnnap_hw.scan.chunks import CHUNK, Chunker, Visitor, visits_layout
from cnnap_hw.scan.history import RowState, slide
from cnnap_hw.scan.layouts import placed, spotted

_WHOLE = (1 << CHUNK) - 1


class Spreader(wiring.Component):
    """Gives the items of sparse rows, and a blank one at every position up to ``down`` below and ``right`` after one.

    That lets ink pass right through the row histories and sliding registers downstream, so that they hold zeros
    wherever a position is left out. It also gives the first position of each row, and its marker. It gives every
    position of a level's top row, which clears what an earlier job left, and of all rows while ``dense`` is set.

    ``lengths`` is the longest row of each level. Its queues hold ``items`` items and ``chunks`` chunks of visits.
    It starts a visit only while there is ``room``, and pulses ``reserve``; ``held`` is set while its queues are full.
    Unless it is ``dense``, visits are ``outer`` if they lie beyond ``core``, a smaller ``down`` and ``right``.

    One visit a cycle, and an idle cycle after each marker. It takes a cycle for each inked item and each chunk.
    """

    def __init__(
        self,
        config: Config,
        item: ShapeLike,
        lengths: Sequence[int],
        *,
        down: int,
        right: int,
        items: int,
        chunks: int,
        core: tuple[int, int] | None = None,
    ) -> None:
        self._config, self._item = config, item
        self._down, self._right, self._core = down, right, core
        self._ages = _Ages(config, down, [length // CHUNK + 1 for length in lengths])
        self._items, self._visits = Queue(item, items), Queue(visits_layout(config), chunks)
        super().__init__(
            {
                "dense": In(1),
                "room": In(1),
                "reserve": Out(1),
                "held": Out(1),
                "i": In(stream.Signature(spotted(config, item))),
                "o": Out(flow(placed(config, item=item))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(self.i.payload.shape())
        m.submodules.chunker = chunker = Chunker(self._config)
        m.submodules.items = items = self._items
        m.submodules.visits = visits = self._visits
        m.submodules.visitor = visitor = Visitor(self._config)
        wiring.connect(m, wiring.flipped(self.i), buffer.i)
        wiring.connect(m, visits.o, visitor.i)

        taking = Pipeline(m, buffer.o.valid)
        (taken,) = taking.stage(buffer.o.payload.item)
        m.d.sync += items.i.valid.eq(chunker.takes)
        m.d.comb += [
            chunker.i.valid.eq(buffer.o.valid),
            chunker.i.payload.eq(buffer.o.payload.spot),
            buffer.o.ready.eq(chunker.i.ready),
            chunker.room.eq(items.room & visits.room),
            self.held.eq(~chunker.room),
            items.reserve.eq(chunker.takes),
            items.i.payload.eq(taken),
            visits.reserve.eq(chunker.reserve),
        ]
        self._spread(m, chunker.o)

        # An inked item is always at the head of its queue by now, since it took a shorter way than its chunk.
        visit = visitor.o.payload
        pipe = Pipeline(m, visitor.o.valid)
        place, item = pipe.stage(visit.place, Mux(visit.inked, items.o.payload, 0))
        m.d.comb += [
            visitor.room.eq(self.room),
            self.reserve.eq(visitor.reserve),
            items.o.ready.eq(visitor.o.valid & visit.inked),
            self.o.valid.eq(pipe.valid),
            self.o.payload.place.eq(place),
            self.o.payload.item.eq(item),
        ]
        return m

    def _spread(self, m: Module, chunks: stream.Interface) -> None:
        """Queues the chunks that have any visits."""
        m.submodules.ages = ages = self._ages
        m.d.comb += [
            ages.i.valid.eq(chunks.valid),
            ages.i.payload.place.eq(chunks.payload.place),
            ages.i.payload.place.last.eq(0),  # unlike a marker, a row's last chunk has a state
            ages.i.payload.item.eq(chunks.payload.inked),
        ]
        pipe = Pipeline(m, chunks.valid)
        chunk = pipe.carry(chunks.payload)
        pipe.skip(ages.latency)

        near = self._reached(m, pipe.valid, chunk().place.first, self._down, self._right)
        inner = self._reached(m, pipe.valid, chunk().place.first, *self._core) if self._core else Const(_WHOLE)
        pipe.skip(1)

        outer = pipe.carry(Mux(self.dense, 0, ~inner))
        place = chunk().place
        wanted, marker = pipe.stage(Mux(self.dense | place.top, _WHOLE, near | place.first), _marker(chunk()))
        beyond = Cat(marker[:x].any() for x in range(CHUNK))
        (visits,) = pipe.stage(wanted & ~beyond | marker)

        queue, kept = self._visits, wire(m, visits.any(), "kept")
        m.d.comb += [
            queue.cancel.eq(pipe.valid & ~kept),
            queue.i.valid.eq(pipe.valid & kept),
            queue.i.payload.place.eq(chunk().place),
            queue.i.payload.inked.eq(chunk().inked),
            queue.i.payload.visits.eq(visits),
            queue.i.payload.outer.eq(outer()),
        ]

    def _reached(self, m: Module, valid: Value, first: Value, down: int, right: int) -> Value:
        """A stage later, marks the positions that have ink at most ``down`` rows above and ``right`` to their left."""
        seen = self._ages.o.payload
        recent = seen.inked | at_least(m, list(seen.ages), Const(self._down - down + 1))[:CHUNK]
        row = slide(m, valid, first, recent, right)
        return Cat(row[x : x + right + 1].any() for x in range(CHUNK))


def _marker(chunk: data.View) -> Value:
    return Mux(chunk.place.last, 1 << chunk.stop, 0)


class _Ages(RowState):
    """For each position of a chunk, the rows for which it must still be visited, bit-sliced."""

    def __init__(self, config: Config, down: int, lengths: Sequence[int]) -> None:
        self._down = down
        ages = data.ArrayLayout(CHUNK, down.bit_length())
        super().__init__(config, CHUNK, data.StructLayout({"ages": ages, "inked": CHUNK}), lengths)

    def next_state(self, m: Module, seen: data.View) -> Value:
        lower, expired = subtract(m, list(seen.ages), [Const(_WHOLE, CHUNK)])
        kept = [word & ~expired for word in lower]
        return Cat(word | seen.inked if self._down >> bit & 1 else word & ~seen.inked for bit, word in enumerate(kept))

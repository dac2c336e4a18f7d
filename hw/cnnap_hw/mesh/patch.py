"""The words of a patch, and the square of them that each part can reach."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import Config
from cnnap_hw.cmm.rows import RowMemory
from cnnap_hw.mesh.layouts import patch_words, size_layout
from cnnap_hw.pipeline import Pipeline, flow, register
from cnnap_hw.scan.layouts import word_layout


class Patch(wiring.Component):
    """Stores the words on ``i``. Whenever it is ``allowed`` to and has the next part's words, it gives a row a cycle.

    Neighbouring parts share all but ``step`` columns of words, so only those are read, as one entry of the memory,
    and the others are remembered. ``begun`` pulses as a part starts, and ``last`` marks its bottom row, which
    ``ending`` announces 3 cycles ahead.
    """

    def __init__(self, config: Config) -> None:
        self._config, mesh = config, config.mesh
        self._entry = data.ArrayLayout(word_layout(config), mesh.step)
        self._shared = (mesh.reach - 1) // mesh.step
        self._depth = max(
            (columns + self._shared) * (mesh.step * (min(mesh.max_parts // columns, mesh.max_side) - 1) + mesh.reach)
            for columns in range(1, min(mesh.max_side, mesh.max_parts) + 1)
        )
        row = data.StructLayout({"words": data.ArrayLayout(word_layout(config), mesh.reach), "last": 1})
        super().__init__(
            {
                "size": In(size_layout(mesh)),
                "i": In(patch_words(config)),
                "allowed": In(1),
                "begun": Out(1),
                "ending": Out(1),
                "o": Out(flow(row)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.entries = entries = RowMemory(self._entry.size, self._depth)
        self._fetch(m, entries, self._store(m, entries))
        return m

    def _store(self, m: Module, entries: RowMemory) -> Value:
        """The result pulses when a row of words has been written."""
        mesh, lead = self._config.mesh, self._config.patch_lead
        final = register(m, mesh.step * self.size.columns + (lead + mesh.reach - mesh.step - 1), 1, "final")
        x, rows_begun = Signal(len(final) + 1), Signal(range(lead + 2))
        pipe = Pipeline(m, self.i.valid)
        with m.If(pipe.valid):
            m.d.sync += x.eq(Mux(self.i.payload.first, 0, x + 1))
            with m.If(self.i.payload.first & (rows_begun <= lead)):
                m.d.sync += rows_begun.eq(rows_begun + 1)
        (word,) = pipe.stage(self.i.payload.word)
        word, wanted, ends_row = pipe.stage(word, (rows_begun > lead) & (x >= lead) & (x <= final), x == final)

        entry, lane, write = Signal(self._entry), Signal(range(mesh.step)), entries.write
        m.d.sync += write.valid.eq(0)
        with m.If(pipe.valid & wanted):
            full = ends_row | (lane == mesh.step - 1)
            m.d.sync += [lane.eq(Mux(full, 0, lane + 1)), write.valid.eq(full)]
            for n in range(mesh.step):
                with m.If(lane == n):
                    m.d.sync += entry[n].eq(word)
        address = Signal(range(self._depth))
        with m.If(write.valid):
            m.d.sync += address.eq(address + 1)
        m.d.comb += [write.payload.address.eq(address), write.payload.data.eq(entry)]
        stored = Signal()
        m.d.sync += stored.eq(pipe.valid & wanted & ends_row)
        return stored

    def _fetch(self, m: Module, entries: RowMemory, stored: Value) -> None:
        mesh = self._config.mesh
        stride = register(m, self.size.columns + self._shared, 1, "stride")
        last_entry = register(m, stride - 1, 1, "last_entry")
        to_next_row = register(m, (mesh.step - 1) * stride + 1, 1, "to_next_row")
        top, address = Signal(range(self._depth)), entries.read.payload
        entry, dy, for_part = Signal(len(stride)), Signal(range(mesh.reach)), Signal()

        pipe = Pipeline(m, entries.read.valid)
        is_last = dy == mesh.reach - 1
        m.d.comb += self.ending.eq(pipe.valid & is_last & for_part)

        # Rows of words beyond those that this row of parts needs. The count is late, but by less than a part takes.
        spare = Signal(range(-mesh.reach, mesh.step * mesh.max_side), init=-mesh.reach)
        moves_down = Signal()
        m.d.sync += [spare.eq(spare + stored - Mux(moves_down, mesh.step, 0)), moves_down.eq(0)]

        with m.If(pipe.valid & ~is_last):
            m.d.sync += [dy.eq(dy + 1), address.eq(address + stride)]
        with m.Elif(self.allowed & (spare >= 0)):
            # The first entries of a row of parts only fill the memory of shared words.
            m.d.comb += self.begun.eq(entry >= self._shared)
            m.d.sync += [pipe.valid.eq(1), dy.eq(0), address.eq(top), for_part.eq(self.begun)]
            m.d.sync += [entry.eq(entry + 1), top.eq(top + 1)]
            with m.If(entry == last_entry):
                m.d.sync += [entry.eq(0), top.eq(top + to_next_row), moves_down.eq(1)]
        with m.Else():
            m.d.sync += pipe.valid.eq(0)

        wanted, last = pipe.carry(for_part), pipe.carry(is_last)
        pipe.skip(entries.latency)
        remembered = [Signal(self._shared * self._entry.size, reset_less=True) for _ in range(mesh.reach)]
        row = Cat(remembered[0], entries.o.payload)
        with m.If(pipe.valid):
            moved = [*remembered[1:], row[self._entry.size :]]
            m.d.sync += [old.eq(new) for old, new in zip(remembered, moved, strict=True)]
        (row,) = pipe.stage(row)
        m.d.comb += [
            self.o.valid.eq(pipe.valid & wanted()),
            self.o.payload.words.eq(row),
            self.o.payload.last.eq(last()),
        ]

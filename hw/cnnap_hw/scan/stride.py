"""Which pixels are the bottom right corner of a window."""

from math import gcd

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BEAT, Config
from cnnap_hw.cmm.threshold import lowest
from cnnap_hw.pipeline import flow, register, wire
from cnnap_hw.scan.history import ROW_SPACING
from cnnap_hw.scan.layouts import beat_layout, place_layout, placed


def corner_columns(config: Config) -> range:
    """The pixels of a beat at which a window can end."""
    step = gcd(config.words.pitch, config.mesh.pitch, BEAT)
    return range(step - 1, BEAT, step)


class Strider(wiring.Component):
    """Spends a cycle on each window that ends in a beat, or one cycle if none does, while there is ``room``.

    ``beat`` carries each beat in its first cycle. ``corner`` carries each window's last column in that beat,
    and its place among the cells. ``held`` is set while it waits for room.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        beat = beat_layout(config)
        super().__init__(
            {
                "patch": In(1),
                "room": In(1),
                "held": Out(1),
                "i": In(stream.Signature(placed(config, pixels=beat))),
                "beat": Out(flow(placed(config, item=beat))),
                "corner": Out(flow(placed(config, column=range(BEAT)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        taken = wire(m, self.i.valid & self.i.ready, "taken")
        beat = register(m, self.i.payload, taken, "beat")
        cell = Signal(place_layout(self._config))
        # A beat is ``live`` once it may go on, and has ``more`` while this cycle will not be its last.
        full, live, fresh, more, corners = Signal(), Signal(), Signal(), Signal(), Signal(BEAT)

        going = wire(m, live & self.room, "going")
        later = _without_lowest(m, corners)
        with m.If(going):
            m.d.sync += [full.eq(more), live.eq(more), fresh.eq(0)]
            m.d.sync += [corners.eq(later), more.eq(_without_lowest(m, later).any())]
            with m.If(corners.any()):
                m.d.sync += cell.first.eq(0)

        # After a row too short to give the history its spacing, the next one pauses.
        row_starts, pause = Signal(ROW_SPACING - 1), Signal(ROW_SPACING - 1)
        m.d.sync += pause.eq(pause >> 1)
        with m.If(pause[0]):
            m.d.sync += live.eq(1)

        place = self.i.payload.place
        has_windows, top = self._count_rows(m, taken, place)
        marks = wire(m, self._count_beats(m, taken, place), "marks")
        with m.If(taken):
            crowded = place.first & row_starts.any()
            m.d.sync += [
                full.eq(1),
                live.eq(~crowded),
                fresh.eq(1),
                more.eq(has_windows & _without_lowest(m, marks).any()),
                corners.eq(Mux(has_windows, marks, 0)),
                row_starts.eq(Cat(place.first, row_starts)),
                pause.eq(crowded << len(pause) - 1),
            ]
            with m.If(place.first):
                m.d.sync += [cell.eq(place), cell.top.eq(top)]

        m.d.comb += [
            self.i.ready.eq(~full | going & ~more),
            self.held.eq(full & ~self.room),
            self.beat.valid.eq(going & fresh),
            self.beat.payload.eq(beat),
            self.corner.valid.eq(going & (corners.any() | cell.end)),
            self.corner.payload.place.eq(cell),
            self.corner.payload.column.eq(lowest(m, corners)),
        ]
        return m

    def _count_rows(self, m: Module, taken: Value, place: data.View) -> tuple[Value, Value]:
        """Whether windows end in the row of the beat on offer, and whether they are their level's first."""
        config = self._config
        pitch = Mux(self.patch, config.mesh.pitch, config.words.pitch)
        state = data.StructLayout({"phase": range(max(config.mesh.pitch, config.words.pitch)), "begun": 1})
        states = Array(Signal(state.size, name="rows") for _ in range(config.pyramid.levels))
        before = state(wire(m, Mux(place.top, 0, states[place.level]), "before"))
        due = wire(m, before.phase == pitch - 1, "due")
        after = Signal(state)
        m.d.comb += [after.phase.eq(Mux(due, 0, before.phase + 1)), after.begun.eq(before.begun | due)]
        starts = taken & place.first
        with m.If(starts):
            m.d.sync += states[place.level].eq(after)
        return Mux(place.first, due, register(m, due, starts)) & ~place.end, ~before.begun

    def _count_beats(self, m: Module, taken: Value, place: data.View) -> Value:
        """Marks the columns at which windows end in the beat on offer. The marks repeat every few beats."""
        patterns = []
        for pitch in (self._config.mesh.pitch, self._config.words.pitch):
            period = pitch // gcd(pitch, BEAT)
            marks = [sum(((n * BEAT + x + 1) % pitch == 0) << x for x in range(BEAT)) for n in range(period)]
            count = Signal(range(period), name="beats")
            phase = Mux(place.first, 0, count)
            with m.If(taken):
                m.d.sync += count.eq(Mux(phase == period - 1, 0, phase + 1))
            patterns.append(Array(marks)[phase])
        return Mux(self.patch, *patterns)


def _without_lowest(m: Module, marks: Value) -> Value:
    """``marks & (marks - 1)`` with no carry chain, which would hide from synthesis the marks that are never set."""
    return wire(m, marks & Cat(marks[:x].any() for x in range(len(marks))), "later")

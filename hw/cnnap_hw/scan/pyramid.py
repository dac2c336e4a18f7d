"""Every level of the pyramid, in one pass over the top level."""

from amaranth import Array, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from cnnap.spec.config import Config
from cnnap_hw.pipeline import Pipeline, wire
from cnnap_hw.queue import Queue
from cnnap_hw.scan.layouts import Mode, beat_layout, job_layout, max_beats, place_layout, placed
from cnnap_hw.scan.reduce import GROUP, Reducer


class Pyramid(wiring.Component):
    """Gives each row of the top level, followed by the rows of lower levels that it completes.

    A row goes out and through the reducer together. The reduced row waits in a queue, and goes next.

    One beat a cycle, and about four cycles between rows. ``starved`` is set while it waits for ``i``.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        beat = beat_layout(config)
        super().__init__(
            {
                "job": In(job_layout(config)),
                "starved": Out(1),
                "i": In(stream.Signature(data.StructLayout({"end": 1, "pixels": beat}))),
                "o": Out(stream.Signature(placed(config, pixels=beat))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, job = self._config, self.job
        m.submodules.reducer = reducer = Reducer(config)
        m.submodules.reduced = reduced = Queue(beat_layout(config), 1 << ceil_log2(max(max_beats(config)) + 4))
        m.submodules.out = out = Queue(self.o.payload.shape(), 16)
        wiring.connect(m, reducer.o, reduced.i)
        wiring.connect(m, out.o, wiring.flipped(self.o))
        m.d.comb += reduced.reserve.eq(reducer.o.valid)

        place = Signal(place_layout(config))
        level, from_input = place.level, Signal(init=1)
        row_phases = Array(Signal(range(GROUP), name="row_phase") for _ in job.beats)
        begun = Array(Signal(name="begun") for _ in job.beats)
        row_phase, beat_phase = Signal(range(GROUP)), Signal(range(GROUP))
        reduces = Signal()
        # Beats of this row still to pass, and of the reduced row still to make; the flags say that any are left.
        to_pass, to_make = Signal.like(job.beats[0]), Signal.like(job.beats[0])
        passing, making = Signal(), Signal()

        passes = wire(m, passing & out.room & Mux(from_input, self.i.valid, reduced.o.valid), "passes")
        steps = wire(m, passes | ~passing & making, "steps")
        wanted = making & (beat_phase != 0)
        with m.If(passes):
            m.d.sync += [to_pass.eq(to_pass - 1), passing.eq(to_pass != 1), place.first.eq(0)]
        with m.If(steps):
            m.d.sync += beat_phase.eq(Mux(beat_phase == GROUP - 1, 0, beat_phase + 1))
            with m.If(wanted):
                m.d.sync += [to_make.eq(to_make - 1), making.eq(to_make != 1)]

        with m.FSM():
            with m.State("between rows"), m.If(~from_input | self.i.valid):
                end = from_input & self.i.payload.end
                deeper = (row_phases[level] != 0) & (level + 1 < job.levels) & (job.mode != Mode.PATCH) & ~end
                m.d.sync += [
                    place.top.eq(~begun[level]),
                    place.first.eq(1),
                    place.end.eq(end),
                    row_phase.eq(row_phases[level]),
                    beat_phase.eq(0),
                    to_pass.eq(Mux(end, 1, job.beats[level])),
                    to_make.eq(Array([*list(job.beats)[1:], 0])[level]),
                    passing.eq(1),
                    making.eq(deeper),
                    reduces.eq(deeper),
                ]
                m.next = "row"
            with m.State("row"), m.If(~passing & ~making):
                m.d.sync += [
                    row_phases[level].eq(Mux(row_phase == GROUP - 1, 0, row_phase + 1)),
                    begun[level].eq(1),
                    level.eq(Mux(reduces, level + 1, 0)),
                    from_input.eq(~reduces),
                ]
                with m.If(place.end):
                    m.d.sync += [state.eq(0) for state in (*row_phases, *begun)]
                m.next = "between rows"

        step = Signal.like(reducer.i.payload)
        m.d.comb += [
            self.i.ready.eq(passing & out.room & from_input),
            reduced.o.ready.eq(passing & out.room & ~from_input),
            self.starved.eq(from_input & ~self.i.valid),
            out.reserve.eq(passes),
            step.place.eq(place),
            step.pixels.eq(Mux(from_input, self.i.payload.pixels, reduced.o.payload)),
            step.beyond.eq(~passing),
            step.wanted.eq(wanted),
            step.row_phase.eq(row_phase),
            step.beat_phase.eq(beat_phase),
        ]
        pipe = Pipeline(m, steps)
        (step,) = pipe.stage(step)
        m.d.comb += [
            reducer.i.valid.eq(pipe.valid),
            reducer.i.payload.eq(step),
            out.i.valid.eq(pipe.valid & ~step.beyond),
            out.i.payload.place.eq(step.place),
            out.i.payload.pixels.eq(step.pixels),
        ]
        return m

"""Six rows of six pixels become five of five."""

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BEAT, REDUCE_WEIGHTS, Config
from cnnap_hw.pipeline import Pipeline, flow, quotient, register
from cnnap_hw.scan.history import RowHistory, slide
from cnnap_hw.scan.layouts import beat_layout, job_layout, max_beats, placed, spot_layout, spotted

GROUP = len(REDUCE_WEIGHTS) + 1
"""Rows and beats go in groups of this many. Each but a group's first completes a reduced one."""


class Reducer(wiring.Component):
    """Makes the sparse rows of the next level from a Spreader's visits. ``deepest`` pulses after a row that makes none.

    A row's marker stands for the blank beat past its end, and the reduced row's marker takes the idle cycle after it.

    Latency 8 cycles; one beat a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        beat = beat_layout(config)
        super().__init__(
            {
                "job": In(job_layout(config)),
                "deepest": Out(1),
                "i": In(flow(placed(config, item=beat))),
                "o": Out(flow(spotted(config, beat))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, beat = self._config, beat_layout(self._config)
        m.submodules.history = history = RowHistory(config, beat, 1, max_beats(config))
        wiring.connect(m, wiring.flipped(self.i), history.i)
        pipe = Pipeline(m, self.i.valid)
        place = pipe.carry(self.i.payload.place)
        pipe.skip(1)

        phases = Array(Signal(range(GROUP), name="row_phase") for _ in range(config.pyramid.levels))
        group, row_phase = pipe.stage(
            quotient(place().x, GROUP), Mux(place().top | place().end, 0, phases[place().level])
        )
        # The idle cycle after a marker leaves time for this.
        with m.If(pipe.valid & place().last):
            m.d.sync += phases[place().level].eq(Mux(row_phase == GROUP - 1, 0, row_phase + 1))
        beat_phase, x, row_weight, reduces = map(
            pipe.carry,
            (
                (place().x - (group << 2) - (group << 1))[:3],
                (place().x - group - 1)[: len(place().x)],
                Value.cast(Array([0, *REDUCE_WEIGHTS])[row_phase]),
                (row_phase != 0) & (place().level + 1 < self.job.levels),
            ),
        )
        pipe.skip(1)
        assert pipe.latency == history.latency

        blended = Cat(_blend(above, below, row_weight()) for above, below in zip(*history.o.payload, strict=True))
        pixels = slide(m, pipe.valid, 0, Mux(place().last, 0, blended), beat.size)
        pipe.skip(1)

        length = pipe.carry(Value.cast(Array([*list(self.job.beats)[1:], 0])[place().level]))
        operands = pipe.stage(*self._operands(data.ArrayLayout(beat.elem_shape, 2 * BEAT)(pixels), beat_phase()))
        reduced, wanted = pipe.stage(
            Cat(_blend(*operands[3 * x : 3 * x + 3]) for x in range(BEAT)),
            reduces() & (beat_phase() != 0) & (x() < length()),
        )
        reduced, inked = pipe.stage(reduced, wanted & reduced.any())

        spot, closing = Signal(spot_layout(config)), Signal()
        m.d.sync += closing.eq(pipe.valid & place().last & reduces())
        m.d.sync += self.deepest.eq(pipe.valid & place().last & ~reduces())
        m.d.comb += [spot.level.eq(place().level + 1), spot.x.eq(Mux(closing, length(), x())), spot.last.eq(closing)]
        m.d.sync += self.o.valid.eq(pipe.valid & inked | closing)
        m.d.comb += self.o.payload.eq(register(m, Cat(spot, reduced), pipe.valid | closing, "beat"))
        return m

    @staticmethod
    def _operands(pixels: data.View, phase: Value) -> list[Value]:
        """Left pixel, right pixel and weight for each output, from the last two beats."""
        operands = []
        for x in range(BEAT):
            choices = []
            for earlier in range(GROUP - 1):
                group, k = divmod(earlier * BEAT + x, GROUP - 1)
                left = group * GROUP + k - earlier * BEAT
                choices.append((pixels[left], pixels[left + 1], REDUCE_WEIGHTS[k]))
            operands += [Value.cast(Array([options[0], *options])[phase]) for options in zip(*choices, strict=True)]
        return operands


def _blend(a: Value, b: Value, weight: Value) -> Value:
    """(a * (8 - weight) + b * weight + 4) >> 3 with no multiplier, since 8 - weight is ~weight + 1."""
    ones, twos, fours = (Mux(bit, b, a) for bit in Value.cast(weight))
    return (a + ones + (twos << 1) + (fours << 2) + 4)[3 : 3 + len(a)]

"""Six rows of six pixels become five of five."""

from amaranth import Array, Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BEAT, REDUCE_WEIGHTS, Config
from cnnap_hw.pipeline import Pipeline, flow
from cnnap_hw.scan.history import RowHistory, slide
from cnnap_hw.scan.layouts import beat_layout, max_beats, placed

GROUP = len(REDUCE_WEIGHTS) + 1
"""Rows and beats go in groups of this many. Each but a group's first completes a reduced one."""


class Reducer(wiring.Component):
    """Makes beats of the next level. It sees every beat of a level, and as many ``beyond`` a row's end as it needs.

    A beat comes out for each that goes in with ``wanted`` set, which needs both its phases in the group above 0.

    Latency 6 cycles; one beat a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        phase, beat = range(GROUP), beat_layout(config)
        step = placed(config, pixels=beat, beyond=1, wanted=1, row_phase=phase, beat_phase=phase)
        super().__init__({"i": In(flow(step)), "o": Out(flow(beat))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, step = self._config, self.i.payload
        beat = beat_layout(config)
        m.submodules.history = history = RowHistory(config, beat, 1, max_beats(config))
        m.d.comb += [
            history.i.valid.eq(self.i.valid & ~step.beyond),
            history.i.payload.place.eq(step.place),
            history.i.payload.item.eq(step.pixels),
        ]
        pipe = Pipeline(m, self.i.valid)
        beyond, wanted, beat_phase = (pipe.carry(field) for field in (step.beyond, step.wanted, step.beat_phase))
        row_weight = pipe.carry(Array([0, *REDUCE_WEIGHTS])[step.row_phase])
        pipe.skip(history.latency)

        blended = Cat(_blend(above, below, row_weight()) for above, below in zip(*history.o.payload, strict=True))
        pixels = slide(m, pipe.valid, 0, Mux(beyond(), 0, blended), beat.size)
        pipe.skip(1)

        operands = pipe.stage(*self._operands(data.ArrayLayout(beat.elem_shape, 2 * BEAT)(pixels), beat_phase()))
        (reduced,) = pipe.stage(Cat(_blend(*operands[3 * x : 3 * x + 3]) for x in range(BEAT)))
        m.d.comb += [self.o.valid.eq(pipe.valid & wanted()), self.o.payload.eq(reduced)]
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

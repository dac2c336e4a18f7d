"""The 3 x 3 binomial blur."""

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import BEAT, Config
from cnnap_hw.pipeline import Pipeline, flow
from cnnap_hw.scan.history import RowHistory, slide
from cnnap_hw.scan.layouts import beat_layout, max_beats, placed


class Blur(wiring.Component):
    """Weighs each pixel and the two before it by 1, 2, 1: down the columns, and then along the rows.

    Latency 5 cycles; one beat a cycle.
    """

    latency = RowHistory.latency + 2

    def __init__(self, config: Config) -> None:
        self._config = config
        beats = flow(placed(config, item=beat_layout(config)))
        super().__init__({"i": In(beats), "o": Out(beats)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, bits = self._config, self._config.pyramid.grey_bits
        m.submodules.history = history = RowHistory(config, beat_layout(config), 2, max_beats(config))
        wiring.connect(m, wiring.flipped(self.i), history.i)
        pipe = Pipeline(m, self.i.valid)
        place = pipe.carry(self.i.payload.place)
        pipe.skip(history.latency)

        down = Cat(_weigh(*column) for column in zip(*history.o.payload, strict=True))
        row = slide(m, pipe.valid, place().first, down, 2 * bits)
        pipe.skip(1)

        (along,) = pipe.stage(Cat(_weigh(*(row.word_select(x + n, bits) for n in range(3))) for x in range(BEAT)))
        m.d.comb += [self.o.valid.eq(pipe.valid), self.o.payload.place.eq(place()), self.o.payload.item.eq(along)]
        return m


def _weigh(a: Value, b: Value, c: Value) -> Value:
    return (a + (b << 1) + c + 2)[2 : 2 + len(a)]

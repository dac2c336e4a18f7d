"""The input pattern, kept so that it can be gone through once for each slice of the memory."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.cmm.rows import RowMemory
from cnnap_hw.pipeline import Pipeline, flow


class Pattern(wiring.Component):
    """Lists the ``length`` row numbers that have come on ``i`` since ``clear``.

    ``replay`` sends them on ``o``, each followed by ``gap`` idle cycles. ``ended`` pulses after the last.
    """

    def __init__(self, rows: int, max_gap: int) -> None:
        self._rows = rows
        super().__init__(
            {
                "clear": In(1),
                "i": In(flow(range(rows))),
                "length": Out(range(rows + 1)),
                "replay": In(1),
                "gap": In(range(max_gap + 1)),
                "o": Out(flow(range(rows))),
                "ended": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.numbers = numbers = RowMemory(len(self.i.payload), self._rows)
        m.d.comb += [
            numbers.write.valid.eq(self.i.valid),
            numbers.write.payload.address.eq(self.length),
            numbers.write.payload.data.eq(self.i.payload),
        ]
        m.d.sync += self.length.eq(Mux(self.clear, 0, self.length + self.i.valid))

        index, pause, playing = Signal.like(self.length), Signal.like(self.gap), Signal()
        end = Pipeline(m, playing & (index == self.length))
        m.d.comb += numbers.read.payload.eq(index)
        with m.If(self.replay):
            m.d.sync += [index.eq(0), pause.eq(0), playing.eq(1)]
        with m.Elif(end.valid):
            m.d.sync += playing.eq(0)
        with m.Elif(pause != 0):
            m.d.sync += pause.eq(pause - 1)
        with m.Elif(playing):
            m.d.comb += numbers.read.valid.eq(1)
            m.d.sync += [index.eq(index + 1), pause.eq(self.gap)]
        end.skip(numbers.latency)
        m.d.comb += [self.o.valid.eq(numbers.o.valid), self.o.payload.eq(numbers.o.payload), self.ended.eq(end.valid)]
        return m

"""The commands that fill CMM 1 and CMM 2."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from cnnap.spec.commands import WORD_BITS, Opcode
from cnnap.spec.config import Config
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.bus.unit import argument, ending_states, unit_ports, within
from cnnap_hw.pipeline import register
from cnnap_hw.scan.layouts import LOAD, Table


class LoadUnit(wiring.Component):
    """Counts a load's words, and marks each with its table. It is done when the scanner has taken them all."""

    opcodes = (Opcode.LOAD_VOCABULARY, Opcode.LOAD_BANK)

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__({**unit_ports(), "load": Out(stream.Signature(LOAD))})

    def elaborate(self, platform: object) -> Module:
        m, words, votes = Module(), self._config.words, self._config.votes
        m.submodules.buffer = buffer = SkidBuffer(LOAD)
        wiring.connect(m, buffer.o, wiring.flipped(self.load))
        vocabulary_words = (words.tuples << words.tuple_bits) * words.columns // WORD_BITS
        bank_words = votes.rows * votes.columns * words.columns
        floor_words = -(-votes.planes // (WORD_BITS // 8))
        most_levels = self._config.pyramid.levels

        levels = argument(self.request, Opcode.LOAD_BANK, "levels")
        is_bank = register(m, self.request.opcode == Opcode.LOAD_BANK, 1, "is_bank")
        fits = register(m, within(levels, 1, most_levels), 1, "fits")
        table, first = Signal(Table), Signal(init=1)
        left = Signal(range(max(vocabulary_words, bank_words, most_levels * floor_words)))
        m.d.comb += [
            buffer.i.payload.table.eq(table),
            buffer.i.payload.first.eq(first),
            buffer.i.payload.data.eq(self.i.payload),
        ]

        with m.FSM():
            with m.State("idle"):
                m.d.sync += table.eq(Mux(is_bank, Table.BANK, Table.VOCABULARY))
                m.d.sync += left.eq(Mux(is_bank, bank_words - 1, vocabulary_words - 1))
                with m.If(self.start & is_bank & ~fits):
                    m.next = "refused"
                with m.Elif(self.start):
                    m.next = "words"

            with m.State("words"):
                m.d.comb += [buffer.i.valid.eq(self.i.valid), self.i.ready.eq(buffer.i.ready)]
                with m.If(self.i.valid & self.i.ready):
                    m.d.sync += [first.eq(0), left.eq(left - 1)]
                    with m.If(left == 0):
                        m.next = "next table"

            with m.State("next table"):
                with m.If(table == Table.BANK):
                    m.d.sync += [table.eq(Table.FLOORS), first.eq(1)]
                    m.d.sync += left.eq(levels[: most_levels.bit_length()] * floor_words - 1)
                    m.next = "words"
                with m.Elif(~self.load.valid & self.load.ready):
                    m.next = "done"

            ending_states(m, self)
        return m

"""Reduces a streamed table of parts to the displacements at which each part finds a word that it accepts."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.config import Config
from cnnap_hw.mesh.layouts import THRESHOLDS, part_writes, patch_words, size_layout
from cnnap_hw.mesh.patch import Patch
from cnnap_hw.pipeline import Pipeline, register
from cnnap_hw.ram import Ram

_BIT = (BUS_BITS - 1).bit_length()


class Matcher(wiring.Component):
    """Takes a patch's ``words``, and meanwhile exactly one ``table``. Writes each part's thresholds and matches.

    Two parts are held at a time: one arrives while the other is matched, a row of displacements a cycle.
    """

    def __init__(self, config: Config) -> None:
        self._config, mesh = config, config.mesh
        self._slices = config.words.columns // BUS_BITS
        super().__init__(
            {
                "size": In(size_layout(mesh)),
                "words": In(patch_words(config)),
                "table": In(stream.Signature(BUS_BITS)),
                "thresholds": Out(part_writes(mesh, THRESHOLDS)),
                "matches": Out(part_writes(mesh, mesh.reach**2)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, mesh = Module(), self._config.mesh
        m.submodules.patch = patch = Patch(self._config)
        m.d.comb += patch.size.eq(self.size)
        wiring.connect(m, wiring.flipped(self.words), patch.i)

        # A copy of the two parts for each column number that is looked up in a cycle.
        columns = [column for word in patch.o.payload.words for column in word]
        copies = [Ram(BUS_BITS, 2 * self._slices) for _ in columns]
        m.submodules += copies
        # The next part's header and the stages on its way keep it from the copies until their last look-up.
        arrived = self._receive(m, copies, patch.ending)
        waiting, half = Signal(range(3)), Signal()
        m.d.sync += waiting.eq(waiting + arrived - patch.begun)
        m.d.sync += half.eq(half ^ (patch.o.valid & patch.o.payload.last))
        m.d.comb += patch.allowed.eq(waiting.any())

        pipe = Pipeline(m, patch.o.valid)
        last = pipe.carry(patch.o.payload.last)
        for copy, column in zip(copies, columns, strict=True):
            m.d.comb += [copy.read.valid.eq(pipe.valid), copy.read.payload.eq(Cat(half, column[_BIT:]))]
        bits = pipe.stage(*(column[:_BIT] for column in columns))
        (found,) = pipe.stage(Cat(copy.data.bit_select(bit, 1) for copy, bit in zip(copies, bits, strict=True)))
        points, match = self._config.words.points, Signal(mesh.reach**2, reset_less=True)
        with m.If(pipe.valid):
            row = [found.word_select(dx, points).all() for dx in range(mesh.reach)]
            m.d.sync += match.eq(Cat(match[mesh.reach :], *row))
        pipe.skip(1)

        matched = Signal.like(self.size.parts)
        with m.If(self.matches.valid):
            m.d.sync += matched.eq(matched + 1)
        m.d.sync += self.done.eq(matched == self.size.parts)
        m.d.comb += [
            self.matches.valid.eq(pipe.valid & last()),
            self.matches.payload.address.eq(matched),
            self.matches.payload.data.eq(match),
        ]
        return m

    def _receive(self, m: Module, copies: list[Ram], released: Value) -> Value:
        """Fills the copies. The result pulses with a part's last word."""
        part, position, held = Signal.like(self.size.parts), Signal(range(self._slices + 1)), Signal(range(3))
        pipe = Pipeline(m, self.table.valid & self.table.ready)
        completes = pipe.valid & (position == self._slices)
        final = register(m, self.size.parts - 1, 1, "final")
        m.d.sync += [held.eq(held + completes - released), self.table.ready.eq(~held[1] & (part != self.size.parts))]
        with m.If(completes):
            m.d.sync += [position.eq(0), part.eq(part + 1), self.table.ready.eq((held == 0) & (part != final))]
        with m.Elif(pipe.valid):
            m.d.sync += position.eq(position + 1)

        word, number, is_header, address = pipe.stage(
            self.table.payload, part, position == 0, Cat(part[0], position - 1)
        )
        m.d.comb += [
            self.thresholds.valid.eq(pipe.valid & is_header),
            self.thresholds.payload.address.eq(number),
            self.thresholds.payload.data.eq(word),
        ]
        for copy in copies:
            write = copy.write
            m.d.comb += [write.valid.eq(pipe.valid & ~is_header), write.payload.address.eq(address)]
            m.d.comb += write.payload.data.eq(word)
        return completes

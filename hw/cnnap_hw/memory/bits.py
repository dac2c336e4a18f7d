"""Goes through the set bits of words."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.pipeline import wire


def number_of(bit: Value) -> Value:
    """The place of the one bit that is set."""
    digits = range((len(bit) - 1).bit_length())
    return Cat((bit & sum(1 << n for n in range(len(bit)) if n >> digit & 1)).any() for digit in digits)


def _several(m: Module, bits: Value) -> Value:
    """Whether more than one bit is set, by folding the word in half, which is shallower than a carry chain."""
    some = Cat(bits, Const(0, (1 << (len(bits) - 1).bit_length()) - len(bits)))
    several = Const(0, len(some))
    while half := len(some) // 2:
        several = wire(m, several[:half] | several[half:] | some[:half] & some[half:], "several")
        some = wire(m, some[:half] | some[half:], "some")
    return several


class SetBits(wiring.Component):
    """Gives each set bit of a word alone, the lowest first, with the word's tag. A word of zeros comes out once.

    ``enough`` drops the rest of the word, as one of its bits is taken. A cycle for each word, and one for each bit.
    """

    def __init__(self, width: int, tag: ShapeLike) -> None:
        item = stream.Signature(data.StructLayout({"bits": width, "tag": tag}))
        super().__init__({"i": In(item), "enough": In(1), "o": Out(item)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        item = Signal.like(self.i.payload, reset_less=True)
        less = wire(m, (item.bits - 1)[: len(item.bits)], "less")
        several = _several(m, item.bits)
        m.d.comb += [
            self.i.ready.eq(~self.o.valid),
            self.o.payload.bits.eq(item.bits & ~less),
            self.o.payload.tag.eq(item.tag),
        ]
        with m.If(~self.o.valid):
            m.d.sync += [item.eq(self.i.payload), self.o.valid.eq(self.i.valid)]
        with m.Elif(self.o.ready):
            m.d.sync += [item.bits.eq(item.bits & less), self.o.valid.eq(several & ~self.enough)]
        return m

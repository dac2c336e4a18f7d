"""The queue that ends a pipeline, and gives it back-pressure."""

from amaranth import Module, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from cnnap_hw.pipeline import flow, register
from cnnap_hw.ram import Ram


class Queue(wiring.Component):
    """A FIFO whose places are reserved in advance, so a pipeline of any latency can feed it without stalling.

    An item may start down the pipeline while ``room`` is set, and pulses ``reserve`` as it does. In that cycle
    or later it either arrives on ``i``, or pulses ``cancel``. ``room`` and ``o`` come straight from registers.

    Latency 3 cycles; one item a cycle. ``depth`` is a power of two, at least 4.
    """

    def __init__(self, shape: ShapeLike, depth: int) -> None:
        self._shape, self._depth = shape, depth
        super().__init__(
            {
                "room": Out(1),
                "reserve": In(1),
                "cancel": In(1),
                "i": In(flow(shape)),
                "o": Out(stream.Signature(shape)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(self._shape, self._depth)

        # One place stays empty, so that equal pointers mean an empty RAM.
        head, tail = (Signal(exact_log2(self._depth), name=name) for name in ("head", "tail"))
        fetched = Signal()
        advance = ~self.o.valid | self.o.ready
        m.d.comb += [
            ram.write.valid.eq(self.i.valid),
            ram.write.payload.address.eq(tail),
            ram.write.payload.data.eq(self.i.payload),
            ram.read.valid.eq((head != tail) & (~fetched | advance)),
            ram.read.payload.eq(head),
            self.o.payload.eq(register(m, ram.data, fetched & advance)),
        ]
        with m.If(self.i.valid):
            m.d.sync += tail.eq(tail + 1)
        with m.If(ram.read.valid):
            m.d.sync += head.eq(head + 1)
        m.d.sync += fetched.eq(ram.read.valid | (fetched & ~advance))
        with m.If(advance):
            m.d.sync += self.o.valid.eq(fetched)

        # The count runs a cycle late and ``room`` two, so three reservations can be made that it has not seen.
        reserved, cancelled, freed = Signal(), Signal(), Signal()
        taken = Signal(range(self._depth))
        m.d.sync += [
            reserved.eq(self.reserve),
            cancelled.eq(self.cancel),
            freed.eq(ram.read.valid),
            taken.eq(taken + reserved - cancelled - freed),
            self.room.eq(taken < self._depth - 3),
        ]
        return m

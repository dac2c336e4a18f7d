"""The rows of a CMM, and their training."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.pipeline import Pipeline, flow, register
from cnnap_hw.ram import Ram


def row_memory_signature(columns: int, rows: int) -> wiring.Signature:
    return wiring.Signature(
        {
            "read": In(flow(range(rows))),
            "write": In(flow(data.StructLayout({"address": range(rows), "data": columns}))),
            "o": Out(flow(columns)),
        }
    )


class RowMemory(wiring.Component):
    """Holds ``rows`` rows of ``columns`` bits. A row must not be read in the cycle that writes it.

    Latency 2 cycles, since block RAM is too slow to feed logic; one read and one write a cycle.
    """

    latency = 2

    def __init__(self, columns: int, rows: int) -> None:
        self._columns, self._rows = columns, rows
        super().__init__(row_memory_signature(columns, rows))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(self._columns, self._rows)
        wiring.connect(m, wiring.flipped(self.read), ram.read)
        wiring.connect(m, wiring.flipped(self.write), ram.write)
        pipe = Pipeline(m, self.read.valid)
        pipe.skip(self.latency)
        # The RAM holds its data between reads, so this register needs no enable.
        m.d.comb += [self.o.valid.eq(pipe.valid), self.o.payload.eq(register(m, ram.data, 1, "row"))]
        return m


class Access(enum.Enum, shape=2):  # type: ignore[call-arg]
    READ = 0
    WRITE = 1
    TRAIN = 2
    """ORs the data into the row."""


class TrainableRows(wiring.Component):
    """Adds training to ``memory``, which is anything with a RowMemory's ports and a ``latency``.

    It never reads and writes in one cycle, so a single-port RAM will do. Reads come out on ``o`` with the memory's
    latency. One read or write a cycle; training a row takes a cycle more than that latency.
    """

    def __init__(self, memory: wiring.Component) -> None:
        self._memory = memory
        self.latency = memory.latency
        fields = memory.write.payload.shape().members
        super().__init__(
            {
                "i": In(stream.Signature(data.StructLayout({"access": Access, **fields}))),
                "o": Out(flow(fields["data"])),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.memory = memory = self._memory
        request, busy = self.i.payload, Signal()
        taken = self.i.valid & ~busy
        pipe = Pipeline(m, taken & (request.access == Access.TRAIN))
        lesson = register(m, request, pipe.valid, "lesson")
        with m.If(pipe.valid):
            m.d.sync += busy.eq(1)
        pipe.skip(self.latency)
        with m.If(pipe.valid):
            m.d.sync += busy.eq(0)

        m.d.comb += [
            self.i.ready.eq(~busy),
            memory.read.valid.eq(taken & (request.access != Access.WRITE)),
            memory.read.payload.eq(request.address),
            memory.write.valid.eq(pipe.valid | taken & (request.access == Access.WRITE)),
            memory.write.payload.address.eq(Mux(busy, lesson.address, request.address)),
            memory.write.payload.data.eq(Mux(busy, lesson.data | memory.o.payload, request.data)),
            self.o.valid.eq(memory.o.valid & ~pipe.valid),
            self.o.payload.eq(memory.o.payload),
        ]
        return m

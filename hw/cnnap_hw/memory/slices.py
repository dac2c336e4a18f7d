"""The commands that go through the general memory a slice at a time."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring

from cnnap.spec.commands import BUS_BITS, PATTERN_HEADER, Opcode
from cnnap.spec.core import MemoryConfig
from cnnap_hw.bus.unit import argument, ending_states, idle_state, unit_ports, within
from cnnap_hw.cmm.rows import Access, TrainableRows
from cnnap_hw.cmm.sums import Counters
from cnnap_hw.memory.pattern import Pattern
from cnnap_hw.memory.threshold import SlicedThreshold
from cnnap_hw.pipeline import Pipeline, register


class SliceEngine(wiring.Component):
    """Loads, reads back, trains and recalls the CMM in ``memory``, which has a RowMemory's ports.

    It sums a slice of a row a cycle. Training one takes a cycle more than the memory's latency.
    """

    opcodes = (Opcode.LOAD_WEIGHTS, Opcode.READ_WEIGHTS, Opcode.TRAIN, Opcode.SUMS, Opcode.WILLSHAW, Opcode.N_POINT)

    def __init__(self, config: MemoryConfig, memory: wiring.Component) -> None:
        self._config, self._memory = config, memory
        super().__init__(unit_ports())

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        m.submodules.rows = rows = TrainableRows(self._memory)
        m.submodules.pattern = pattern = Pattern(config.rows, rows.latency)
        m.submodules.counters = counters = Counters(BUS_BITS, config.rows)
        m.submodules.threshold = threshold = SlicedThreshold(config.rows)

        loading, reading, training, summing, _, by_points = (
            register(m, self.request.opcode == opcode, 1, opcode.name.lower()) for opcode in self.opcodes
        )
        # The first argument counts the rows of a block, or the patterns of a batch.
        items, slices = (argument(self.request, Opcode.TRAIN, name) for name in ("patterns", "slices"))
        fits = register(m, within(slices, 1, config.slices) & (~(loading | reading) | (items <= config.rows)), 1)
        item, slice_ = Signal.like(items), Signal(range(config.slices))
        last_slice = slice_ == register(m, (slices - 1)[: len(slice_)], 1)
        header = Signal(data.StructLayout(PATTERN_HEADER))
        word = Signal(BUS_BITS)
        plane = Signal(range(len(counters.o.payload)))

        row = Mux(loading | reading, item, pattern.o.payload)
        leaves_no_gaps = config.slices.bit_count() == 1
        address = Cat(slice_, row) if config.is_wide or leaves_no_gaps else row * config.slices + slice_

        end = Pipeline(m, pattern.ended)
        end.skip(rows.latency)
        m.d.comb += [
            pattern.gap.eq(Mux(training, rows.latency, 0)),
            pattern.i.payload.eq(word),
            rows.i.valid.eq(pattern.o.valid),
            rows.i.payload.access.eq(Mux(loading, Access.WRITE, Mux(training, Access.TRAIN, Access.READ))),
            rows.i.payload.address.eq(address),
            rows.i.payload.data.eq(word),
            # Every sum ends with a row of zeros, so that an empty pattern has one too.
            counters.i.valid.eq(rows.o.valid | end.valid),
            counters.i.payload.row.eq(Mux(end.valid, 0, rows.o.payload)),
            counters.i.payload.last.eq(end.valid),
            threshold.by_points.eq(by_points),
            threshold.setting.eq(header.threshold),
            threshold.ceiling.eq(pattern.length),
            threshold.i.payload.sums.eq(counters.o.payload),
            threshold.i.payload.last.eq(last_slice),
        ]
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += word.eq(self.i.payload)

        def take(then: str) -> None:
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid):
                m.next = then

        def next_slice(again: Signal | int = 0) -> None:
            m.d.sync += slice_.eq(Mux(last_slice, 0, slice_ + 1))
            m.next = "slice"
            with m.If(last_slice & (again == 0)):
                m.d.sync += item.eq(item + 1)
                m.next = "item"

        with m.FSM():
            idle_state(m, self, fits, then="item")

            with m.State("item"):
                m.d.comb += pattern.clear.eq(1)
                with m.If(item == items):
                    m.next = "done"
                with m.Elif(loading | reading):
                    m.next = "slice"
                with m.Else():
                    m.next = "header"

            with m.State("header"):
                m.d.sync += header.eq(self.i.payload)
                take("list")

            with m.State("list"):
                with m.If(header.count > config.rows):
                    m.next = "refused"
                with m.Elif(pattern.length == header.count):
                    m.d.comb += threshold.begin.eq(1)
                    m.next = "slice"
                with m.Else():
                    m.next = "row"

            with m.State("row"):
                take("append")

            with m.State("append"):
                m.d.comb += pattern.i.valid.eq(1)
                m.next = "list"
                with m.If(word >= config.rows):
                    m.next = "refused"

            with m.State("slice"):
                with m.If(loading | training):
                    take("access")
                with m.Else():
                    m.next = "access"

            with m.State("access"):
                # Most slices of a wide output are blank, and teach nothing.
                passed_over = loading | (training & (word == 0) if config.is_wide else 0)
                m.d.comb += [rows.i.valid.eq(loading | reading), pattern.replay.eq(~passed_over & ~reading)]
                m.next = "wait"
                with m.If(passed_over):
                    next_slice()

            with m.State("wait"):
                with m.If(reading & rows.o.valid):
                    m.next = "read"
                with m.Elif(counters.o.valid & training):
                    next_slice()
                with m.Elif(counters.o.valid & summing):
                    m.d.sync += plane.eq(0)
                    m.next = "planes"
                with m.Elif(counters.o.valid):
                    m.next = "threshold"

            with m.State("read"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(rows.o.payload)]
                with m.If(self.o.ready):
                    next_slice()

            with m.State("planes"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(counters.o.payload[plane])]
                with m.If(self.o.ready):
                    m.d.sync += plane.eq(plane + 1)
                    with m.If(plane == len(counters.o.payload) - 1):
                        next_slice()

            with m.State("threshold"):
                m.d.comb += threshold.i.valid.eq(1)
                wiring.connect(m, threshold.o, wiring.flipped(self.o))
                with m.If(threshold.i.ready):
                    next_slice(threshold.again)

            ending_states(m, self)
        return m

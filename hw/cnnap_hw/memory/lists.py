"""The commands that sum a whole span in a cycle, and answer with lists of columns."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from cnnap.spec.commands import PATTERN_HEADER, Opcode
from cnnap.spec.core import MemoryConfig
from cnnap_hw.bus.unit import argument, ending_states, idle_state, unit_ports, within
from cnnap_hw.memory.lanes import ADD_LEAD, counters_signature
from cnnap_hw.memory.ranking import Ranking
from cnnap_hw.pipeline import register


class ListEngine(wiring.Component):
    """Adds each row as its number comes off the bus. A pattern's list goes out while the next one is summed."""

    opcodes = (Opcode.LIST_WILLSHAW, Opcode.LIST_N_POINT)

    def __init__(self, config: MemoryConfig) -> None:
        self._config = config
        super().__init__({**unit_ports(), "lanes": Out(counters_signature(config))})

    def elaborate(self, platform: object) -> Module:
        m, config, lanes = Module(), self._config, self.lanes
        span_slices = len(lanes.probed)
        m.submodules.ranking = ranking = Ranking(span_slices, config.largest_sum)

        by_points = register(m, self.request.opcode == Opcode.LIST_N_POINT, 1, "by_points")
        patterns, slices, span = (
            argument(self.request, Opcode.LIST_N_POINT, name) for name in ("patterns", "slices", "span")
        )
        fits = register(m, within(slices, 1, span_slices) & (span < config.spans), 1, "fits")
        all_slices = (1 << span_slices) - 1
        used = register(m, ~(all_slices << slices[: span_slices.bit_length()])[:span_slices], 1, "used")
        header = Signal(data.StructLayout(PATTERN_HEADER), reset_less=True)
        rows_left = Signal(range(config.largest_sum + 1))
        begun, answered = Signal.like(patterns), Signal.like(patterns)
        settled = Signal(range(ADD_LEAD))
        no_such_row = Signal()

        job = ranking.i.payload
        m.d.comb += [
            lanes.add.payload.row.eq(self.i.payload),
            lanes.add.payload.span.eq(span),
            lanes.level.eq(ranking.level),
            lanes.probed.eq(ranking.probed),
            ranking.hits.eq(lanes.hits),
            ranking.marks.eq(lanes.marks),
            ranking.used.eq(used),
            job.highest.eq(header.count),
            job.lowest.eq(Mux(by_points, 0, header.threshold)),
            job.points.eq(Mux(by_points, header.threshold, config.lanes)),
            job.reachable.eq(register(m, by_points | (header.threshold <= header.count), 1, "reachable")),
            self.o.valid.eq(ranking.o.valid),
            self.o.payload.eq(ranking.o.payload),
            ranking.o.ready.eq(self.o.ready),
        ]
        with m.If(self.o.valid & self.o.ready & ranking.o.payload.end):
            m.d.sync += answered.eq(answered + 1)
        with m.If(lanes.add.valid & (self.i.payload >= config.rows)):
            m.d.sync += no_such_row.eq(1)

        with m.FSM():
            idle_state(m, self, fits, then="pattern")

            with m.State("pattern"):
                m.d.sync += begun.eq(begun + 1)
                with m.If(begun == patterns):
                    m.next = "answer"
                with m.Else():
                    m.next = "header"

            with m.State("header"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += header.eq(self.i.payload)
                with m.If(self.i.valid):
                    m.next = "clear"

            with m.State("clear"):
                m.d.comb += lanes.clear.eq(~ranking.probing)
                m.d.sync += [rows_left.eq(header.count), settled.eq(0)]
                with m.If(header.count > config.largest_sum):
                    m.next = "refused"
                with m.Elif(~ranking.probing & header.count.any()):
                    m.next = "rows"
                with m.Elif(~ranking.probing):
                    m.next = "settle"

            with m.State("rows"):
                m.d.comb += [self.i.ready.eq(~no_such_row), lanes.add.valid.eq(self.i.valid)]
                with m.If(no_such_row):
                    m.next = "refused"
                with m.Elif(self.i.valid):
                    m.d.sync += rows_left.eq(rows_left - 1)
                    with m.If(rows_left == 1):
                        m.next = "settle"

            with m.State("settle"):
                # Handing over the job takes the lead's last two cycles.
                m.d.sync += settled.eq(settled + 1)
                with m.If(no_such_row):
                    m.next = "refused"
                with m.Elif(settled == ADD_LEAD - 3):
                    m.next = "rank"

            with m.State("rank"):
                m.d.comb += ranking.i.valid.eq(1)
                with m.If(ranking.i.ready):
                    m.next = "pattern"

            with m.State("answer"):
                with m.If(answered == patterns):
                    m.next = "done"

            ending_states(m, self)
        return m

"""Rounds of local support, until no label changes."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import MeshConfig
from cnnap_hw.cmm.rows import RowMemory
from cnnap_hw.cmm.sums import Sums, column_sum
from cnnap_hw.cmm.threshold import all_strongest, lowest
from cnnap_hw.mesh.layouts import RESULT, THRESHOLDS, displacement_layout, label_layout, part_writes, size_layout
from cnnap_hw.mesh.support import column_of, column_total, match_weight, offer, sliding_total
from cnnap_hw.mesh.sweep import Sweep
from cnnap_hw.pipeline import Pipeline, flow, register


class Relaxation(wiring.Component):
    """Holds the parts' ``thresholds`` and ``matches``, and relaxes their labels once ``start`` is set.

    A round takes a cycle for each part that its Sweep reads. Once it has ``settled``, a part's number on ``query``
    brings its ``result``.
    """

    def __init__(self, config: MeshConfig) -> None:
        self._config, self._label = config, label_layout(config)
        self._outcome = data.StructLayout({"label": self._label, "support": RESULT["support"].shape})
        super().__init__(
            {
                "size": In(size_layout(config)),
                "thresholds": In(part_writes(config, THRESHOLDS)),
                "matches": In(part_writes(config, config.reach**2)),
                "start": In(1),
                "settled": Out(1),
                "rounds": Out(range(config.rounds + 1)),
                "query": In(flow(range(config.max_parts))),
                "result": Out(flow(RESULT)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, config = Module(), self._config
        m.submodules.sweep = sweep = Sweep(config)
        m.submodules.matches = matches = RowMemory(config.reach**2, config.max_parts)
        m.submodules.thresholds = thresholds = RowMemory(THRESHOLDS.size, config.max_parts)
        m.submodules.outcomes = outcomes = RowMemory(self._outcome.size, config.max_parts)
        # All parts change together, so a round reads one copy of the labels and writes the other.
        m.submodules.labels = labels = RowMemory(self._label.size, 2 * config.max_parts)
        m.d.comb += sweep.size.eq(self.size)
        for port, memory in ((self.matches, matches), (self.thresholds, thresholds)):
            m.d.comb += [memory.write.valid.eq(port.valid), memory.write.payload.eq(port.payload)]
        starting, copy, visit = register(m, self.rounds == 0, 1, "starting"), self.rounds[0], sweep.o.payload

        pipe = Pipeline(m, sweep.o.valid)
        self._read(m, matches, pipe.valid, visit.part)
        m.d.comb += [labels.read.valid.eq(pipe.valid), labels.read.payload.eq(Cat(~copy, visit.part))]
        inside, position, completes, centre = map(
            pipe.carry, (visit.inside, visit.position, visit.completes, visit.centre)
        )
        pipe.skip(labels.latency)
        offered = offer(pipe, config, matches.o.payload, self._label(labels.o.payload), inside(), starting)
        column = column_total(pipe, config, column_of(pipe, config, offered, position()))

        self._read(m, outcomes, pipe.valid, centre())
        m.d.comb += [thresholds.read.valid.eq(pipe.valid), thresholds.read.payload.eq(centre())]
        asked = pipe.latency
        support = sliding_total(pipe, config, column)
        assert pipe.latency - asked == outcomes.latency
        before = self._outcome(outcomes.o.payload).label
        outcome, differs = self._decide(pipe, support, before, THRESHOLDS(thresholds.o.payload), starting)

        decided = pipe.valid & completes()
        for memory, address, value in ((outcomes, centre(), outcome), (labels, Cat(copy, centre()), outcome.label)):
            write = memory.write
            m.d.comb += [write.valid.eq(decided), write.payload.address.eq(address), write.payload.data.eq(value)]

        self._count_rounds(m, sweep, decided & differs, pipe.latency)
        self._answer(m, matches.o.payload, self._outcome(outcomes.o.payload), outcomes.latency)
        return m

    def _read(self, m: Module, memory: RowMemory, valid: Value, part: Value) -> None:
        """Reads for the rounds, and after them for queries."""
        m.d.comb += memory.read.valid.eq(valid | self.query.valid)
        m.d.comb += memory.read.payload.eq(Mux(self.settled, self.query.payload, part))

    def _decide(
        self, pipe: Pipeline, support: Sums, before: data.View, thresholds: data.View, starting: Value
    ) -> tuple[data.View, Value]:
        """A part's outcome, and whether its neighbours can tell it from the one before."""
        m, config = pipe.m, self._config
        was_on, old = pipe.carry(before.on & ~starting), pipe.carry(before.displacement)
        threshold = pipe.carry(Mux(starting, thresholds.start * match_weight(config), thresholds.keep))
        # The support of the old displacement is picked in two stages, as one would be the core's longest path.
        picking, start = Pipeline(m, pipe.valid), pipe.latency
        x, *row = picking.stage(old().x, *(word.word_select(old().y, config.reach) for word in support))
        held = picking.carry(column_sum(row, x))
        marks, most = all_strongest(pipe, support, Const(-1, len(support[0])))
        rank, most = pipe.stage(lowest(m, Cat(marks[lane] for lane in config.preference)), most)
        picking.skip(pipe.latency - start - picking.latency)

        layout = displacement_layout(config)
        ranked = Array(layout.const({"x": n % config.reach, "y": n // config.reach}) for n in config.preference)
        best, most, to_move, credited = pipe.stage(
            layout(Value.cast(ranked[rank])), most, held() + config.hysteresis, most + Mux(was_on(), config.bonus, 0)
        )
        best, most, stays, on = pipe.stage(best, most, was_on() & (most < to_move), credited >= threshold())

        outcome = Signal(self._outcome)
        m.d.comb += [outcome.label.on.eq(on), outcome.label.displacement.eq(Mux(stays, old(), best))]
        m.d.comb += outcome.support.eq(most)
        outcome, differs = pipe.stage(outcome, (on != was_on()) | on & ~stays & (best != old()))
        return outcome, differs

    def _count_rounds(self, m: Module, sweep: Sweep, changes: Value, latency: int) -> None:
        config = self._config
        changed, draining = Signal(), Signal(range(latency + 1))
        with m.If(changes):
            m.d.sync += changed.eq(1)

        with m.FSM():
            with m.State("idle"):
                with m.If(self.start):
                    m.next = "round"

            with m.State("round"):
                m.d.comb += sweep.start.eq(1)
                m.d.sync += [changed.eq(0), draining.eq(latency)]
                m.next = "sweep"

            with m.State("sweep"):
                with m.If(sweep.ended):
                    m.next = "drain"

            with m.State("drain"):
                m.d.sync += draining.eq(draining - 1)
                with m.If(draining == 0):
                    m.next = "judge"

            with m.State("judge"):
                with m.If((self.rounds == config.rounds) | (self.rounds != 0) & ~changed):
                    m.d.sync += self.settled.eq(1)
                with m.Else():
                    m.d.sync += self.rounds.eq(self.rounds + 1)
                    m.next = "round"

    def _answer(self, m: Module, match: Value, outcome: data.View, latency: int) -> None:
        pipe = Pipeline(m, self.query.valid)
        pipe.skip(latency)
        result, chosen = Signal(RESULT), outcome.label.displacement
        lane = chosen.y * self._config.reach + chosen.x
        m.d.comb += [
            result.on.eq(outcome.label.on),
            result.displacement.eq(lane),
            result.match.eq(match.bit_select(lane, 1)),
            result.support.eq(outcome.support),
        ]
        m.d.comb += [self.result.payload.eq(*pipe.stage(result)), self.result.valid.eq(pipe.valid)]

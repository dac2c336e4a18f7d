"""The two thresholds that turn a CMM's sums back into a binary pattern."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap_hw.cmm.sums import Sums, subtract, sums_layout
from cnnap_hw.pipeline import Pipeline, flow, register, wire


def at_least(m: Module, sums: Sums, level: Value) -> Value:
    """Marks the columns whose sum is at least ``level``. Combinational."""
    ones = Const(-1, len(sums[0]))
    _, short = subtract(m, sums, [Mux(bit, ones, 0) for bit in level])
    return ~short


def lowest(m: Module, marks: Value) -> Value:
    """The number of the lowest column marked. There must be one. Combinational."""
    if len(marks) == 1:
        return Const(0, 0)
    half = 1 << (len(marks) - 1).bit_length() - 1
    upper = wire(m, ~marks[:half].any(), "upper")
    return Cat(Mux(upper, lowest(m, marks[half:]), lowest(m, marks[:half])), upper)


def without_lowest(m: Module, marks: Value) -> Value:
    """``marks & (marks - 1)`` with no carry chain, which would hide from synthesis the marks that are never set."""
    return wire(m, marks & Cat(marks[:x].any() for x in range(len(marks))), "later")


def all_strongest(pipe: Pipeline, sums: Sums, candidates: Value) -> tuple[Value, Value]:
    """Marks the candidate columns that have the largest sum, and gives that sum. Takes a stage for each slice."""
    largest = Const(0, 0)
    for word in reversed([pipe.carry(word) for word in sums]):
        survivors = wire(pipe.m, candidates & word(), "survivors")
        found = wire(pipe.m, survivors.any(), "found")
        candidates, largest = pipe.stage(Mux(found, survivors, candidates), Cat(found, largest))
    return candidates, largest


def strongest(pipe: Pipeline, sums: Sums, candidates: Value) -> tuple[Value, Value]:
    """The candidate column with the largest sum, the lowest of equals, and that sum.

    Takes a stage for each slice, and one more.
    """
    marks, largest = all_strongest(pipe, sums, candidates)
    column, largest = pipe.stage(lowest(pipe.m, marks), largest)
    return column, largest


class WillshawThreshold(wiring.Component):
    """Marks the columns whose sum is at least ``level``.

    Latency 1 cycle; one set of sums a cycle.
    """

    latency = 1

    def __init__(self, columns: int, largest: int) -> None:
        super().__init__(
            {
                "level": In(range(largest + 1)),
                "i": In(flow(sums_layout(columns, largest))),
                "o": Out(flow(columns)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe = Pipeline(m, self.i.valid)
        (marks,) = pipe.stage(at_least(m, list(self.i.payload), self.level))
        m.d.comb += [self.o.valid.eq(pipe.valid), self.o.payload.eq(marks)]
        return m


class NPointThreshold(wiring.Component):
    """Finds the ``points`` columns with the largest sums, the strongest first. Ties go to the lowest column.

    A set of sums comes in up to ``passes`` pieces of ``lanes`` columns, lowest first, and ``last`` ends it.
    The ``tag`` of the last piece comes out with the result. One piece a cycle.
    """

    def __init__(self, lanes: int, largest: int, points: int = 1, passes: int = 1, tag: ShapeLike = 0) -> None:
        if points > lanes:
            raise ValueError(f"{points} points cannot be chosen from {lanes} columns a cycle")
        self._lanes, self._points, self._passes = lanes, points, passes
        self._point = data.StructLayout({"column": range(lanes * passes), "sum": range(largest + 1)})
        self.latency = points * (largest.bit_length() + 1) + 1
        super().__init__(
            {
                "i": In(flow(data.StructLayout({"sums": sums_layout(lanes, largest), "last": 1, "tag": tag}))),
                "o": Out(flow(data.StructLayout({"points": data.ArrayLayout(self._point, points), "tag": tag}))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe = Pipeline(m, self.i.valid)
        last, tag = pipe.carry(self.i.payload.last), pipe.carry(self.i.payload.tag)
        sums = [pipe.carry(word) for word in self.i.payload.sums]

        candidates, winners = Const(-1, self._lanes), []
        for _ in range(self._points):
            before = pipe.carry(candidates)
            lane, total = strongest(pipe, [word() for word in sums], candidates)
            winners.append((pipe.carry(lane), pipe.carry(total)))
            if len(winners) < self._points:
                candidates = wire(m, before() & ~(1 << lane)[: self._lanes], "candidates")

        piece = Signal(range(self._passes))
        best = Signal(data.ArrayLayout(self._point, self._points), reset_less=True)
        fresh, merged = Signal.like(best), best
        for point, (winning_lane, winning_sum) in zip(fresh, winners, strict=True):
            m.d.comb += [point.column.eq(piece * self._lanes + winning_lane()), point.sum.eq(winning_sum())]
            merged = self._insert(m, merged, point)
        with m.If(pipe.valid):
            m.d.sync += [best.eq(Mux(piece == 0, fresh, merged)), piece.eq(Mux(last(), 0, piece + 1))]
        m.d.sync += self.o.valid.eq(pipe.valid & last())
        m.d.comb += [self.o.payload.points.eq(best), self.o.payload.tag.eq(register(m, tag(), pipe.valid))]
        return m

    def _insert(self, m: Module, ranking: data.View, point: data.View) -> data.View:
        """The ranking with a point of a higher column put in its place, and the weakest dropped."""
        result = Signal.like(ranking, name="ranking")
        displaced = point
        for old, new in zip(ranking, result, strict=True):
            beaten = point.sum > old.sum
            m.d.comb += new.eq(Mux(beaten, displaced, old))
            displaced = Mux(beaten, old, point)
        return result

"""The order in which a round visits the parts."""

from amaranth import Module, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.config import MeshConfig
from cnnap_hw.mesh.layouts import size_layout
from cnnap_hw.pipeline import Pipeline, flow, register


class Sweep(wiring.Component):
    """Slides the neighbourhood along each row of parts that is marked in ``stale``, and names the parts that enter it.

    A column of 2r + 1 ``neighbour``s takes as many cycles, and ``last`` ends it. If it ``completes`` a neighbourhood,
    ``centre`` says whose. Each row is followed by r columns from outside the table, which also precede the next.
    """

    def __init__(self, config: MeshConfig) -> None:
        self._radius = config.radius
        part = range(config.max_parts)
        centre = data.StructLayout({"part": part, "row": range(config.max_side)})
        visit = data.StructLayout({"neighbour": part, "inside": 1, "last": 1, "completes": 1, "centre": centre})
        super().__init__(
            {
                "size": In(size_layout(config)),
                "stale": In(config.max_side),
                "start": In(1),
                "o": Out(flow(visit)),
                "ended": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, radius, size = Module(), self._radius, self.size
        last_x = register(m, size.columns + radius - 1, 1, "last_x")
        rows_above = register(m, radius * size.columns, 1, "rows_above")
        y, x, k = Signal.like(size.rows), Signal(len(last_x)), Signal(range(2 * radius + 1))
        # Numbers of parts wrap round outside the table, where they are not used.
        row_start, top, neighbour = (Signal.like(self.o.payload.neighbour) for _ in range(3))
        neighbour_y = Signal(signed(len(y) + radius.bit_length() + 1))
        is_last, visiting = k == 2 * radius, Signal()

        def next_row() -> None:
            m.d.sync += [y.eq(y + 1), row_start.eq(row_start + size.columns)]
            m.next = "row"

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [y.eq(0), row_start.eq(0)]
                with m.If(self.start):
                    m.next = "row"

            with m.State("row"):
                m.d.sync += [top.eq(row_start - rows_above), neighbour.eq(row_start - rows_above)]
                m.d.sync += [x.eq(0), neighbour_y.eq(y - radius)]
                with m.If(y == size.rows):
                    m.d.comb += self.ended.eq(1)
                    m.next = "idle"
                with m.Elif(self.stale.bit_select(y, 1)):
                    m.next = "slide"
                with m.Else():
                    m.next = "skip"

            with m.State("skip"):
                next_row()

            with m.State("slide"):
                m.d.comb += visiting.eq(1)
                m.d.sync += [k.eq(k + 1), neighbour.eq(neighbour + size.columns), neighbour_y.eq(neighbour_y + 1)]
                with m.If(is_last):
                    m.d.sync += [k.eq(0), neighbour.eq(top + 1), neighbour_y.eq(y - radius)]
                    m.d.sync += [x.eq(x + 1), top.eq(top + 1)]
                    with m.If(x == last_x):
                        next_row()

        visit = Signal.like(self.o.payload)
        m.d.comb += [
            visit.neighbour.eq(neighbour),
            visit.inside.eq((neighbour_y >= 0) & (neighbour_y < size.rows) & (x < size.columns)),
            visit.last.eq(is_last),
            visit.completes.eq(x >= radius),
            visit.centre.part.eq(row_start + x - radius),
            visit.centre.row.eq(y),
        ]
        pipe = Pipeline(m, visiting)
        m.d.comb += [self.o.payload.eq(*pipe.stage(visit)), self.o.valid.eq(pipe.valid)]
        return m

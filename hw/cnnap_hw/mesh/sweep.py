"""The order in which a round reads the parts."""

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from cnnap.spec.config import MeshConfig
from cnnap_hw.mesh.layouts import size_layout
from cnnap_hw.pipeline import Pipeline, flow, register


def line_length(config: MeshConfig) -> int:
    """Parts that are read in a line of a strip. A LUT holds 16 bits, so that many need no block RAM."""
    return max(16, 1 << ceil_log2(4 * config.radius))


class Sweep(wiring.Component):
    """Cuts the table into upright strips, and reads each line by line, with r more parts on both sides and below.

    ``part`` is the one to read, if it is ``inside`` the table, and ``position`` is its place in the line. If it
    ``completes`` a neighbourhood, as its bottom right corner, ``centre`` says whose. The r empty lines below one strip
    also serve above the next, so only the first strip after a reset starts above the table. One part a cycle.
    """

    def __init__(self, config: MeshConfig) -> None:
        self._config = config
        part, position = range(config.max_parts), range(line_length(config))
        visit = data.StructLayout({"part": part, "inside": 1, "position": position, "completes": 1, "centre": part})
        super().__init__({"size": In(size_layout(config)), "start": In(1), "o": Out(flow(visit)), "ended": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, radius, size = Module(), self._config.radius, self.size
        length = line_length(self._config)
        last_x, last_y = (register(m, side + radius - 1, 1, "last") for side in (size.columns, size.rows))
        to_centre = register(m, radius * size.columns + radius, 1, "to_centre")
        coordinate = range(-radius, self._config.max_side + length)
        left, x, y = (Signal(coordinate, name=name, init=-radius) for name in ("left", "x", "y"))
        position, visiting = Signal(range(length)), Signal()
        # Numbers of parts wrap round outside the table, where they are not used.
        line_start = Signal.like(self.o.payload.part)

        with m.FSM():
            with m.State("idle"):
                m.d.sync += left.eq(-radius)
                with m.If(self.start):
                    m.next = "strip"

            with m.State("strip"):
                m.d.sync += x.eq(left)
                m.next = "lines"

            with m.State("lines"):
                m.d.comb += visiting.eq(1)
                m.d.sync += [x.eq(x + 1), position.eq(position + 1)]
                with m.If((x == last_x) | (position == length - 1)):
                    m.d.sync += [x.eq(left), position.eq(0), y.eq(y + 1)]
                    with m.If(y >= 0):
                        m.d.sync += line_start.eq(line_start + size.columns)
                    with m.If(y == last_y):
                        m.next = "next strip"

            with m.State("next strip"):
                m.d.sync += [y.eq(0), line_start.eq(0), left.eq(left + (length - 2 * radius))]
                m.next = "judge"

            with m.State("judge"):
                m.next = "strip"
                with m.If(left + radius >= size.columns):
                    m.d.comb += self.ended.eq(1)
                    m.next = "idle"

        pipe = Pipeline(m, visiting)
        visit = Signal.like(self.o.payload)
        part, inside, where, completes = pipe.stage(
            (line_start + x)[: len(line_start)],
            (x >= 0) & (x < size.columns) & (y >= 0) & (y < size.rows),
            position,
            (position >= 2 * radius) & (y >= radius),
        )
        m.d.comb += [
            visit.part.eq(part),
            visit.inside.eq(inside),
            visit.position.eq(where),
            visit.completes.eq(completes),
            visit.centre.eq(part - to_centre),
        ]
        m.d.comb += [self.o.payload.eq(*pipe.stage(visit)), self.o.valid.eq(pipe.valid)]
        return m

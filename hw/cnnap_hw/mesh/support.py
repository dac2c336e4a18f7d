"""The local support of every displacement of a part, as stages of a pipeline."""

from amaranth import Array, Cat, Const, Mux, Signal, Value
from amaranth.lib import data

from cnnap.spec.config import MeshConfig
from cnnap_hw.cmm.sums import Sums, add, add_in_stages, masked, subtract
from cnnap_hw.mesh.sweep import line_length
from cnnap_hw.pipeline import Pipeline
from cnnap_hw.ram import Ram


def match_weight(config: MeshConfig) -> int:
    """What a match counts for. The start has the weight of the rounds, so that its sums need no adders of their own."""
    return max(config.evidence, 1)


def offer(
    pipe: Pipeline, config: MeshConfig, match: Value, label: data.View, inside: Value, starting: Value
) -> data.View:
    """What a part gives its neighbours: its matches, and after the start the displacements that its label supports.

    Those are a row of the CMM of neighbours. They form a square, so its rows and its columns are marked apart.
    """
    sides = range(config.reach)
    near = Array(Const(sum(1 << n for n in sides if abs(n - own) <= config.slack), config.reach) for own in sides)
    offered = Signal(data.StructLayout({"match": len(match), "rows": config.reach, "columns": config.reach}))
    pipe.m.d.comb += [
        offered.match.eq(Mux(inside & (starting | (config.evidence > 0)), match, 0)),
        offered.rows.eq(Mux(inside & label.on & ~starting, near[label.displacement.y], 0)),
        offered.columns.eq(near[label.displacement.x]),
    ]
    return offered


def column_of(pipe: Pipeline, config: MeshConfig, offered: data.View, position: Value) -> list[data.View]:
    """The offer, and the 2r before it at the same position in a line. Takes a stage."""
    m, valid, above = pipe.m, pipe.valid, 2 * config.radius
    newest, address = pipe.stage(offered, position)
    if not above:
        return [newest]
    m.submodules.lines = lines = Ram(data.ArrayLayout(offered.shape(), above), line_length(config))
    column = [*lines.data, newest]
    m.d.comb += [
        lines.read.valid.eq(valid),
        lines.read.payload.eq(position),
        lines.write.valid.eq(pipe.valid),
        lines.write.payload.address.eq(address),
        lines.write.payload.data.eq(Cat(column[1:])),
    ]
    return column


def column_total(pipe: Pipeline, config: MeshConfig, column: list[data.View]) -> Sums:
    """What a column of neighbours adds to each displacement."""
    side, weight = len(column), match_weight(config)
    votes = [Cat(Mux(row, neighbour.columns, 0) for row in neighbour.rows) for neighbour in column]
    voted = add(pipe.m, ([vote] for vote in votes), side)
    matched = add(pipe.m, ([neighbour.match] for neighbour in column), side)
    counts = pipe.stage(*voted, *matched)
    voted, matched = counts[: len(voted)], counts[len(voted) :]
    zeros = Const(0, len(votes[0]))
    weighed = [[zeros] * bit + matched for bit in range(weight.bit_length()) if weight >> bit & 1]
    return add_in_stages(pipe, [voted, *weighed], (config.evidence + 1) * side)


def sliding_total(pipe: Pipeline, config: MeshConfig, column: Sums) -> Sums:
    """The total of the last 2r + 1 columns: the one that enters is added, and the one that leaves is taken away."""
    m, side, width = pipe.m, 2 * config.radius + 1, len(column[0])
    history = [[Signal(width, name="history", reset_less=True) for _ in column] for _ in range(side)]
    known = Signal(side)
    with m.If(pipe.valid):
        m.d.sync += known.eq(known << 1 | 1)
        for older, newer in zip(history, [column, *history], strict=False):
            m.d.sync += [old.eq(new) for old, new in zip(older, newer, strict=True)]
    change, negative = subtract(m, column, masked(history[-1], known[-1]))
    *change, negative = pipe.stage(*change, negative)

    slices = ((config.evidence + 1) * config.neighbours).bit_length()
    total = [Signal(width, name="support") for _ in range(slices)]
    moved = add(m, [total, [*change, *[negative] * slices][:slices]], (1 << slices) - 1)
    with m.If(pipe.valid):
        m.d.sync += [old.eq(new) for old, new in zip(total, moved, strict=True)]
    pipe.skip(1)
    return total

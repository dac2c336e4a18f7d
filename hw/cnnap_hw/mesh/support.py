"""The local support of every displacement of a part, as stages of a pipeline."""

from amaranth import Array, Const, Mux, Signal, Value
from amaranth.lib import data

from cnnap.spec.config import MeshConfig
from cnnap_hw.cmm.sums import Sums, add, masked, subtract
from cnnap_hw.pipeline import Pipeline


def neighbour_rows(config: MeshConfig) -> list[int]:
    """The CMM of neighbours: for each rank, the ranks that a part there expects of the parts around it."""
    places = [divmod(displacement, config.reach) for displacement in config.preference]
    return [
        sum(1 << rank for rank, (y, x) in enumerate(places) if max(abs(y - own_y), abs(x - own_x)) <= config.slack)
        for own_y, own_x in places
    ]


def offered(pipe: Pipeline, config: MeshConfig, match: Value, label: data.View, inside: Value, starting: Value) -> Sums:
    """What one neighbour adds to each displacement. At the start, that is just its matches."""
    zeros = Const(0, len(match))
    recalled = Value.cast(Array(Const(row, len(match)) for row in neighbour_rows(config))[label.rank])
    match, vote = pipe.stage(Mux(inside, match, 0), Mux(inside & label.on & ~starting, recalled, 0))
    weights = range(config.evidence.bit_length())
    evidence = [Mux(starting, 0, match) if config.evidence >> bit & 1 else zeros for bit in weights]
    return pipe.stage(*add(pipe.m, [evidence, [Mux(starting, match, vote)]], config.evidence + 1))


def column_total(pipe: Pipeline, config: MeshConfig, term: Sums, last: Value) -> tuple[Pipeline, Sums]:
    """Adds up a column of neighbours. The pipeline that it returns has one item for each column."""
    m, largest = pipe.m, (config.evidence + 1) * (2 * config.radius + 1)
    total = [Signal(len(term[0]), name="column", reset_less=True) for _ in range(largest.bit_length())]
    under_way, complete = Signal(), Signal()
    grown = add(m, [masked(total, under_way), term], largest)
    with m.If(pipe.valid):
        m.d.sync += [under_way.eq(~last), *(old.eq(new) for old, new in zip(total, grown, strict=True))]
    m.d.sync += complete.eq(pipe.valid & last)
    return Pipeline(m, complete), total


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

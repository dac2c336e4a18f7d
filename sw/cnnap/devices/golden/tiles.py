"""Counts the votes of one tile: two blocks side by side, with a lane for each cell."""

from cnnap.devices.golden.counters import add_words, started
from cnnap.devices.golden.grid import TILE, Grid
from cnnap.devices.golden.word_lists import longest_run
from cnnap.kernels.jit import step
from cnnap.kernels.simd import Buffer, Value, repeat

_BATCH = 16  # words that are added at once


def room_for_voters(grid: Grid) -> int:
    return ((grid.places + 1) * longest_run(grid) + _BATCH) * grid.word_points


def _gather(grid: Grid, entries: Buffer, firsts: Buffer, ends: Buffer, place: Value, voters: Buffer) -> Value:
    """Joins the runs of the places that vote in the tile, so that one loop can add them. Returns their length."""
    points = grid.word_points

    def copy(carried: list[Value]) -> tuple[list[Value], Value]:
        source, count = carried
        first = firsts[source]
        voters[count * points] = entries.load(first * points, longest_run(grid) * points)
        return [source + 1, count + ends[source] - first], place >= source

    return repeat([place.at_least(grid.places - 1) - (grid.places - 1), place.like(0)], copy)[1]


@step
def count_tile(
    grid: Grid,
    cmm: Buffer,
    entries: Buffer,
    firsts: Buffer,
    stride: Value,
    y: Value,
    place: Value,
    start: Buffer,
    voters: Buffer,
    counts: Buffer,
    hit: Value,
) -> Value:
    """Writes counts[hit, slice, row, cell from the right], and returns whether a plane passes its floor there."""
    points, depth = grid.word_points, grid.cell_depth
    ends = firsts.from_index((y + grid.votes.rows + 1) * stride)
    count = _gather(grid, entries, firsts.from_index(y * stride), ends, place, voters)
    corner = y * grid.row_stride + place * 2
    voters[count * points] = (corner + grid.first_row).resized(32).spread(_BATCH * points)  # BLANK's
    rows = cmm.from_index(y.like(grid.votes.columns - TILE) - corner)

    def row(entry: Value) -> Value:
        return rows.load(entry, TILE).joined(rows.load(entry - grid.row_stride, TILE))

    def add(carried: list[Value]) -> tuple[list[Value], Value]:
        first, *slices = carried
        codes = [[voters[(first + n) * points + point] for point in range(points)] for n in range(_BATCH)]
        return [first + _BATCH, *add_words(codes, row, slices)], count > first + _BATCH

    _, *slices = repeat([y.like(0), *started(start, depth, 2 * TILE)], add)
    for n, bits in enumerate(slices):
        counts[(hit * depth + n) * (2 * TILE)] = bits
    return slices[-1].any()

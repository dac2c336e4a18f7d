"""Each unit of the scan against its textbook definition, on random data with random stalls."""

import numpy as np
import pytest

import oracles
from cnnap.spec.config import BEAT
from cnnap.spec.presets import DOCUMENT, PAPER
from cnnap.spec.units import Units
from cnnap_hw.scan.blur import Blur
from cnnap_hw.scan.labels import LabelThreshold
from cnnap_hw.scan.layouts import Load, Mode, max_votes
from cnnap_hw.scan.peaks import PeakFinder
from cnnap_hw.scan.pyramid import Pyramid
from cnnap_hw.scan.spread import Spreader
from cnnap_hw.scan.tuples import TupleDecoder
from cnnap_hw.scan.unpack import Unpacker
from cnnap_hw.scan.vocabulary import WordRecall
from cnnap_hw.scan.votes import Voter
from cnnap_hw.scan.windows import WindowScanner
from cores import random_bank, random_floors, random_vocabulary
from scans import (
    BINARY,
    GREY,
    SETUPS,
    by_level,
    filled_in,
    interleaved,
    job_for,
    load_items,
    pixel_words,
    random_pixels,
    sparse,
    specks,
)
from streams import exchange, simulate, sliced, through, unsliced

presets = pytest.mark.parametrize("config", [DOCUMENT, PAPER], ids=lambda config: config.name)
small = pytest.mark.parametrize("config", [GREY, BINARY], ids=lambda config: config.name)
setups = pytest.mark.parametrize(("config", "units"), SETUPS.values(), ids=SETUPS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def holding(*pairs, rng=None, load=None):
    """A setup that sets some ports, and loads a table."""

    async def setup(ctx):
        for port, value in pairs:
            ctx.set(port, value)
        if load:
            port, table, array = load
            await exchange(ctx, rng, port, load_items(table, array))
            await ctx.tick().repeat(12)

    return setup


def until_the_end(dut, rng, items, setup, where="place"):
    """As ``through``, for a number of results that is not known."""
    results = []

    async def bench(ctx):
        await setup(ctx)
        results.extend(await exchange(ctx, rng, dut.i, items, dut.o, lambda got: got and got[-1][where].end, linger=40))

    simulate(dut, bench)
    return results


def beats(grey):
    return grey.reshape(len(grey), -1, BEAT).tolist()


def random_levels(rng, config):
    shapes = [(2 * config.words.window + 3, 40), (config.words.window + 2, 24)][: config.pyramid.levels]
    return [random_pixels(rng, *shape, config.pyramid.grey_bits).astype(int) for shape in shapes]


@presets
@pytest.mark.parametrize("mode", [Mode.PEAKS, Mode.PATCH])
def test_unpacker(config, mode, rng):
    dut, bits = Unpacker(config), config.pyramid.patch_bits if mode == Mode.PATCH else config.pyramid.page_bits
    top = specks(rng, 12, 56, bits, 6)

    async def setup(ctx):
        ctx.set(dut.job, job_for(config, mode, top, 1))
        await ctx.tick()
        ctx.set(dut.start, 1)
        await ctx.tick()
        ctx.set(dut.start, 0)

    expected = [beats(oracles.widen(top, bits, config.pyramid.grey_bits))]
    found = through(dut, rng, pixel_words(top, bits), len(sparse(expected)), setup)
    assert filled_in(found, 1, lambda beat: list(beat.item), [0] * BEAT) == expected


@pytest.mark.parametrize(("down", "right"), [(1, 0), (2, 1), (5, 11)])
def test_spreader_visits_what_ink_can_reach_and_no_more(down, right, rng):
    dut = Spreader(GREY, 3, [24, 21, 8], down=down, right=right, items=16, chunks=4, core=(down // 2, right // 2))
    levels = [rng.integers(8, size=(16, length)) * (rng.random((16, length)) < 0.03) for length in (24, 21, 1)]
    levels[0][12] = 5
    found = until_the_end(dut, rng, sparse([level.tolist() for level in levels]), holding((dut.room, 1)))
    items = filled_in(found, 3, lambda visit: visit.item, -1, "place")
    inner = filled_in(found, 3, lambda visit: not visit.place.outer, False, "place")
    for rows, marks, level in zip(items, inner, levels, strict=True):
        assert marks == oracles.behind(level, down // 2 + 1, right // 2 + 1).any((2, 3)).tolist()
        visited = oracles.behind(level, down + 1, right + 1).any((2, 3))
        visited[0] = visited[:, 0] = True
        assert rows == np.where(visited, level, -1).tolist()


@pytest.mark.parametrize(
    ("config", "shape"), [(DOCUMENT, (30, 112)), (DOCUMENT, (3, DOCUMENT.pyramid.max_width)), (BINARY, (13, 48))]
)
def test_pyramid(config, shape, rng):
    dut, levels = Pyramid(config), config.pyramid.levels
    top = specks(rng, *shape, config.pyramid.page_bits, shape[1] // 12)
    greys = oracles.pyramid(config.pyramid, top, levels)
    setup = holding((dut.job, job_for(config, Mode.PEAKS, top, levels)), (dut.searched, 2**levels - 1))
    found = until_the_end(dut, rng, sparse([beats(greys[0])]), setup)
    rows = filled_in(found, levels, lambda beat: list(beat.item), [0] * BEAT, "place")
    assert rows == [beats(grey) if len(grey) else [] for grey in greys]


@small
def test_blur(config, rng):
    greys = random_levels(rng, config)
    items = interleaved([beats(grey) for grey in greys], item=list)
    found = through(Blur(config), rng, items, len(items))
    assert by_level(found, 2, lambda beat: list(beat.item)) == [beats(oracles.blur(grey)) for grey in greys]


@presets
@pytest.mark.parametrize("patch", [False, True])
def test_windows(config, patch, rng):
    dut, greys = WindowScanner(config), random_levels(rng, config)
    side, pitch = config.words.window, config.mesh.pitch if patch else config.words.pitch
    blurred = [oracles.blur(grey) if config.pyramid.blur else grey for grey in greys]
    expected = [oracles.behind(grey, side, side)[pitch - 1 :: pitch, pitch - 1 :: pitch] for grey in blurred]
    items = interleaved([beats(grey) for grey in greys], item=list)
    found = until_the_end(dut, rng, items, holding((dut.patch, patch), (dut.room, 1)), "spot")
    windows = filled_in(found, len(greys), lambda cell: [list(row) for row in cell.item], None)
    assert windows == [level.tolist() for level in expected]


@presets
def test_tuples(config, rng):
    side = config.words.window
    grey = np.vstack([random_pixels(rng, side, 20 * side, config.pyramid.grey_bits) for _ in range(2)]).astype(int)
    grey *= rng.random(grey.shape) < np.linspace(0, 0.4, 20 * side)
    states, inked = oracles.tuple_states(config.words, grey, side)
    windows = oracles.behind(grey, side, side)[side - 1 :: side, side - 1 :: side]
    items = sparse([windows.tolist()])
    found = through(TupleDecoder(config), rng, items, len(items))
    assert filled_in(found, 1, lambda cell: list(cell.states), [0] * config.words.tuples) == [states.tolist()]
    assert filled_in(found, 1, lambda cell: cell.inked, False) == [inked.tolist()]
    assert 0 < inked.mean() < 1


@setups
def test_word_recall(config, units, rng):
    dut, vocabulary, words = WordRecall(config, units), random_vocabulary(config, rng), config.words
    states = rng.integers(0, 2**words.tuple_bits, (14, words.tuples))
    sums = oracles.unpack(vocabulary.rows)[np.arange(words.tuples), states].sum(1)
    sums, group_sums = np.split(sums, [words.columns], -1)
    if words.groups > 1:
        group = oracles.strongest(group_sums[:, : words.groups], 1)
        sums = np.where(np.arange(words.columns) // words.group_columns == group, sums, -1)
    code = oracles.strongest(sums, words.points)
    expected = code * (np.take_along_axis(sums, code, -1).min(-1, keepdims=True) >= words.confidence)
    setup = holding(rng=rng, load=(dut.load, Load.VOCABULARY, vocabulary.rows))
    items = [{"spot": {"x": x}, "item": window} for x, window in enumerate(states.tolist())]
    found = through(dut, rng, items, len(states), setup, busy=0.9)
    assert [(word.spot.x, list(word.item)) for word in found] == list(enumerate(expected.tolist()))


@setups
@pytest.mark.parametrize("density", [0.6, 1])
def test_votes(config, units, density, rng):
    dut, bank, lanes = Voter(config, units), random_bank(config, rng, density=density), units.vote_lanes
    levels = [rng.integers(0, config.words.columns, (*shape, config.words.points)) for shape in ((5, 8), (9, 1))]
    items, pieces = interleaved([words.tolist() for words in levels], word=list), config.votes.planes // lanes
    setup = holding((dut.room, 1), (dut.wide, 0b11), rng=rng, load=(dut.load, Load.BANK, bank.rows))
    found = until_the_end(dut, rng, items, setup)
    expected = [oracles.votes(config.votes, bank, words).reshape(len(words), -1, lanes).tolist() for words in levels]
    assert by_level(found, 2, lambda piece: unsliced(list(piece.votes), lanes), each=pieces) == expected


@pytest.mark.parametrize(("config", "units"), [(DOCUMENT, None), (PAPER, None), SETUPS["binary"]])
def test_labels(config, units, rng):
    units, planes, largest = units or Units.default(config), config.votes.planes, max_votes(config)
    dut, floors = LabelThreshold(config, units), random_floors(config, rng)
    levels = rng.integers(0, config.pyramid.levels, 60)
    votes = rng.integers(0, rng.integers(1, largest + 2, (60, 1)), (60, planes))
    pieces = votes.reshape(60, -1, units.vote_lanes)
    items = [
        {"place": {"level": int(level)}, "piece": n, "last": n == len(cell) - 1, "votes": sliced(piece, largest)}
        for level, cell in zip(levels, pieces, strict=True)
        for n, piece in enumerate(cell)
    ]
    found = through(dut, rng, items, len(votes), holding(rng=rng, load=(dut.load, Load.FLOORS, floors)))
    codes, strengths = oracles.label_cells(config.votes, votes, floors[levels])
    assert [1 << cell.item.code if config.votes.points == 1 else cell.item.code for cell in found] == codes.tolist()
    assert [cell.item.strength for cell in found] == strengths.tolist()


@presets
@pytest.mark.parametrize("min_strength", [0, 2])
def test_peaks(config, min_strength, rng):
    dut, shapes = PeakFinder(config), [(8, 9), (5, 3)][: config.pyramid.levels]
    levels = [rng.integers(0, (3, 4), (*shape, 2)) for shape in shapes]
    expected = [
        (level, y, x, 1 << code if config.votes.points == 1 else code, strength)
        for level, cells in enumerate(levels)
        for y, x, code, strength in oracles.peaks(cells[..., 0], cells[..., 1], min_strength)
    ]
    rows = [cells.tolist() for cells in levels]
    items = interleaved(rows, markers=False, item=lambda cell: {"code": cell[0], "strength": cell[1]})
    *found, end = through(dut, rng, items, len(expected) + 1, holding((dut.min_strength, min_strength)))
    assert (sorted((p.level, p.row, p.column, p.code, p.strength) for p in found), end.end) == (expected, 1)

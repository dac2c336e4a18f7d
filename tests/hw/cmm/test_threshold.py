import numpy as np
import pytest

import oracles
from cnnap_hw.cmm.threshold import NPointThreshold, WillshawThreshold
from streams import sliced, through


@pytest.mark.parametrize(("columns", "largest", "level"), [(5, 7, 0), (5, 7, 7), (40, 24, 11)])
def test_willshaw(columns, largest, level):
    rng, dut = np.random.default_rng(level), WillshawThreshold(columns, largest)
    sums = rng.integers(0, largest + 1, (30, columns))

    async def setup(ctx):
        ctx.set(dut.level, level)

    found = through(dut, rng, [sliced(row, largest) for row in sums], len(sums), setup)
    assert found == ((sums >= level) @ (1 << np.arange(columns))).tolist()


@pytest.mark.parametrize(
    ("lanes", "largest", "points", "passes"), [(32, 24, 1, 8), (6, 5, 3, 3), (3, 441, 3, 1), (1, 3, 1, 5)]
)
def test_n_point(lanes, largest, points, passes):
    rng = np.random.default_rng(lanes)
    # Low ceilings make ties, and some sets stop short of the last pass.
    sets = [rng.integers(0, rng.integers(largest + 1) + 1, (rng.integers(passes) + 1, lanes)) for _ in range(40)]
    items = [
        {"sums": sliced(piece, largest), "last": n == len(pieces) - 1, "tag": tag}
        for tag, pieces in enumerate(sets)
        for n, piece in enumerate(pieces)
    ]
    found = through(NPointThreshold(lanes, largest, points, passes, tag=6), rng, items, len(sets))
    for tag, (result, pieces) in enumerate(zip(found, sets, strict=True)):
        sums = pieces.ravel()
        expected = [(column, sums[column]) for column in oracles.strongest(sums, points)]
        assert (result.tag, [(point.column, point.sum) for point in result.points]) == (tag, expected)

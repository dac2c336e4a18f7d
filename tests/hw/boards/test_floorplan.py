"""The sites that the recogniser's block RAMs are given."""

import re

from amaranth.hdl import Fragment, MemoryInstance

from cnnap.spec.core import ECP5
from cnnap_hw.boards.floorplan import place_block_rams
from cnnap_hw.core import Core


def sites(names):
    module = {"cells": {name: {"type": "DP16KD", "attributes": {}} for name in names}}
    place_block_rams(module)
    bels = {name: cell["attributes"]["BEL"] for name, cell in module["cells"].items() if cell["attributes"]}
    return {name: tuple(map(int, re.findall(r"\d+", bel)[:2])) for name, bel in bels.items()}


def memories(fragment, path):
    """Yosys names a RAM by the path of its memory."""
    for part, name, *_ in fragment.subfragments:
        yield from [f"{path}.{name}"] if isinstance(part, MemoryInstance) else memories(part, f"{path}.{name}")


def votes(rows, slices):
    return [f"core.scanner.voter.rows.memory{row}.ram.cells.0.{n}" for row in range(rows) for n in range(slices)]


def test_the_floorplan_knows_the_names_of_the_cores_large_memories():
    names = [f"{name}.0.0" for name in memories(Fragment.get(Core(ECP5), None), "core")]
    placed = sites(names)
    large = [name for name in names if re.search(r"history|(voter|recall)\.rows|spreader|relaxation", name)]
    assert len(large) > 40 and set(large) <= set(placed)
    assert not any(name.startswith("core.memory") for name in placed)


def test_rams_that_feed_the_same_adders_lie_together():
    placed = sites(votes(13, 7))
    assert len(set(placed.values())) == 91
    for n in range(7):
        columns = [x for name, (x, _) in placed.items() if name.endswith(f".{n}")]
        assert max(columns) - min(columns) < 18


def test_rams_that_the_rows_cannot_hold_are_left_to_the_placer():
    assert len(set(sites(votes(21, 7)).values())) == 104

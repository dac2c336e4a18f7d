import numpy as np
import pytest

from cnnap_hw.cmm.rows import Access, RowMemory, TrainableRows
from streams import through


@pytest.mark.parametrize(("columns", "rows", "idle"), [(12, 2, 0), (40, 11, 0.3)])
def test_training_ors_into_a_row_even_back_to_back(columns, rows, idle):
    rng = np.random.default_rng(rows)
    weights, items, expected = [0] * rows, [], []
    for _ in range(300):
        access, address = list(Access)[rng.integers(3)], int(rng.integers(rows))
        data = int(np.bitwise_and.reduce(rng.integers(0, 2**columns, 2)))
        items.append({"access": access, "address": address, "data": data})
        if access == Access.READ:
            expected.append(weights[address])
        else:
            weights[address] = data | (weights[address] if access == Access.TRAIN else 0)
    assert through(TrainableRows(RowMemory(columns, rows)), rng, items, len(expected), idle=idle) == expected

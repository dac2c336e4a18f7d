"""Packs templates into loads of CMM 2."""

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from cnnap.spec.config import VoteConfig

Code = tuple[int, ...]
"""The planes of an object label."""


@cache
def label_codes(config: VoteConfig, sharing: int = 1) -> tuple[Code, ...]:
    """The N-point codes of a bank's templates, with up to ``sharing`` of them superimposed in each plane.

    The least used planes are taken first, so a few templates overlap no more than they must.
    """
    unused = list(combinations(range(config.planes), config.points))
    uses = [0] * config.planes
    codes = []
    while unused := [code for code in unused if all(uses[plane] < sharing for plane in code)]:
        code = min(unused, key=lambda code: sum(uses[plane] for plane in code))
        unused.remove(code)
        codes.append(code)
        for plane in code:
            uses[plane] += 1
    return tuple(codes)


def code_mask(code: Code) -> int:
    return sum(1 << plane for plane in code)


def train_bank(config: VoteConfig, accepts: NDArray[np.uint8], sharing: int = 1) -> NDArray[np.uint32]:
    """The rows of a Bank: each template's label, ORed in at every offset and word that the template accepts."""
    rows = np.zeros((config.rows, config.columns, accepts.shape[-1] * 8), np.uint32)
    for template, code in zip(accepts, label_codes(config, sharing)[: len(accepts)], strict=True):
        rows |= np.unpackbits(template, axis=-1, bitorder="little") * np.uint32(code_mask(code))
    return np.ascontiguousarray(rows.transpose(0, 2, 1))

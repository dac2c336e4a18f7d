"""Which samples of a window feed each bit of each tuple."""

from collections.abc import Iterator
from functools import cache
from random import Random

from cnnap.spec.config import WordConfig

Sample = tuple[int, int]
"""Row and column in a window."""

Bit = tuple[Sample, Sample | None]
"""Set when the first sample exceeds the second, or zero, by more than the margin."""

_DIRECTIONS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


@cache
def tuple_wiring(config: WordConfig) -> tuple[tuple[Bit, ...], ...]:
    """The bits of each tuple, least significant first. Saved models depend on this never changing."""
    # Only Random.random() is promised to give the same numbers in every Python.
    random = Random(config.wiring_seed)
    bits = _comparisons(config.window, random) if config.compare else _pixels(config.window, random)
    return tuple(tuple(next(bits) for _ in range(config.tuple_bits)) for _ in range(config.tuples))


def _shuffled(bits: list[Bit], random: Random) -> Iterator[Bit]:
    while True:
        yield from sorted(bits, key=lambda _: random.random())


def _pixels(window: int, random: Random) -> Iterator[Bit]:
    return _shuffled([((y, x), None) for y in range(window) for x in range(window)], random)


def _comparisons(window: int, random: Random) -> Iterator[Bit]:
    pairs: list[Bit] = [
        ((y, x), (y + distance * dy, x + distance * dx))
        for y in range(window)
        for x in range(window)
        for dy, dx in _DIRECTIONS
        for distance in (2, 3, 4)
        if 0 <= y + distance * dy < window and 0 <= x + distance * dx < window
    ]
    return _shuffled(pairs, random)

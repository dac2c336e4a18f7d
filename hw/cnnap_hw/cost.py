"""Estimates of a core's block RAMs and cycles, which need no synthesis and no simulator."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Fragment, MemoryInstance, Shape

from cnnap.spec.core import CoreConfig, MemoryConfig
from cnnap_hw.core import Core
from cnnap_hw.memory.lanes import Lanes


@dataclass(frozen=True)
class BlockRam:
    """What a family offers a memory, at the costs by which Yosys chooses."""

    shapes: tuple[tuple[int, int], ...]
    """The width and depth of a block, in each of its modes."""
    cost: float
    logic_shape: tuple[int, int]
    """Of the cell that holds a memory too small for a block."""
    logic_cost: float

    def blocks(self, width: int, depth: int) -> int:
        blocks = min(_cells(shape, width, depth) for shape in self.shapes)
        return blocks if blocks * self.cost <= _cells(self.logic_shape, width, depth) * self.logic_cost else 0


ECP5_RAM = BlockRam(((1, 16384), (2, 8192), (4, 4096), (9, 2048), (18, 1024), (36, 512)), 128, (4, 16), 4)
ICE40_RAM = BlockRam(((2, 2048), (4, 1024), (8, 512), (16, 256)), 64, (1, 1), 1)

_BLOCKS = {
    # nextpnr treats the 12F as a 25F, and the HX4K and LP4K as 8Ks.
    ECP5_RAM: {"-12F": 56, "-25F": 56, "-45F": 108, "-85F": 208},
    ICE40_RAM: {"UP5K": 30, "1K": 16, "HX4K": 32, "LP4K": 32, "8K": 32},
}


def block_ram_of(device: str) -> tuple[BlockRam, int | None]:
    """The kind that an ECP5 or an iCE40 has, and how many if that is known."""
    kind = ECP5_RAM if device.startswith("LFE5") else ICE40_RAM
    return kind, next((blocks for ending, blocks in _BLOCKS[kind].items() if device.endswith(ending)), None)


def memories_of(core: CoreConfig) -> list[tuple[int, int]]:
    """The width and depth of each, found by elaborating the core."""
    return list(_memories(Fragment.get(Core(core), None)))


def block_rams(memories: list[tuple[int, int]], kind: BlockRam) -> int:
    return sum(kind.blocks(width, depth) for width, depth in memories)


def recall_cycles(memory: MemoryConfig, rows: int, points: int) -> int:
    """For the ``points`` best of all the columns, from a pattern of ``rows`` rows in a long batch.

    The true count depends on the sums. This is for a sparse memory, whose best columns' sums lie far apart.
    """
    if rows <= memory.largest_sum:
        return memory.spans * (2 * rows + points + 16)
    # N-point goes through every slice once for each bit of the level, and once more to answer.
    rounds, latency = rows.bit_length() + 1, Lanes.latency if memory.is_wide else 2
    return 3 * rows + rounds * (memory.slices * (rows + latency + 13) + points)


def _memories(fragment: Any) -> Iterator[tuple[int, int]]:
    if isinstance(fragment, MemoryInstance):
        yield Shape.cast(fragment._data.shape).width, fragment._data.depth
    for child, *_ in fragment.subfragments:
        yield from _memories(child)


def _cells(shape: tuple[int, int], width: int, depth: int) -> int:
    """A deep memory's ranges of addresses lie side by side in the cells, so the spare bits are wasted only once."""
    return -(-width * -(-depth // shape[1]) // shape[0])

"""The frozen configuration that sizes the golden model, the gateware and the driver."""

import json
import zlib
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

BEAT = 8
"""Rows of pixels are a multiple of this long."""

MARGIN = 24
"""Blank pixels that each level keeps on its right, so that a mark can hang over the edge."""

REDUCE_WEIGHTS = (1, 3, 4, 5, 7)
"""Six pixels become five: output k of a group is pixel k plus this many eighths of the way to pixel k + 1."""

LEVEL_STEP = 6 / 5

BLANK = 0
"""The word of a window that is empty or not recognised. Column 0 of CMM 1 is never trained."""

NEVER = 255
"""A threshold that no sum reaches."""


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


@dataclass(frozen=True)
class PyramidConfig:
    """The pixels: how they arrive, and the levels made from them."""

    levels: int
    max_width: int
    page_bits: int
    """Depth of a top level's pixels: 1, 2 or 4."""
    patch_bits: int
    """Depth of a mesh patch's pixels: 1, 2 or 4."""
    grey_bits: int
    """Depth inside the device, at most 6. Arriving pixels are widened by repeating their bits."""
    blur: bool

    def widths(self, top_width: int, levels: int) -> list[int]:
        """Pixels in a row of each level."""
        inked = max(top_width - MARGIN, 0)
        return [min(round_up(-(-inked * 5**n // 6**n) + MARGIN, BEAT), top_width) for n in range(levels)]

    def heights(self, top_height: int, levels: int) -> list[int]:
        """Rows of each level."""
        heights = [top_height]
        while len(heights) < levels:
            heights.append(heights[-1] * 5 // 6)
        return heights


@dataclass(frozen=True)
class WordConfig:
    """The first half of ADAM: a window becomes tuples, and CMM 1 recalls a word for them."""

    window: int
    pitch: int
    """Pixels between the windows of a scan."""
    tuples: int
    tuple_bits: int
    compare: bool
    """Whether a tuple's bit compares two samples, or one sample with zero."""
    margin: int
    """A bit is set when its first sample exceeds the second by more than this."""
    wiring_seed: int
    rim: int
    """A window is blank unless it has ink at least this far inside its edge..."""
    min_bits: int
    """...and this many of its tuples' bits are set."""
    columns: int
    """Columns of CMM 1, a multiple of 64."""
    points: int
    """A word is an N-point code: this many column numbers, the strongest first."""
    confidence: int
    """A word is blank if any of its columns sums to less than this."""


@dataclass(frozen=True)
class VoteConfig:
    """The second half of ADAM: CMM 2 recalls object labels on a grid of offsets, and they are accumulated."""

    rows: int
    columns: int
    planes: int
    """Bits in an object label, at most 32."""
    points: int
    """An object label is an N-point code of this many planes."""
    subtract_rival: bool
    """Whether a label's strength is counted from the best plane outside its code."""


@dataclass(frozen=True)
class MeshConfig:
    """The mesh of local support neighbourhoods."""

    pitch: int
    """Pixels between the windows of a patch."""
    step: int
    """Windows between neighbouring parts."""
    reach: int
    """A part chooses among reach x reach displacements, at most 8 x 8."""
    radius: int
    evidence: int
    """Weight of the words after the start. With 0 only labels vote, as in the paper."""
    slack: int
    """A neighbour supports the displacements within this distance of its own."""
    hysteresis: int
    """Support that another displacement must gain before a part that is on moves to it."""
    bonus: int
    """Support credited to a part for being on already."""
    rounds: int
    max_parts: int
    max_side: int

    def __post_init__(self) -> None:
        if self.radius < 0 or (self.evidence + 1) * self.neighbours + max(self.bonus, self.hysteresis) >= NEVER:
            raise ValueError(f"a mesh radius of {self.radius} does not suit the mesh's 8-bit sums")

    @property
    def neighbours(self) -> int:
        return (2 * self.radius + 1) ** 2

    @property
    def preference(self) -> list[int]:
        """The displacements (dy * reach + dx) in the order that wins ties: nearest the centre first."""
        last = self.reach - 1
        return sorted(
            range(self.reach**2),
            key=lambda d: (2 * (d // self.reach) - last) ** 2 + (2 * (d % self.reach) - last) ** 2,
        )


@dataclass(frozen=True)
class Config:
    """Everything that decides a recogniser's results. A model runs on any device with an equal one."""

    name: str
    pyramid: PyramidConfig
    words: WordConfig
    votes: VoteConfig
    mesh: MeshConfig

    @property
    def patch_lead(self) -> int:
        """Rows and columns of a patch's windows that hang over its top or left edge. The mesh skips them."""
        return (self.words.window + 2 * self.pyramid.blur - 1) // self.mesh.pitch

    def patch_shape(self, rows: int, columns: int) -> tuple[int, int]:
        """Height and width of the patch for a table of rows x columns parts."""
        mesh = self.mesh
        spacing, rest = mesh.pitch * mesh.step, mesh.pitch * (self.patch_lead + mesh.reach - mesh.step)
        return spacing * rows + rest, round_up(spacing * columns + rest, BEAT)

    @property
    def fingerprint(self) -> int:
        """32 bits by which a device says which configuration it was built for."""
        return zlib.crc32(json.dumps(asdict(self), sort_keys=True).encode())

    def with_radius(self, radius: int) -> Self:
        return replace(self, mesh=replace(self.mesh, radius=radius))

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        return cls(
            fields["name"],
            PyramidConfig(**fields["pyramid"]),
            WordConfig(**fields["words"]),
            VoteConfig(**fields["votes"]),
            MeshConfig(**fields["mesh"]),
        )

"""The frozen configuration that sizes the golden model, the gateware and the driver."""

import json
import zlib
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from cnnap.spec.commands import ARGUMENT_BITS, BUS_BITS
from cnnap.spec.limits import require, require_at_least, require_declared_types, require_within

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

MAX_REACH = 8
"""A part's displacements are the lanes of one square vector of this side."""

MAX_OVERHANG = 16
"""Cells by which a window may reach back from its own. The kernels keep that many blank ones before each line."""

_LARGEST_SIZE = (1 << ARGUMENT_BITS) - 1
_SIZE_ON_BUS = f"the bus gives it {ARGUMENT_BITS} bits"
_FITS_ANY_LEVEL = "the narrowest level must hold a window"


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

    def __post_init__(self) -> None:
        require_declared_types("pyramid", self)
        require_within("pyramid.levels", self.levels, 1, _LARGEST_SIZE, _SIZE_ON_BUS)
        require_within(
            "pyramid.max_width", self.max_width, MARGIN + BEAT, _LARGEST_SIZE, f"it includes the margin; {_SIZE_ON_BUS}"
        )
        require(self.max_width % BEAT == 0, "pyramid.max_width", self.max_width, f"whole beats of {BEAT} pixels")
        for name, bits in (("page_bits", self.page_bits), ("patch_bits", self.patch_bits)):
            require(bits in (1, 2, 4), f"pyramid.{name}", bits, "1, 2 or 4: whole beats fill a word of the bus")
        require_within("pyramid.grey_bits", self.grey_bits, 1, 6, "the blur adds four pixels in a byte")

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
    groups: int = 1
    """With more than one, a first stage recalls a group, and only that group's run of columns competes."""

    def __post_init__(self) -> None:
        require_declared_types("words", self)
        require_at_least("words.window", self.window, 1)
        if self.compare:
            require(self.window >= 3, "words.window", self.window, "at least 3: compared samples are 2 or more apart")
        require_within("words.pitch", self.pitch, 1, MARGIN, _FITS_ANY_LEVEL)
        require_within("words.tuples", self.tuples, 1, 255, "training counts the tuples that agree in a byte")
        require_within("words.tuple_bits", self.tuple_bits, 1, 8, "a tuple's state is a byte")
        require_within("words.rim", self.rim, 0, (self.window - 1) // 2, "the window needs an inside")
        require_within("words.min_bits", self.min_bits, 0, self.tuples * self.tuple_bits, "it counts the tuples' bits")
        whole_lanes = self.columns > 0 and self.columns % 64 == 0
        require(whole_lanes, "words.columns", self.columns, "a multiple of 64: the kernels sum that many to a lane")
        require_within("words.points", self.points, 1, self.columns // 8, "the core ranks an eighth of the columns")
        require_within("words.confidence", self.confidence, 0, self.tuples, "a column's sum counts tuples")
        require(self.groups in (1, 2, 4, 8, 16), "words.groups", self.groups, "a power of two, up to 16")
        if self.groups > 1:
            require(self.points == 1, "words.points", self.points, "1: a word in a group is a 1-point code")

    @property
    def group_columns(self) -> int:
        return self.columns // self.groups

    @property
    def row_bits(self) -> int:
        """A row of CMM 1 holds the words' columns, and then a word of the bus for the first stage, if it has one."""
        return self.columns + BUS_BITS * (self.groups > 1)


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

    def __post_init__(self) -> None:
        require_declared_types("votes", self)
        require_within("votes.rows", self.rows, 1, 255, "the words in a column of the grid are counted in a byte")
        require_within("votes.columns", self.columns, 1, 255, "a cell's votes have 16 bits")
        require_within("votes.planes", self.planes, 1, BUS_BITS, "an object label is one word of the bus")
        most_points = self.planes - self.subtract_rival
        require_within("votes.points", self.points, 1, most_points, "each takes a plane, and so does a rival")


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
        require_declared_types("mesh", self)
        require_within("mesh.pitch", self.pitch, 1, MARGIN, _FITS_ANY_LEVEL)
        require_within("mesh.reach", self.reach, 2, MAX_REACH, "a part needs a choice, and reports it in 6 bits")
        require_within("mesh.step", self.step, 1, self.reach, "no window may lie out of every part's reach")
        for name in ("radius", "evidence", "slack", "hysteresis", "bonus"):
            require_at_least(f"mesh.{name}", getattr(self, name), 0)
        require_within("mesh.rounds", self.rounds, 1, (1 << BUS_BITS) - 1, "they are reported in one word")
        require_at_least("mesh.max_parts", self.max_parts, 1)
        require_at_least("mesh.max_side", self.max_side, 1)
        most_support = (self.evidence + 1) * self.neighbours + max(self.bonus, self.hysteresis)
        if most_support >= NEVER:
            raise ValueError(
                f"a mesh radius of {self.radius} does not suit the mesh's 8-bit sums: with its evidence, bonus "
                f"and hysteresis, support could reach {most_support}, and must stay below {NEVER}"
            )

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

    def __post_init__(self) -> None:
        require_declared_types("config", self)
        words, mesh = self.words, self.mesh
        solid = (1 << self.pyramid.grey_bits) - 1
        require_within("words.margin", words.margin, 0, solid - 1, "solid ink must exceed paper by more")
        widest = (MAX_OVERHANG + 1) * min(words.pitch, mesh.pitch)
        require_within("words.window", words.window, 1, widest, f"it may span {MAX_OVERHANG + 1} of either pitch")
        most_columns = (1 << 16) // round_up(self.votes.columns, 16)  # the kernels pad its rows to whole vectors
        require_within("words.columns", words.columns, 64, most_columns, "no larger CMM 2 has been tested")
        patch_side = max(self.patch_shape(mesh.max_side, mesh.max_side))
        require(
            patch_side <= _LARGEST_SIZE,
            "mesh.max_side",
            mesh.max_side,
            f"less: a patch's side has {ARGUMENT_BITS} bits",
        )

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

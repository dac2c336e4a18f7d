"""What training learns about each example.

A mark has a frame of its own: the origin is the middle of its ink, and the unit is one pixel of its example.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import PartTable
from cnnap.geometry import Floats, angle_of, inverse, is_mirrored, scale_of
from cnnap.marks.shape import Shape
from cnnap.marks.stencil import Stencil

_SLANT = 25  # degrees by which a match may lie beyond the turns that were trained


@dataclass(frozen=True)
class Variety:
    """The ways in which a copy may differ from its example, besides its size."""

    rotate: float = 0.0
    """The largest turn, in degrees."""
    quarters: bool = False
    """Whether it may also be turned by right angles."""
    mirror: bool = False
    invert: bool = False
    """Whether it may have light and dark swapped."""

    @property
    def quarter_turns(self) -> tuple[int, ...]:
        return (0, 90, 180, 270) if self.quarters else (0,)

    def allows(self, pose: Floats) -> bool:
        angle = float(angle_of(pose))
        turn = min(abs((angle - quarter + 180) % 360 - 180) for quarter in self.quarter_turns)
        return turn <= self.rotate + _SLANT and (self.mirror or not is_mirrored(pose))


@dataclass(frozen=True, eq=False)
class Example:
    """A crop, trimmed to its ink and given square pixels, and what it is to teach."""

    label: str
    ink: NDArray[np.uint8]
    cares: NDArray[np.bool_]
    """False where the crop was transparent."""
    dpi: float
    dpi_assumed: bool
    source_dpi: tuple[float, float]
    """The resolution of the crop itself, along x and y."""
    variety: Variety = Variety()
    rejected: bool = False
    """Whether its mark only competes with others, and is never reported."""
    negative: bool = False
    """Whether ``ink`` is what is light in the crop, so that its copies are light on dark."""

    @property
    def name(self) -> str:
        """Its label as a message gives it. A reject may share a label's."""
        return f"{'the reject ' * self.rejected}{self.label!r}"

    @property
    def polarities(self) -> tuple[bool, ...]:
        """For each kind of copy, whether it is ``ink`` inverted."""
        return (False, True) if self.variety.invert else (self.negative,)

    @property
    def source_pixel(self) -> float:
        """The side of one of the crop's own pixels."""
        return self.dpi / math.sqrt(math.prod(self.source_dpi))


@dataclass(frozen=True, eq=False)
class Templates:
    """The poses of a mark that vote, each a grid of CMM 2. A long mark has several tiles at each angle."""

    accepts: NDArray[np.uint8]
    """[template, grid row, grid column, column of CMM 1 // 8]."""
    poses: Floats
    """[template, 3, 3]: from the mark's frame to a level's pixels, when the template peaks in cell (0, 0)."""
    inverted: NDArray[np.bool_]
    """[template]: whether it is light on dark."""
    expected: Floats
    """[template]: the votes that a true copy gets."""
    chance: Floats
    """[template]: the most votes that it gets on an ordinary page."""


@dataclass(frozen=True, eq=False)
class Parts:
    """A mark as the mesh checks it."""

    table: PartTable
    placement: Floats
    """[3, 3]: from the pixels of its patch to the mark's frame."""
    first: float
    """Where the middle of the first part's window lies in the patch, along each axis."""
    spacing: int
    expected: Floats
    """[row, column]: how often a part of a true copy accepts its word. 0 where there is no part."""
    weights: Floats
    """[row, column]: how much it says about the mark: the log of how much less often it accepts an ordinary word."""

    @cached_property
    def to_patch(self) -> Floats:
        return inverse(self.placement)


@dataclass(frozen=True, eq=False)
class Mark:
    example: Example
    shape: Shape
    templates: Templates
    fine: Parts
    stencil_scale: float
    decoy_fit: float = 0.0
    """How well it fits the things on ordinary pages that are most like it."""
    thresholds: NDArray[np.uint16] = field(default_factory=lambda: np.zeros((2, 0), np.uint16))
    """[(at the start, in a round), part]: the local support that the parts of its templates need under lsn."""

    @cached_property
    def template_dpi(self) -> float:
        """The resolution at which the example is as large as its templates."""
        return float(scale_of(self.templates.poses[0])) * self.example.dpi

    @cached_property
    def stencil(self) -> Stencil:
        return Stencil(self.example.ink, self.example.cares, self.shape, self.stencil_scale)

    @cached_property
    def close_stencil(self) -> Stencil:
        """With all the example's detail, for telling it from a look-alike."""
        return Stencil(self.example.ink, self.example.cares, self.shape, 1.0)

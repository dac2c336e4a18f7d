"""The settings of what follows the votes: the mesh, the check of pixels, and the choice between rivals."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Aligning:
    """How a stencil is moved to where it fits best. Lengths are in its own pixels."""

    steps: int = 6
    """Of Gauss-Newton, in each of two alignments..."""
    still: float = 0.15
    """...or until one moves the stencil less than this."""
    damping: float = 0.005
    """Holds still what the edges leave open, such as a slide along parallel lines."""
    palest: float = 0.15
    """The least contrast that is made up for, against the example's."""
    outliers: tuple[float, float] = (2.0, 0.3)
    """The squared error that halves a point's weight, in variances of the shades: usually, and for ink on the rim."""
    most_resizing: float = 1.4
    same_likeness: float = 0.02
    """Two poses whose likenesses differ by less are as good as each other."""
    worth_repeating: float = 0.45
    """The likeness from which an alignment that gained is made again."""
    symmetric: float = 0.7
    """A stencil's likeness to itself, turned or mirrored, from which a match is tried that way round too."""
    slide: float = 4
    """Between the places tried for an end of a mark of parallel lines..."""
    stretch: tuple[float, float] = (0.1, 0.3)
    """...which make it up to these shares shorter and longer."""


@dataclass(frozen=True)
class Refill:
    """When a filled hollow, or a hollowed solid, makes a copy another mark."""

    least: float = 0.012
    """Its share of the mark's area."""
    inked: float = 0.4
    """Of the darkest shade."""
    enclosed: tuple[float, float] = (0.93, 0.6)
    """The share of its border that is ink in both: where the page has more ink, and where it has less."""
    mainly: float = 0.7
    """Its share of the differences that are wider than a line..."""
    not_clogged: float = 0.3
    """...and of all of them. Heavy ink fills small hollows, but it thickens every line too."""


@dataclass(frozen=True)
class PixelCheck:
    """The host's last check of what the mesh lets through."""

    gate: float = 0.5
    """The mesh's score from which a proposal is checked, as a share of the fit that would pass."""
    unchecked: float = 0.5
    """The fit of a weaker one, as a share of the mesh's score."""
    outside: float = 0.25
    """How much ink outside the mark's outline counts."""
    darkest: float = 1.2
    """The most that a pixel counts, in the mark's darkest shades, so that a blot cannot outweigh fine lines."""
    lines: float = 0.85
    """The share of each row's and column's mean that is left out of the comparison."""
    off_the_page: float = 0.25
    """Likeness falls with this power of the share of a mark that is on the page. For missing ink it is 0.5."""
    weight: float = 0.75
    """The pixels' share of the fit, which is a geometric mean with the mesh's score."""
    distinctive: tuple[float, float] = (0.1, 0.35)
    """A mark whose decoys fit as well as the first number passes with the second..."""
    usual: tuple[float, float] = (0.36, 0.58)
    commonplace: tuple[float, float] = (0.82, 0.85)
    """...and so on, in straight lines between these three."""
    decoy_score: float = 0.15
    """The score of a match that fits as well as its mark's decoys."""
    hopeful: float = 0.8
    """The share of the passing fit from which a mark of parallel lines has its ends moved, until it is settled."""
    nearly: float = 0.9
    """The share from which a match's outline and way round are settled. A refilled copy gets no more."""
    faint: float = 0.2
    """The share of the darkest shade that is part of a match's outline."""
    scraps: float = 0.15
    """The share of a mark's ink that a copy may lack, and have a smaller outline for. With less it is worn."""
    aligning: Aligning = Aligning()
    refill: Refill = Refill()


@dataclass(frozen=True)
class Verifying:
    pixels: PixelCheck | None
    passes: int = 2
    """Times that the mesh runs on a proposal, each at the pose that the last one corrected."""
    promising: float = 0.33
    """The mesh's score from which a further pass is worth making..."""
    certain: float = 0.9
    """...and from which none is needed..."""
    still: float = 2.0
    """...nor if the patch's corners moved by fewer pixels than this."""
    tolerance: float = 1.25
    """Displacements by which a part may miss its group's pose."""
    stiffness: float = 0.5
    """Holds the pose of a group that is only a line or a spot. It is in parts squared."""
    most_distortion: float = 0.18
    """Half the log of the ratio of a pose's two axes."""
    long_parts: int = 36
    """A mark of this many parts is out of the mesh's reach at sizes between levels..."""
    between_levels: float = 1.08
    """...so a strong proposal that fails is tried this much larger and smaller."""
    twin_likeness: float = 0.75
    """The correlation of two marks' thumbnails from which one is tried wherever the other is found..."""
    twin_reshaping: float = 1.4
    """...if their proportions differ by less than this ratio."""
    twin_turning: float = 0.02
    """The gain in that correlation for which a twin is tried turned or mirrored."""


@dataclass(frozen=True)
class Suppressing:
    """How matches in one place are decided between."""

    overlap: float = 0.5
    """The share of the smaller outline from which two are in one place."""
    chance: float = 2 / 3
    """The votes' score that anything inked reaches, as a share of the default threshold."""
    same_ink: float = 0.4
    """The share of the lesser mark's ink that the other must have too, for only one to stay."""
    contender: float = 0.7
    """The share of the threshold from which a match may take another's place by its details."""
    doubt: float = 1.0
    """The lead that the details must give for each unit of score that a match is behind."""
    blur: float = 0.7
    """In pixels, when details are compared."""
    slivers: float = 0.5
    """The weight of differences within a pixel of the other's ink, which are all that small print has."""
    faint: float = 1.35
    """A detail may be printed this many times more faintly than the rest."""
    contrasts: tuple[float, float] = (0.2, 1.5)
    """The page's least and most, against the examples'."""

"""The settings of training and search. A model's file holds them; unlike its configuration, no device does."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Sizing:
    """How large a mark is drawn, in pixels. A side is the square root of the area inside the mark's outline."""

    side: float
    """The usual side..."""
    zoom: float
    """...unless that would be more than this many times the crop's own..."""
    least: float
    """...but never less than this."""
    across: float
    """The least thickness. A thin mark is usually one line of text."""


@dataclass(frozen=True)
class Sampling:
    """How the views of an example stray, and which of their words a cell accepts."""

    shift: float
    """Largest move, in pixels, beyond the phases that a cell sees anyway."""
    stretch: float
    """Largest change of size, as a ratio."""
    squash: float
    """Largest change of height alone."""
    skew: float
    """Largest turn, in degrees."""
    softness: float
    """Typical blur, in pixels."""
    coverage: float
    """A cell accepts the words that this share of its views show..."""
    rarity: float
    """...if they are at least this many times as common there as on ordinary pages."""


@dataclass(frozen=True)
class Scales:
    """A mark's size at each stage. Without these, it stays the size that it has at ``top_dpi``."""

    templates: Sizing
    turned_side: float
    """The usual side of templates that are trained at several angles."""
    snug_side: float
    """Templates shrink as far as this, if half-size copies then need no level finer than ``top_dpi``."""
    thin_dpi: float
    """Thin marks' templates give up a quarter of their thickness, if they then need no more than this resolution."""
    parts: Sizing
    stencil: Sizing


@dataclass(frozen=True)
class Learning:
    scales: Scales | None
    views: int
    inking: float
    """How much lighter or heavier the views are inked, from 0 to 0.5."""
    templates: Sampling
    parts: Sampling
    angle_step: float
    """Degrees between the poses of a mark that may be turned. Their views are skewed enough to meet."""
    start_share: float
    """Of the matches that a part expects nearby, the share that turns it on."""
    keep_share: float
    """Of the support that it expects in a round, the share that keeps it on."""
    least_chance: float = 0.15
    """A template's least chance level, as a share of its votes. Real pages hold more variety than drawn ones."""
    decoy_tries: int = 4
    """Peaks of a mark that are checked on each ordinary page..."""
    decoys: int = 5
    """...and how many of the best give its decoy score. Their mean moves less between seeds than the very best."""
    least_line_decoy: float = 0.28
    """The least decoy fit of one line of print. Real pages repeat its typeface and words, as drawn ones cannot."""


@dataclass(frozen=True)
class Proposing:
    """Which sizes are scanned, and which peaks are proposed."""

    sizes: tuple[float, float] = (0.5, 2.0)
    """The default range of copies, as multiples of the example."""
    least_copy: float = 16
    """The side of the smallest copy looked for, in the page's own pixels."""
    most_zoom: float = 1.35
    """How far a page is enlarged to find copies much smaller than their example."""
    sharing: int = 1
    """The most object labels that are superimposed in one plane of the accumulator."""
    most_chance: float = 0.56
    """A template's highest chance level, as a share of its votes."""
    allowance: float = 0.08
    """How far below its chance level a peak may be, as a share of the expected response."""
    crowding: float = 0.04
    """The share by which floors rise for each doubling of the banks, since only the best peaks reach the mesh..."""
    most_crowding: float = 0.17
    """...up to this."""
    size_prior: float = 0.12
    """The confidence by which a peak drops in the queue for each doubling or halving of its mark's size."""
    near: float = 0.3
    """Peaks of a mark are one proposal if they are within this share of its side..."""
    similar_size: float = 1.3
    """...this ratio of size..."""
    similar_angle: float = 25
    """...and these degrees. The mesh pulls any of them to the same pose."""


@dataclass(frozen=True)
class Patience:
    """How many proposals may fail before a search gives up. There is no cap on those that succeed."""

    strong: float = 0.45
    """The confidence from which a proposal is strong."""
    weak_failures: float = 8
    """Weak proposals in a row, for a sheet of A4 and one bank. Chance peaks multiply with area and with banks..."""
    turning: float = 2
    """...and turned poses vote this much less precisely."""
    share: float = 0.12
    """How much of that one mark may use up, where there are many."""
    own_failures: int = 8
    """Proposals of one mark in a row, however strong. A mark of straight lines has peaks all along a wall."""
    earned: int = 2
    """Further failures that a mark is allowed for each copy found after its first. Symbols come in crowds."""
    challenges: int = 2
    """Proposals on the ink of one match. Larger ones get twice as many; so do strong ones, until it is settled."""
    near_miss: float = 0.17
    """From this score until it is settled, a match may have stuck at a wrong pose, so nearby peaks are tried too."""
    settled: float = 0.7
    """The score from which a match's own mark is not tried again in its place."""


@dataclass(frozen=True)
class PixelCheck:
    """The host's last check of what the mesh lets through."""

    gate: float = 0.62
    """The mesh's score from which a proposal is checked, as a share of the fit that would pass."""
    steps: int = 6
    """Of Gauss-Newton, in each of two alignments."""
    outside: float = 0.25
    """How much ink outside the mark's outline counts."""
    lines: float = 0.85
    """The share of each row's and column's mean that is left out of the comparison."""
    weight: float = 0.75
    """The pixels' share of the fit, which is a geometric mean with the mesh's score."""
    distinctive: tuple[float, float] = (0.1, 0.35)
    """A mark whose decoys fit as well as the first number passes with the second..."""
    usual: tuple[float, float] = (0.36, 0.58)
    commonplace: tuple[float, float] = (0.82, 0.85)
    """...and so on, in straight lines between these three."""
    least_refill: float = 0.012
    """The share of a mark's area from which a filled hollow, or a hollowed solid, makes it another mark."""


@dataclass(frozen=True)
class Verifying:
    pixels: PixelCheck | None
    passes: int = 3
    """Times that the mesh runs on a proposal, each at the pose that the last one corrected."""
    promising: float = 0.33
    """The mesh's score from which a further pass is worth making..."""
    certain: float = 0.9
    """...and from which none is needed."""
    most_distortion: float = 0.18
    """Half the log of the ratio of a pose's two axes."""
    twin_likeness: float = 0.75
    """The correlation of two marks' thumbnails from which one is tried wherever the other is found."""


@dataclass(frozen=True)
class LocalSupport:
    """The method lsn."""

    samples: int = 4096
    """Neighbourhoods of ordinary pages. The most support that a part's words get in any is its chance level."""
    start: tuple[float, float] = (1.2, 2)
    """At the start a part needs this many times its chance level, and this much more..."""
    keep: tuple[float, float] = (1.1, 1)
    """...and in a round this, ..."""
    label_share: float = 0.3
    """...with this share of its neighbours' labels on top."""
    own_share: float = 0.4
    """Of the support that its words get in a true copy, the least that it needs."""
    least_seeds: float = 0.15
    """A template's thresholds are lowered until a true copy starts with this share of its parts."""
    slack: int = 1
    """Cells by which a label may be out of place, and still support a part."""
    most_changes: int = 8
    """Of one cell's label."""
    restored: float = 0.5
    """How much a part counts in a group's size if it does not accept the word under it."""
    min_score: float = 0.5
    """The default threshold."""


@dataclass(frozen=True)
class Recipe:
    top_dpi: float
    """The resolution of level 0."""
    despeckle: bool
    learning: Learning
    proposing: Proposing
    patience: Patience
    verifying: Verifying
    min_vote_score: float
    """The default threshold of the method ght."""
    min_mesh_score: float
    """The default threshold of the method cascade."""
    lsn: LocalSupport = LocalSupport()


_VOTING = Sampling(shift=0.5, stretch=1.1, squash=1.1, skew=2.5, softness=0.5, coverage=0.87, rarity=3)
_AS_GIVEN = Sampling(shift=2, stretch=1, squash=1, skew=0, softness=0.2, coverage=0.97, rarity=0)

RECIPES = {
    "document": Recipe(
        top_dpi=128,
        despeckle=True,
        learning=Learning(
            scales=Scales(
                templates=Sizing(side=44, zoom=0.7, least=36, across=17),
                turned_side=50,
                snug_side=26,
                thin_dpi=107,
                parts=Sizing(side=58, zoom=1.1, least=42, across=17),
                stencil=Sizing(side=64, zoom=1.2, least=32, across=24),
            ),
            views=32,
            inking=0.25,
            templates=_VOTING,
            parts=replace(_VOTING, stretch=1.04, squash=1.03, skew=2, coverage=0.93, rarity=0),
            angle_step=15,
            start_share=1 / 3,
            keep_share=1 / 3,
        ),
        proposing=Proposing(),
        patience=Patience(),
        verifying=Verifying(PixelCheck()),
        min_vote_score=0.42,
        min_mesh_score=0.42,
    ),
    "paper": Recipe(
        top_dpi=200,
        despeckle=False,
        learning=Learning(
            scales=None,
            views=12,
            inking=0.22,
            templates=_AS_GIVEN,
            parts=replace(_AS_GIVEN, shift=1),
            angle_step=5,
            start_share=0.55,
            keep_share=0.55,
        ),
        proposing=Proposing(sharing=4),
        patience=Patience(),
        verifying=Verifying(None, passes=5, promising=0.47),
        min_vote_score=0.4,
        min_mesh_score=0.85,
    ),
}
"""What new models of each preset are given."""

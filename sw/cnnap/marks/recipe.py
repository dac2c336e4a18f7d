"""The settings of training and search. A model's file holds them; unlike its configuration, no device does."""

from dataclasses import dataclass, replace

from cnnap.marks.checking import PixelCheck, Suppressing, Verifying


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
    least_inked: float = 0.6
    """A cell that shows a word in a smaller share of its views accepts none."""


@dataclass(frozen=True)
class Scales:
    """A mark's size at each stage. Without these, it stays the size that it has at ``top_dpi``."""

    templates: Sizing
    turned_side: float
    """The usual side of templates that are trained at several angles."""
    snug_side: float
    """Templates shrink as far as this, if half-size copies then need no level finer than ``top_dpi``."""
    thin_dpi: float
    """Thin marks' templates shrink to this resolution..."""
    thin_share: float
    """...if they keep this share of their least thickness."""
    most_zoom: float
    """How far a crop is enlarged for the sake of thickness."""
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
    line: float = 2.3
    """The side of such a line, in thicknesses: about six times as long as it is high."""
    decoy_allowance: float = 0.15
    """Takes the place of ``Proposing.allowance`` among decoys, so that even a distinctive mark has peaks."""
    harmless: float = 0.12
    """A decoy's fit after which the mark's weaker peaks on that page are not tried."""
    tile_length: float = 1.8
    """Widths of the grid along a long mark that one template answers for."""
    tile_gap: float = 0.5
    """A template moves along the mark if it would have less than this share of the ink that it could."""
    bleed: tuple[float, float] = (5.5, 3.5)
    """The blur before a view is inked, for each unit of inking: in the example's pixels, and at least in its crop's."""
    faintest: float = 0.4
    """The share of the example's ink that every view keeps, so that hairlines are in them all."""


@dataclass(frozen=True)
class Proposing:
    """Which sizes are scanned, and which peaks are proposed."""

    sizes: tuple[float, float] = (0.5, 2.0)
    """The default range of copies, as multiples of the example."""
    least_copy: float = 16
    """The side of the smallest copy looked for, in the page's own pixels."""
    most_zoom: float = 1.35
    """How far a page is enlarged to find copies much smaller than their example."""
    same_shape: float = 1.08
    """The ratio of pixels' proportions that the distorted views cover. Beyond it a page is read twice."""
    sharing: int = 1
    """The most object labels that are superimposed in one plane of the accumulator."""
    most_chance: float = 0.56
    """A template's highest chance level, as a share of its votes."""
    allowance: float = 0.08
    """How far below its chance level a peak may be, as a share of the expected response."""
    size_prior: float = 0.12
    """A peak's priority is its confidence, less this for each doubling or halving of its mark's size."""
    least_priority: float = 0.07
    """Floors hide the peaks below this priority, which would seldom reach the mesh..."""
    crowding: float = 0.02
    """...and it rises by this for each doubling of the banks..."""
    most_crowding: float = 0.1
    """...up to this."""
    near: float = 0.3
    """Peaks of a mark are one proposal if they are within this share of its side..."""
    similar_size: float = 1.3
    """...this ratio of size..."""
    similar_angle: float = 25
    """...and these degrees. The mesh pulls any of them to the same pose."""
    narrow: float = 0.35
    """The share of those three limits that is left after a near miss. The next level and angle are then distinct."""


@dataclass(frozen=True)
class Patience:
    """How many proposals may fail before a search gives up. There is no cap on those that succeed."""

    strong: float = 0.45
    """The confidence from which a proposal is strong."""
    weak_failures: float = 8
    """Weak proposals in a row, for a sheet of A4 and one bank. Chance peaks multiply with this power..."""
    by_area: float = 0.7
    """...of the area, and this..."""
    by_banks: float = 0.25
    """...of the banks, ..."""
    turning: float = 2
    """...and turned poses vote this much less precisely."""
    share: float = 0.2
    """How much of that one mark may use up, where there are many."""
    own_failures: int = 8
    """Proposals of one mark in a row, however strong. A mark of straight lines has peaks all along a wall."""
    strong_failures: int = 32
    """Strong proposals that a few marks share, if that gives each more."""
    earned: int = 2
    """Further failures that a mark is allowed for each copy found after its first. Symbols come in crowds."""
    challenges: int = 2
    """Proposals on the ink of one match. Larger ones get twice as many; so do strong ones, until it is settled."""
    larger: float = 1.3
    """Times a match's area, from which a proposal may be the whole that it is a part of."""
    resembles: float = 0.25
    """The share of the threshold from which a strong proposal that fails has its twins tried."""
    near_miss: float = 0.17
    """From this score until it is settled, a match may have stuck at a wrong pose, so nearby peaks are tried too."""
    settled: float = 0.7
    """The score from which a match's own mark is not tried again in its place."""


@dataclass(frozen=True)
class Despeckling:
    least_bare: float = 0.05
    """The share of runs of pixels that are bare paper, below which a page is speckled. Even a full page has more."""
    softness: float = 0.6
    """The blur, in pixels, that turns speckle into a grey."""
    paper: float = 0.25
    """The palest share of the page, whose grey is subtracted..."""
    most_density: float = 0.5
    """...unless it is darker than this. Such a page is black rather than speckled."""
    speck: float = 4
    """The most ink, in pixels, of a lone speck on any page. It is not scanned: it costs as much as a letter."""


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
    own_share: float = 0.6
    """Of the support that its words get in a true copy, the least that it needs."""
    least_seeds: float = 0.15
    """A template's thresholds are lowered until a true copy starts with this share of its parts."""
    slack: int = 1
    """Cells by which a label may be out of place, and still support a part."""
    most_changes: int = 8
    """Of one cell's label. After that it can only lose it."""
    restored: float = 0.5
    """How much a part counts in a group's size if it does not accept the word under it."""
    min_score: float = 0.5
    """The default threshold."""


@dataclass(frozen=True)
class Recipe:
    top_dpi: float
    """The resolution of level 0."""
    despeckling: Despeckling | None
    learning: Learning
    proposing: Proposing
    patience: Patience
    verifying: Verifying
    suppressing: Suppressing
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
        despeckling=Despeckling(),
        learning=Learning(
            scales=Scales(
                templates=Sizing(side=44, zoom=0.7, least=36, across=17),
                turned_side=50,
                snug_side=26,
                thin_dpi=107,
                thin_share=0.75,
                most_zoom=2,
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
        suppressing=Suppressing(),
        min_vote_score=0.42,
        min_mesh_score=0.42,
    ),
    "paper": Recipe(
        top_dpi=200,
        despeckling=None,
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
        proposing=Proposing(sharing=4, least_priority=0),
        patience=Patience(),
        verifying=Verifying(None, passes=5, promising=0.47),
        suppressing=Suppressing(),
        min_vote_score=0.4,
        min_mesh_score=0.85,
    ),
}
"""What new models of each preset are given."""

"""What flows between the stages of a scan, and how long its rows can be."""

from amaranth.hdl import ShapeLike
from amaranth.lib import data, enum

from cnnap.spec.config import BEAT, Config

HEIGHT_BITS = 16


class Mode(enum.Enum, shape=2):  # type: ignore[call-arg]
    """Where a job stops."""

    PEAKS = 0
    WORDS = 1
    CELLS = 2
    PATCH = 3
    """As WORDS, for a job of one level, at the mesh's pitch and depth."""


class Load(enum.Enum, shape=2):  # type: ignore[call-arg]
    VOCABULARY = 0
    BANK = 1
    FLOORS = 2


LOAD = data.StructLayout({"table": Load, "first": 1, "data": 32})

STALLS = data.StructLayout({"pixels": 1, "words": 1, "votes": 1, "output": 1})


def max_beats(config: Config) -> list[int]:
    """The longest row of each level. Level 0 also takes the mesh's patches."""
    pyramid, side = config.pyramid, config.mesh.max_side
    top, *lower = pyramid.widths(pyramid.max_width, pyramid.levels)
    return [width // BEAT for width in (max(top, config.patch_shape(side, side)[1]), *lower)]


def max_cells(config: Config) -> list[int]:
    return [beats * BEAT // config.words.pitch for beats in max_beats(config)]


def longest_cells(config: Config) -> list[int]:
    """As ``max_cells``, but with the patches' words, which have a pitch of their own."""
    top, *lower = max_cells(config)
    side = config.mesh.max_side
    return [max(top, config.patch_shape(side, side)[1] // config.mesh.pitch), *lower]


def max_votes(config: Config) -> int:
    return config.votes.rows * config.votes.columns


def job_layout(config: Config) -> data.StructLayout:
    levels = config.pyramid.levels
    return data.StructLayout(
        {
            "mode": Mode,
            "height": HEIGHT_BITS,
            "levels": range(levels + 1),
            "beats": data.ArrayLayout(range(max(max_beats(config)) + 1), levels),
            "min_strength": 16,
        }
    )


def spot_layout(config: Config) -> data.StructLayout:
    """Where an item of a sparse row lies. Such a row leaves out what is blank, and its ``x`` only rises.

    Rows of different levels interleave, but each row is whole. Its ``last`` item is a marker with no data, whose ``x``
    is the row's length. Each job is followed by a marker with ``end`` set, which is an empty row of level 0.
    """
    longest = max(*max_beats(config), *longest_cells(config))
    return data.StructLayout({"level": range(config.pyramid.levels), "x": range(longest + 1), "last": 1, "end": 1})


def place_layout(config: Config) -> data.StructLayout:
    """The spot of a visit. ``top`` marks the whole first row of a level, and ``first`` the item whose ``x`` is 0.

    An ``outer`` visit is too far from ink to get a vote.
    """
    return data.StructLayout({**spot_layout(config).members, "top": 1, "first": 1, "outer": 1})


def spotted(config: Config, item: ShapeLike) -> data.StructLayout:
    return data.StructLayout({"spot": spot_layout(config), "item": item})


def placed(config: Config, **fields: ShapeLike) -> data.StructLayout:
    return data.StructLayout({"place": place_layout(config), **fields})


def beat_layout(config: Config) -> data.ArrayLayout:
    return data.ArrayLayout(config.pyramid.grey_bits, BEAT)


def window_layout(config: Config) -> data.ArrayLayout:
    side = config.words.window
    return data.ArrayLayout(data.ArrayLayout(config.pyramid.grey_bits, side), side)


def states_layout(config: Config) -> data.ArrayLayout:
    return data.ArrayLayout(config.words.tuple_bits, config.words.tuples)


def word_layout(config: Config) -> data.ArrayLayout:
    return data.ArrayLayout(range(config.words.columns), config.words.points)


def peak_layout(config: Config, code: ShapeLike) -> data.StructLayout:
    return data.StructLayout(
        {
            "end": 1,
            "level": range(config.pyramid.levels),
            "row": range(2**HEIGHT_BITS // config.words.pitch),
            "column": range(max(max_cells(config))),
            "code": code,
            "strength": range(max_votes(config) + 1),
        }
    )

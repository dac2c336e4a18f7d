"""What a model file of the current format holds. A field that is not listed here is neither written nor read."""

from typing import NamedTuple

import numpy as np

from cnnap.devices.interface import PartTable
from cnnap.marks import checking, recipe
from cnnap.marks.mark import Example, Mark, Parts, Templates, Variety
from cnnap.marks.shape import Shape
from cnnap.spec import config

FORMAT = 2


class Array(NamedTuple):
    """The header holds its shape, and an entry of the ZIP its elements."""

    element: type[np.generic]
    dimensions: int


class Maybe(NamedTuple):
    """A record, or null."""

    record: type


PAIR: type = tuple
"""Two numbers."""

Kind = type | Array | Maybe


def _all(kind: Kind, names: str) -> dict[str, Kind]:
    return dict.fromkeys(names.split(), kind)


SCHEMA: dict[type, dict[str, Kind]] = {
    config.Config: {
        "name": str,
        "pyramid": config.PyramidConfig,
        "words": config.WordConfig,
        "votes": config.VoteConfig,
        "mesh": config.MeshConfig,
    },
    config.PyramidConfig: {**_all(int, "levels max_width page_bits patch_bits grey_bits"), "blur": bool},
    config.WordConfig: {
        **_all(int, "window pitch tuples tuple_bits margin wiring_seed rim min_bits columns points confidence groups"),
        "compare": bool,
    },
    config.VoteConfig: {**_all(int, "rows columns planes points"), "subtract_rival": bool},
    config.MeshConfig: _all(int, "pitch step reach radius evidence slack hysteresis bonus rounds max_parts max_side"),
    recipe.Recipe: {
        **_all(float, "top_dpi min_vote_score min_mesh_score"),
        "despeckling": Maybe(recipe.Despeckling),
        "learning": recipe.Learning,
        "proposing": recipe.Proposing,
        "patience": recipe.Patience,
        "verifying": checking.Verifying,
        "suppressing": checking.Suppressing,
        "lsn": recipe.LocalSupport,
    },
    recipe.LocalSupport: {
        **_all(int, "samples slack most_changes"),
        **_all(PAIR, "start keep"),
        **_all(float, "label_share own_share least_seeds restored min_score"),
    },
    recipe.Learning: {
        "scales": Maybe(recipe.Scales),
        **_all(recipe.Sampling, "templates parts"),
        **_all(int, "views decoy_tries decoys"),
        **_all(float, "inking angle_step start_share keep_share least_chance least_line_decoy"),
        **_all(float, "line decoy_allowance harmless tile_length tile_gap faintest"),
        "bleed": PAIR,
    },
    recipe.Scales: {
        **_all(recipe.Sizing, "templates parts stencil"),
        **_all(float, "turned_side snug_side thin_dpi thin_share most_zoom"),
    },
    recipe.Sizing: _all(float, "side zoom least across"),
    recipe.Sampling: _all(float, "shift stretch squash skew softness coverage rarity least_inked"),
    recipe.Proposing: {
        "sizes": PAIR,
        "sharing": int,
        **_all(float, "least_copy most_zoom most_chance allowance least_priority crowding most_crowding"),
        **_all(float, "size_prior near similar_size similar_angle narrow same_shape"),
    },
    recipe.Patience: {
        **_all(float, "strong weak_failures by_area by_banks turning share larger resembles near_miss settled"),
        **_all(int, "own_failures strong_failures earned challenges"),
    },
    recipe.Despeckling: _all(float, "least_bare softness paper most_density speck"),
    checking.Verifying: {
        "pixels": Maybe(checking.PixelCheck),
        **_all(int, "passes long_parts"),
        **_all(float, "promising certain still tolerance stiffness most_distortion between_levels"),
        **_all(float, "twin_likeness twin_reshaping twin_turning"),
    },
    checking.PixelCheck: {
        **_all(float, "gate unchecked outside darkest lines weight decoy_score hopeful nearly faint scraps"),
        "off_the_page": float,
        **_all(PAIR, "distinctive usual commonplace"),
        "aligning": checking.Aligning,
        "refill": checking.Refill,
    },
    checking.Aligning: {
        "steps": int,
        **_all(float, "still damping palest most_resizing same_likeness worth_repeating symmetric slide"),
        **_all(PAIR, "outliers stretch"),
    },
    checking.Refill: {**_all(float, "least inked mainly not_clogged"), "enclosed": PAIR},
    checking.Suppressing: {
        **_all(float, "overlap chance same_ink contender doubt blur slivers faint"),
        "contrasts": PAIR,
    },
    Mark: {
        "example": Example,
        "shape": Shape,
        "templates": Templates,
        "fine": Parts,
        "thresholds": Array(np.uint16, 2),
        **_all(float, "stencil_scale decoy_fit"),
    },
    Example: {
        "label": str,
        "ink": Array(np.uint8, 2),
        "cares": Array(np.bool_, 2),
        "dpi": float,
        "source_dpi": PAIR,
        "variety": Variety,
        **_all(bool, "dpi_assumed rejected negative"),
    },
    Variety: {"rotate": float, **_all(bool, "quarters mirror invert")},
    Shape: {"outline": Array(np.float64, 2), "tilt": float},
    Templates: {
        "accepts": Array(np.uint8, 4),
        "poses": Array(np.float64, 3),
        "inverted": Array(np.bool_, 1),
        **_all(Array(np.float64, 1), "expected chance"),
    },
    Parts: {
        "table": PartTable,
        "first": float,
        "spacing": int,
        **_all(Array(np.float64, 2), "placement expected weights"),
    },
    PartTable: {"accepts": Array(np.uint8, 3), **_all(Array(np.uint8, 2), "start keep")},
}

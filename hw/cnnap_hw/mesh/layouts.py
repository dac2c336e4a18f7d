"""What passes between the pieces of the mesh."""

from amaranth.hdl import ShapeLike
from amaranth.lib import data, stream

from cnnap.spec.commands import PART_HEADER, PART_RESULT
from cnnap.spec.config import Config, MeshConfig
from cnnap_hw.pipeline import flow
from cnnap_hw.scan.layouts import word_layout

THRESHOLDS = data.StructLayout(PART_HEADER)
RESULT = data.StructLayout(PART_RESULT)


def size_layout(config: MeshConfig) -> data.StructLayout:
    """A table of parts. ``parts`` is the product of the other two."""
    side = range(config.max_side + 1)
    return data.StructLayout({"rows": side, "columns": side, "parts": range(config.max_parts + 1)})


def patch_words(config: Config) -> stream.Signature:
    """A patch's words, row by row, its lead included. ``first`` starts a row."""
    return flow(data.StructLayout({"first": 1, "word": word_layout(config)}))


def displacement_layout(config: MeshConfig) -> data.StructLayout:
    return data.StructLayout({"x": range(config.reach), "y": range(config.reach)})


def label_layout(config: MeshConfig) -> data.StructLayout:
    """All that a part's neighbours see of it."""
    return data.StructLayout({"on": 1, "displacement": displacement_layout(config)})


def part_writes(config: MeshConfig, shape: ShapeLike) -> stream.Signature:
    return flow(data.StructLayout({"address": range(config.max_parts), "data": shape}))

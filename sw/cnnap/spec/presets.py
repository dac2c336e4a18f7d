"""The named configurations."""

from cnnap.spec.config import Config, MeshConfig, PyramidConfig, VoteConfig, WordConfig

DOCUMENT = Config(
    name="document",
    pyramid=PyramidConfig(levels=11, max_width=1528, page_bits=2, patch_bits=4, grey_bits=6, blur=True),
    words=WordConfig(
        window=9,
        pitch=4,
        tuples=24,
        tuple_bits=6,
        compare=True,
        margin=1,
        wiring_seed=0,
        rim=2,
        min_bits=11,
        columns=256,
        points=1,
        confidence=1,
        groups=8,
    ),
    votes=VoteConfig(rows=13, columns=15, planes=32, points=1, subtract_rival=False),
    mesh=MeshConfig(
        pitch=2,
        step=2,
        reach=8,
        radius=2,
        evidence=2,
        slack=1,
        hysteresis=4,
        bonus=2,
        rounds=2,
        max_parts=1024,
        max_side=64,
    ),
)

PAPER = Config(
    name="paper",
    pyramid=PyramidConfig(levels=1, max_width=2048, page_bits=1, patch_bits=1, grey_bits=1, blur=False),
    words=WordConfig(
        window=15,
        pitch=7,
        tuples=28,
        tuple_bits=8,
        compare=False,
        margin=0,
        wiring_seed=0,
        rim=2,
        min_bits=12,
        columns=1024,
        points=2,
        confidence=6,
    ),
    votes=VoteConfig(rows=21, columns=21, planes=8, points=2, subtract_rival=True),
    mesh=MeshConfig(
        pitch=7,
        step=1,
        reach=7,
        radius=3,
        evidence=0,
        slack=1,
        hysteresis=1,
        bonus=0,
        rounds=16,
        max_parts=512,
        max_side=32,
    ),
)

PRESETS = {config.name: config for config in (DOCUMENT, PAPER)}

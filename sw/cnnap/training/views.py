"""Copies of an example as pages might show it: moved, resized, turned, and inked more or less heavily."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cnnap.devices.golden.pyramid import Grey
from cnnap.geometry import Floats, affine, inverse, turn, warp
from cnnap.marks.mark import Example
from cnnap.marks.recipe import Learning, Sampling

Image = NDArray[np.float32]

_OVERSAMPLE = 2
_MARGIN = 6


def _spread(count: int, rng: Generator) -> Floats:
    """Evenly from -1 to 1 in a random order, which varies less between seeds than random numbers would."""
    return rng.permutation(np.linspace(-1, 1, count)) if count > 1 else np.zeros(1)


def inkings(example: Example, learning: Learning, rng: Generator) -> list[Image]:
    """The example as lighter and heavier scans, with a margin for the ink to spread into."""
    bleed = max(learning.bleed[0], learning.bleed[1] * example.source_pixel) * learning.inking
    ink = np.pad(example.ink, max(_MARGIN, round(2 * bleed))).astype(np.float32) / 255
    copies = []
    for weight, softness in zip(_spread(learning.views, rng), _spread(learning.views, rng), strict=True):
        soft = cast(Image, cv2.GaussianBlur(ink, (0, 0), bleed * (1 + 0.5 * softness)))
        soft += rng.standard_normal(soft.shape, np.float32) * 0.06 * (soft > 0.02)
        copies.append(((soft - np.float32(0.45 + learning.inking * weight)) * 4 + 0.5).clip(learning.faintest * ink, 1))
    return copies


class Drawing(NamedTuple):
    views: Grey
    """[view, y, x]."""
    ignored: NDArray[np.bool_]
    """[y, x]: where the example was transparent."""


class Views:
    """Draws the copies at one scale and any angle."""

    def __init__(
        self, example: Example, inked: list[Image], scale: float, sampling: Sampling, grey_bits: int, rng: Generator
    ) -> None:
        self.scale, self.sampling, self._solid = scale, sampling, 2**grey_bits - 1
        self._transparent, self._copies = (~example.cares).astype(np.float32), []
        spreads = (_spread(len(inked), rng) for _ in range(6))
        for ink, stretch, squash, skew, blur, x, y in zip(inked, *spreads, strict=True):
            full_size = np.array(ink.shape[::-1])
            size = np.ceil(full_size * min(scale * _OVERSAMPLE, 1)).astype(int)
            reduced = cv2.resize(ink, size.tolist(), interpolation=cv2.INTER_AREA)
            # Levels get softer on the way down the pyramid.
            soft = cv2.GaussianBlur(reduced, (0, 0), min(_OVERSAMPLE, 1 / scale) * sampling.softness * (1 + 0.4 * blur))
            to_mark = affine(np.diag(full_size / size), -full_size / 2)
            strays = np.diag([1, sampling.squash**squash]) * sampling.stretch**stretch @ turn(sampling.skew * skew)
            self._copies.append((soft, to_mark, affine(strays * scale, sampling.shift * np.array([x, y]))))

    def draw(self, linear: Floats, pivot: Floats, target: Floats, size: tuple[int, int]) -> Drawing:
        """Scales the mark after ``linear``. Its point ``pivot`` goes to ``target``, and the copies stray about that."""
        turned, moved = affine(linear, -linear @ pivot), affine(np.eye(2), target)

        def place(image: Image, to_mark: Floats, strays: Floats) -> Image:
            return warp(image, inverse(moved @ strays @ turned @ to_mark), size)

        views = np.rint(np.stack([place(*copy) for copy in self._copies]) * self._solid).astype(np.uint8)
        centred = affine(np.eye(2), -np.array(self._transparent.shape[::-1]) / 2)
        return Drawing(views, place(self._transparent, centred, affine(np.eye(2) * self.scale)) > 0.5)

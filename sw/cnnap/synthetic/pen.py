"""What letters and marks are drawn with: typefaces, made-up words and strokes."""

from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import ImageFont

Ink = NDArray[np.uint8]

DPI = 200
BODY_FACES = ("STIXGeneral", "cmtt10", "DejaVuSans", "DejaVuSansMono", "DejaVuSerif", "cmr10", "cmss10")
DISPLAY_FACES = ("DejaVuSans-Bold", "DejaVuSerif-Bold", "STIXGeneralBol", "STIXGeneralBolIta", "DejaVuSans-Oblique")

_ONSETS = ["", "", "", *"tsrnlhdcmpfbwgv", "th", "st", "pr", "t", "s"]
_VOWELS = [*"eeeaaooiiuy", "ou", "ea"]
_CODAS = ["", "", "", *"nrstld", "ng", "nt"]


@cache
def font(face: str, size: int) -> ImageFont.FreeTypeFont:
    """One of the freely licensed typefaces that come with Matplotlib."""
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{face}.ttf")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def pick(rng: Generator, choices: tuple[str, ...] | list[str]) -> str:
    return choices[rng.integers(len(choices))]


def word(rng: Generator) -> str:
    syllables = range(rng.choice([1, 1, 1, 2, 2, 3]))
    return "".join(pick(rng, _ONSETS) + pick(rng, _VOWELS) + pick(rng, _CODAS) for _ in syllables)


def phrase(rng: Generator, words: int) -> str:
    return " ".join(word(rng) for _ in range(words))


def wander(rng: Generator, knots: int) -> NDArray[np.float64]:
    """A smooth random path through the unit square, as rows of (x, y)."""
    path = cv2.resize(rng.random((knots, 2)), (2, knots * 16), interpolation=cv2.INTER_CUBIC)
    return np.asarray(path, np.float64).clip(0, 1)


def scanned(ink: Ink, rng: Generator) -> Ink:
    """Black and white, and a little bolder or lighter, as a scanner leaves it."""
    soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.0))
    return (soft > rng.uniform(60, 150)).astype(np.uint8) * 255

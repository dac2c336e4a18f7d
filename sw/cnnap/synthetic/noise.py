"""The four kinds of fax noise in O'Keefe and Austin's paper on the mesh."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from cnnap.synthetic.pen import Ink


def random_black(ink: Ink, density: float, rng: Generator) -> Ink:
    """Turns that share of the pixels black."""
    return ink | (rng.random(ink.shape, np.float32) < density).astype(np.uint8) * 255


def line_blanking(ink: Ink, density: float, rng: Generator) -> Ink:
    """Blanks that share of the lines, each from a random point to its end."""
    height, width = ink.shape
    errors = np.where(rng.random(height) < density, rng.integers(width, size=height), width)
    return np.asarray(ink * (np.arange(width) < errors[:, None]))


def surviving_lines(height: int, density: float, rng: Generator) -> np.ndarray:
    """Which lines line_dropout keeps, given a generator in the same state."""
    return rng.random(height) >= density


def line_dropout(ink: Ink, density: float, rng: Generator) -> Ink:
    """Removes that share of the lines, so that the page gets shorter."""
    return np.asarray(ink[surviving_lines(len(ink), density, rng)])


def morphological(ink: Ink, density: float, rng: Generator) -> Ink:
    """Dilates that share of the black pixels to 3 x 3."""
    return ink | np.asarray(cv2.dilate(ink * (rng.random(ink.shape, np.float32) < density), np.ones((3, 3))), np.uint8)


NOISES: dict[str, Callable[[Ink, float, Generator], Ink]] = {
    "random": random_black,
    "blanking": line_blanking,
    "dropout": line_dropout,
    "morphological": morphological,
}

"""Made-up logos: a frame, a few emblems and some lettering."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cnnap.synthetic.pen import DISPLAY_FACES, DPI, Ink, font, pick, wander, word

_SIDE = 400


def _outline(rng: Generator) -> NDArray[np.float64]:
    """A star, a polygon or a lobed blob, inside the unit circle."""
    if rng.random() < 0.55:
        starred = rng.random() < 0.5
        turns = np.linspace(0, 2 * np.pi, rng.integers(3, 8) * (1 + starred), endpoint=False)
        radii = rng.uniform(0.75, 1, len(turns))
        radii[::2] *= rng.uniform(0.35, 0.7) if starred else 1
    else:
        turns = np.linspace(0, 2 * np.pi, 90, endpoint=False)
        lobes = [rng.uniform(0, 0.25) * np.cos(n * turns + rng.uniform(0, 7)) for n in rng.integers(2, 8, 2)]
        radii = 1 + np.sum(lobes, axis=0)
    turns = turns + rng.uniform(0, 7)
    return np.asarray(np.column_stack([np.cos(turns), np.sin(turns)]) * (radii / np.max(radii))[:, None])


def _shape(rng: Generator, draw: ImageDraw.ImageDraw, centre: NDArray[np.float64], radii: NDArray[np.float64]) -> None:
    corners = _outline(rng) * radii + centre
    if rng.random() < 0.45:
        draw.polygon(corners.ravel().tolist(), 255)
    else:
        draw.line(np.vstack([corners, corners[:2]]).ravel().tolist(), 255, int(rng.integers(5, 18)), "curve")


def _emblem(rng: Generator, draw: ImageDraw.ImageDraw, centre: NDArray[np.float64]) -> None:
    radius, kind = rng.uniform(45, 110), rng.integers(4)
    if kind == 0:
        path = (wander(rng, int(rng.integers(5, 10))) - 0.5) * 2.4 * radius + centre
        draw.line(path.ravel().tolist(), 255, int(rng.integers(4, 14)), "curve")
    elif kind == 1:
        for turn in rng.uniform(0, 7) + np.arange(rng.integers(3, 8)) * rng.uniform(0.3, 0.9):
            ray = np.array([np.cos(turn), np.sin(turn)]) * radius
            draw.line([*(centre + ray * 0.3), *(centre + ray * 1.2)], 255, 10)
    else:
        _shape(rng, draw, centre, radius * rng.uniform(0.6, 1, 2))


def draw_mark(seed: int) -> Ink:
    """A logo between 0.6 and 1.3 inches across, different for every seed."""
    rng = np.random.default_rng([seed, 2])
    width = int(_SIDE * rng.choice([0.85, 1, 1, 1.3, 1.9]))
    size, ink = np.array([width, _SIDE], float), np.zeros((_SIDE, width), np.uint8)
    for layer in range(rng.integers(5, 8)):
        image = Image.new("L", (width, _SIDE))
        draw, centre = ImageDraw.Draw(image), size * rng.uniform(0.22, 0.78, 2)
        if layer == 0:
            _shape(rng, draw, size / 2, size / 2 - 10)
        elif layer == 1:
            text = word(rng).upper()[: 2 + width // 300]
            face = font(pick(rng, DISPLAY_FACES), int(rng.integers(11, 20)) * 10)
            draw.text(tuple((size / 2 + centre) / 2), text, 255, face, "mm")
        else:
            _emblem(rng, draw, centre)
        ink ^= np.asarray(image)
    x, y, width, height = cv2.boundingRect(ink)
    scale = rng.uniform(0.6, 1.3) * DPI / np.sqrt(width * height)
    reduced = cv2.resize(ink[y : y + height, x : x + width], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return (reduced > 127).astype(np.uint8) * 255

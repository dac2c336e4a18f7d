"""Ordinary pages: what a logo must stand out from."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from cnnap.synthetic.pen import BODY_FACES, DISPLAY_FACES, Ink, font, phrase, pick, scanned, wander


class _Letter:
    """A page that is written from the top down."""

    def __init__(self, rng: Generator, width: int, height: int, top: int) -> None:
        self.image, self.y = Image.new("L", (width, height)), top
        self._rng, self._draw = rng, ImageDraw.Draw(self.image)
        self._left = int(width * rng.uniform(0.07, 0.15))
        self._right = width - self._left
        self._face, self._size = pick(rng, BODY_FACES), int(rng.integers(24, 36))
        self._leading = int(self._size * rng.choice([1.1, 1.2, 1.3, 1.9]))

    def paragraph(self) -> None:
        face, capitals = font(self._face, self._size), self._rng.random() < 0.15
        for remaining in range(self._rng.integers(2, 8), 0, -1):
            text = phrase(self._rng, 30).upper() if capitals else phrase(self._rng, 30).capitalize()
            room = (self._right - self._left) * (self._rng.uniform(0.2, 1) if remaining == 1 else 1)
            text = text[: int(len(text) * room / face.getlength(text))].rpartition(" ")[0]
            self._draw.text((self._left, self.y), text, 255, face)
            self.y += self._leading

    def heading(self) -> None:
        size = int(self._rng.choice([20, 28, 36, 44, 56, 76]))
        face = font(pick(self._rng, DISPLAY_FACES + BODY_FACES), size)
        x, case = self._rng.uniform(self._left, self._right / 2), str.upper if self._rng.random() < 0.6 else str.title
        for _ in range(self._rng.integers(1, 4)):
            self._draw.text((x, self.y), case(phrase(self._rng, int(self._rng.integers(1, 5)))), 255, face)
            self.y += size * 5 // 4

    def rule(self) -> None:
        self._draw.line((self._left, self.y, self._right, self.y), 255, int(self._rng.choice([2, 3, 6, 14])))

    def table(self) -> None:
        edges = np.linspace(self._left, self._right, self._rng.integers(3, 8)).tolist()
        face, pitch, ruled = font(self._face, self._size - 4), self._size * 3 // 2, self._rng.random() < 0.6
        for _ in range(self._rng.integers(2, 7)):
            for column, x in enumerate(edges[:-1]):
                entry = f"{self._rng.lognormal(5, 3):,.2f}" if column else phrase(self._rng, 1).title()
                self._draw.text((x + 12, self.y + 6), entry, 255, face)
                if ruled:
                    self._draw.rectangle((x, self.y, edges[column + 1] + 1, self.y + pitch + 1), outline=255, width=2)
            self.y += pitch

    def scribble(self) -> None:
        path = wander(self._rng, int(self._rng.integers(10, 30))) * (110, self._rng.uniform(50, 130))
        path[:, 0] += np.linspace(0, self._rng.uniform(200, 450), len(path))
        path += (self._rng.uniform(self._left, self._right * 0.6), self.y)
        self._draw.line(path.ravel().tolist(), 255, int(self._rng.integers(2, 6)))
        self.y += 110

    def blemishes(self) -> None:
        """Punch holes, the black edge of a scan, and specks."""
        width, height = self.image.size
        if self._rng.random() < 0.5:
            for share in (0.12, 0.5, 0.88):
                self._draw.circle((self._left * 0.45, height * share), min(28, self._left * 0.3), 255)
        if self._rng.random() < 0.4:
            self._draw.rectangle(
                (width - self._rng.uniform(8, 60), height * self._rng.uniform(0, 0.6), width, height), 255
            )
        for x, y in self._rng.random((width * height // 60000, 2)) * (width, height):
            self._draw.circle((x, y), self._rng.exponential(1.2), 255)


def draw_letter(seed: int, width: int = 1700, height: int = 2200, top: int = 360) -> Ink:
    """A page of text, tables, rules and scribbles, left clear above ``top`` for a letterhead."""
    rng = np.random.default_rng([seed, 1])
    letter = _Letter(rng, width, height, top)
    blocks = [letter.paragraph] * 4 + [letter.heading] * 3 + [letter.rule, letter.table, letter.scribble]
    while letter.y < height * 0.86:
        blocks[rng.integers(len(blocks))]()
        letter.y += int(rng.integers(25, 70))
    letter.blemishes()
    return scanned(np.asarray(letter.image), rng)


def paste(page: Ink, mark: Ink, x: int, y: int) -> None:
    """Prints a mark on a page, with its top left corner at (x, y). It may hang over the edge."""
    place = page[max(y, 0) : max(y + mark.shape[0], 0), max(x, 0) : max(x + mark.shape[1], 0)]
    place |= mark[max(-y, 0) :, max(-x, 0) :][: place.shape[0], : place.shape[1]]

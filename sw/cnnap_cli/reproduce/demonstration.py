"""The 1995 demonstration: two large letters are cut from a fax, and then looked for all over it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import cnnap
from cnnap.pages import Page
from cnnap.synthetic.letters import draw_letter
from cnnap.synthetic.noise import morphological, random_black
from cnnap.synthetic.pen import Ink, font, scanned

Corners = tuple[int, int, int, int]

_HEADLINE, _LEARNT = "FAX CABLE", "AC"


def draw_fax() -> tuple[Ink, dict[str, list[Corners]]]:
    """A noisy page with a headline, and where each instance of the two letters is."""
    image, face = Image.fromarray(draw_letter(1995, 1000, 480, top=230)), font("DejaVuSans-Bold", 130)
    draw, x, rng = ImageDraw.Draw(image), 70, np.random.default_rng(1995)
    places: dict[str, list[Corners]] = {letter: [] for letter in _LEARNT}
    for letter in _HEADLINE:
        draw.text((x, 40), letter, 255, face)
        if letter in places:
            left, top, right, bottom = map(int, draw.textbbox((x, 40), letter, face))
            places[letter].append((left, top, right, bottom))
        x += int(face.getlength(letter)) + 12
    return random_black(morphological(scanned(np.asarray(image), rng), 0.03, rng), 0.002, rng), places


def train_on_letters(fax: Ink, places: dict[str, list[Corners]]) -> cnnap.Model:
    """On the first instance of each."""
    firsts = {letter: corners[0] for letter, corners in places.items()}
    crops = {letter: Page(fax[top:bottom, left:right].copy()) for letter, (left, top, right, bottom) in firsts.items()}
    return cnnap.train(crops, preset="paper")


def demonstrate() -> tuple[Ink, list[cnnap.Detection], dict[str, NDArray[np.uint16]]]:
    fax, places = draw_fax()
    model = train_on_letters(fax, places)
    return fax, model.find(Page(fax), method="ght"), model.confidence_maps(Page(fax))

"""Generated inputs, which nothing was tuned to."""

import numpy as np
from PIL import Image

from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark


def save(path, inks, dpi=200):
    first, *rest = (Image.fromarray(ink == 0) for ink in inks)
    options = {"compression": "group4"} if path.suffix == ".tif" else {}
    first.save(path, dpi=(dpi, dpi), save_all=bool(rest), append_images=rest, **options)
    return path


def save_marks(folder, seeds):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        save(folder / f"mark-{seed}.png", [draw_mark(seed)])
    return folder


def letter(seed, mark=None):
    ink = draw_letter(1000 + seed)
    if mark is not None:
        paste(ink, draw_mark(mark), 200 + 97 * seed % 900, 60)
    return ink


def tiled(inks, across, down):
    return np.block([[inks[(row * across + column) % len(inks)] for column in range(across)] for row in range(down)])

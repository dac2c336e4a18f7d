"""Drawn marks, pages and a model that the recogniser's tests share."""

from functools import cache

import cv2
import numpy as np

import cnnap
from cnnap.evaluation.scoring import overlap
from cnnap.pages import Page
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark

MARKS = {f"mark{seed}": draw_mark(seed) for seed in range(20, 26)}


@cache
def model(rotate=0):
    return cnnap.train({label: Page(ink) for label, ink in MARKS.items()}, rotate=rotate)


def transformed(ink, size=1.0, angle=0.0):
    side = int(np.hypot(*ink.shape) * size) + 4
    matrix = cv2.getRotationMatrix2D((ink.shape[1] / 2, ink.shape[0] / 2), angle, size)
    matrix[:, 2] += (side - np.array(ink.shape[::-1])) / 2
    turned = cv2.warpAffine(ink, matrix, (side, side))
    x, y, width, height = cv2.boundingRect(turned)
    return (turned[y : y + height, x : x + width] > 127).astype(np.uint8) * 255


def letter(*placed, seed=500, **shape):
    """A letter with each (ink, x, y) on it, and their boxes."""
    page = draw_letter(seed, **{"top": 560, "height": 1200, **shape})
    for ink, x, y in placed:
        paste(page, ink, x, y)
    return page, [(x, y, *ink.shape[::-1]) for ink, x, y in placed]


def assert_found(found, labels, boxes, least_overlap=0.75):
    """Just those, once each."""
    assert sorted(one.label for one in found) == sorted(labels)
    for label, box in zip(labels, boxes, strict=True):
        assert max(overlap(one.box, box) for one in found if one.label == label) >= least_overlap

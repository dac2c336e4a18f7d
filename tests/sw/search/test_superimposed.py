"""Object labels that overlap in the accumulator's planes."""

from collections import Counter

import numpy as np
import pytest

import cnnap
from cnnap.evaluation.scoring import overlap
from cnnap.marks.banks import label_codes
from cnnap.pages import Page
from cnnap.spec.presets import PAPER
from cnnap.synthetic.pen import scanned
from cnnap_cli.reproduce.trials import examples
from scenes import letter


@pytest.mark.parametrize("sharing", range(1, 8))
def test_codes_are_distinct_and_load_the_planes_evenly(sharing):
    codes = label_codes(PAPER.votes, sharing)
    assert len(set(codes)) == len(codes) == 4 * sharing
    assert Counter(plane for code in codes for plane in code) == dict.fromkeys(range(8), sharing)


def test_sixteen_labels_are_told_apart_in_eight_planes():
    marks, rng = examples(16), np.random.default_rng(0)
    trained = cnnap.train(marks, preset="paper")
    [bank] = trained.banks
    assert np.bitwise_or.reduce(bank.rows, axis=None) == 0xFF

    placed = [(scanned(page.ink, rng), 30 + n % 8 * 201, 20 + n // 8 * 213) for n, page in enumerate(marks.values())]
    page, boxes = letter(*placed)
    found = trained.find(Page(page), method="ght")
    true_boxes = dict(zip(marks, boxes, strict=True))
    right = {one.label for one in found if overlap(one.box, true_boxes[one.label]) > 0.5}
    assert len(right) >= 15 and len(found) <= 17


def test_a_code_that_no_label_has_is_not_reported():
    trained = cnnap.train(examples(5), preset="paper")
    masks = np.array([0b11, 0b101, 0b1010, 0b10000001], np.uint32)
    assert trained.search.catalogue.templates(np.zeros(4, np.uint32), masks).tolist() == [0, 4, -1, -1]
    assert len(trained.confidence_maps(examples(5)["mark 5"])) == 5

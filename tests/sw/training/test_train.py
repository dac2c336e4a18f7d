import cv2
import numpy as np
import pytest
from PIL import Image

import cnnap
from cnnap.pages import Page
from cnnap.spec.presets import DOCUMENT
from cnnap.synthetic.letters import draw_letter
from cnnap.synthetic.marks import draw_mark
from cnnap.training.make_vocabulary import make_vocabulary
from cnnap.training.vocabulary import shipped_vocabulary
from scenes import MARKS, assert_found, letter, model

FIRST, SECOND = list(MARKS.values())[:2]
PAGE, BOXES = letter((FIRST, 200, 60), (SECOND, 1100, 100))


def pages(marks):
    return {label: Page(ink) for label, ink in marks.items()}


def test_a_seed_decides_the_model():
    same, again, other = (cnnap.train({"a": Page(FIRST)}, seed=seed).banks[0].rows for seed in (0, 0, 1))
    assert (same == again).all() and (same != other).any()


def test_adding_labels_gives_the_memories_of_training_them_together():
    items = list(pages(MARKS).items())
    added = cnnap.train(dict(items[1:]), base=cnnap.train(dict(items[:1])))
    assert added.labels == model().labels
    np.testing.assert_array_equal(added.banks[0].rows, model().banks[0].rows)
    np.testing.assert_array_equal(added.banks[0].floors, model().banks[0].floors)
    assert_found(added.find(Page(PAGE)), ["mark20", "mark21"], BOXES)


def test_more_labels_than_planes():
    many = cnnap.train(pages({f"other{seed}": draw_mark(seed) for seed in range(100, 130)}), base=model())
    assert len(many.banks) == 2
    page, boxes = letter((FIRST, 200, 60), (draw_mark(105), 700, 60), (draw_mark(129), 1200, 60))
    assert_found(many.find(Page(page)), ["mark20", "other105", "other129"], boxes)


def test_a_label_with_several_examples():
    assert_found(cnnap.train({"a": [Page(FIRST), Page(SECOND)]}).find(Page(PAGE)), ["a", "a"], BOXES)


def test_margins_and_the_specks_in_them_do_not_matter():
    loose = np.pad(FIRST, ((300, 40), (25, 410)))
    loose[5:8, 9:11] = loose[-9:-7, -30:-27] = 255
    np.testing.assert_array_equal(
        cnnap.train({"a": Page(loose)}).banks[0].rows, cnnap.train({"a": Page(FIRST)}).banks[0].rows
    )


def test_the_margins_of_a_speckled_page_do_not_matter():
    loose = np.pad(FIRST, 300)
    for y, x in np.random.default_rng(0).integers(0, min(loose.shape), (150, 2)):
        loose[y : y + 2, x : x + 2] = 255
    assert_found(cnnap.train({"a": Page(loose)}).find(Page(PAGE)), ["a"], BOXES[:1])


@pytest.mark.parametrize("size", [0.5, 2])
def test_an_example_with_no_resolution(size):
    with pytest.warns(cnnap.TrainingWarning, match="no resolution is given for a"):
        trained = cnnap.train({"a": 255 - cv2.resize(FIRST, None, fx=size, fy=size, interpolation=cv2.INTER_AREA)})
    assert_found(trained.find(Page(PAGE)), ["a"], BOXES[:1])


def test_transparent_areas_are_not_learnt():
    height, width = FIRST.shape
    hole, opacity = np.s_[height // 4 : -height // 4, width // 3 : -width // 3], np.full(FIRST.shape, 255, np.uint8)
    opacity[hole] = 0
    changed = FIRST.copy()
    changed[hole] = np.kron(np.random.default_rng(0).random((30, 30)) < 0.5, np.full((9, 9), 255))[
        : changed[hole].shape[0], : changed[hole].shape[1]
    ]
    masked = cnnap.train({"a": Image.fromarray(np.dstack([255 - FIRST, opacity]))}, dpi=200)
    [with_mask], [without] = (each.find(Page(letter((changed, 300, 50))[0])) for each in (masked, model()))
    assert with_mask.score > 0.9 > without.score


def test_look_alikes_are_reported():
    with pytest.warns(cnnap.TrainingWarning, match="'mark20' and 'twin' look the same"):
        cnnap.train({"twin": Page(cv2.resize(FIRST, None, fx=0.9, fy=0.9))}, base=model())


@pytest.mark.parametrize(("size", "untagged"), [(1, False), (1, True), (6, True)])
def test_one_picture_under_two_labels_is_reported(size, untagged):
    page = Page(cv2.resize(FIRST, None, fx=size, fy=size), dpi_assumed=untagged)
    with pytest.warns(cnnap.TrainingWarning) as caught:
        cnnap.train({"a": page, "b": page})
    assert len(caught) == 1 + untagged and "'a' and 'b' look the same" in str(caught[-1].message)


def test_artwork_as_large_as_a_page_is_reported():
    with pytest.warns(cnnap.TrainingWarning, match=r"'a' is \d{3} x \d+ mm"):
        cnnap.train({"a": Page(cv2.resize(FIRST, None, fx=8, fy=8))})


def test_an_example_that_does_not_find_itself_is_reported():
    with pytest.warns(cnnap.TrainingWarning) as caught:
        cnnap.train({"a": Page(draw_letter(98, top=700))}, preset="paper")
    assert "not found even in its own example" in str(caught[-1].message)


def test_the_paper_preset_warns_of_a_frame_with_nothing_in_its_middle():
    frame = np.pad(np.zeros((600, 600), np.uint8), 8, constant_values=255)
    with pytest.warns(cnnap.TrainingWarning, match="not found even in its own example"):
        cnnap.train({"a": Page(frame)}, preset="paper")


@pytest.mark.parametrize(
    ("ink", "cause"),
    [
        (np.zeros((90, 90)), "blank"),
        (np.pad(np.ones((5, 5)), 40), "too small"),
        (np.pad(np.ones((120, 120)), 20), "no feature"),
        (np.pad(np.ones((8, 900)), 20), "no feature"),
    ],
)
def test_blank_and_featureless_examples_are_refused(ink, cause):
    with pytest.raises(cnnap.InputError, match=cause):
        cnnap.train({"a": Page(ink.astype(np.uint8) * 255)})


def test_a_spot_is_learnt_with_a_warning():
    spot = cv2.circle(np.zeros((150, 150), np.uint8), (75, 75), 60, 255, -1)
    with pytest.warns(cnnap.TrainingWarning, match="'a' looks much like the lines, letters and spots"):
        trained = cnnap.train({"a": Page(spot)})
    assert_found(trained.find(Page(np.pad(spot, 100))), ["a"], [(115, 115, 120, 120)])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "fast"}, "no preset"),
        ({"rotate": 200}, "rotate"),
        ({"rotate": "halves"}, "quarters"),
        ({"radius": 9}, "radius"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(cnnap.InputError, match=cause):
        cnnap.train({"a": Page(FIRST)}, **options)


def test_the_generator_makes_a_vocabulary_like_the_one_that_ships():
    # Not bit for bit: the clustering is in floating point, and the text comes from the fonts at hand.
    made, shipped = (
        np.unpackbits(each.rows, -1, bitorder="little").mean((0, 1))[: DOCUMENT.words.columns]
        for each in (make_vocabulary(DOCUMENT), shipped_vocabulary(DOCUMENT))
    )
    assert made[0] == shipped[0] == 0
    assert made[1:].min() > 0.05 and made.mean() == pytest.approx(shipped.mean(), rel=0.05)

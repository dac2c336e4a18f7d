"""The method lsn on drawn pages, with all that it needs learnt from examples."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import cnnap
from cnnap.devices.golden.cpu import CpuDevice
from cnnap.lsn.neighbours import NO_LABEL
from cnnap.pages import Page
from cnnap.search.sheet import Sheet
from cnnap.spec.config import BLANK
from cnnap.synthetic.letters import draw_letter
from cnnap.synthetic.pen import BODY_FACES, font
from scenes import MARKS, assert_found, letter, model, transformed

FIRST, SECOND, THIRD = list(MARKS.values())[:3]
SQUARE = cv2.resize(FIRST, (140, 140), interpolation=cv2.INTER_NEAREST)
SHUFFLED = SQUARE.reshape(4, 35, 4, 35)[[2, 0, 3, 1]][:, :, [2, 0, 3, 1]].reshape(140, 140)

presets = pytest.mark.parametrize("preset", ["document", "paper"])


@cache
def square_model(preset, shuffled=False):
    return cnnap.train({"a": Page(SHUFFLED if shuffled else SQUARE)}, preset=preset)


def sheet_of(trained, ink):
    return Sheet(Page(ink), trained.config, trained.recipe).whole()


def find(trained, *placed, **options):
    page, boxes = letter(*placed, width=900, height=600, top=380)
    return trained.find(Page(page), method="lsn", **options), boxes


@presets
def test_another_arrangement_of_the_same_features_is_rejected(preset):
    for shuffled in False, True:
        found, boxes = find(square_model(preset, shuffled), (SQUARE, 100, 40), (SHUFFLED, 500, 60))
        assert_found(found, ["a"], [boxes[shuffled]])


@presets
def test_the_thresholds_are_those_that_training_stored(preset):
    trained = square_model(preset)
    [mark] = trained.marks
    assert len(np.unique(mark.thresholds[0])) > 4
    raised = cnnap.Model(trained.vocabulary, trained.recipe, [replace(mark, thresholds=mark.thresholds * 3)])
    assert find(trained, (SQUARE, 100, 40))[0] and not find(raised, (SQUARE, 100, 40))[0]


def test_a_mark_that_resembles_print_learns_higher_thresholds():
    image = Image.new("L", (140, 140))
    ImageDraw.Draw(image).multiline_text((2, 2), "minimum\nannounce\nnominee\nrenown", 255, font(BODY_FACES[0], 28))
    [text] = cnnap.train({"a": Page(np.asarray(image))}, preset="paper").marks
    [mark] = square_model("paper").marks
    least = [
        each.thresholds[0].mean() * each.thresholds.shape[1] / each.templates.expected.sum() for each in (text, mark)
    ]
    assert least[0] > least[1]


@presets
def test_an_erased_strip_is_restored(preset):
    trained, erased = square_model(preset), SQUARE.copy()
    erased[:, 60:80] = 0
    found, boxes = find(trained, (erased, 100, 40))
    assert_found(found, ["a"], boxes)
    restored = 0
    for words in CpuDevice().words(trained.vocabulary, sheet_of(trained, erased), trained.config.pyramid.levels):
        start, *later = (labels.copy() for labels in trained.search.labeller.rounds(CpuDevice(), words, [True]))
        assert (start[words[..., 0] == BLANK] == NO_LABEL).all()
        restored += sum(np.count_nonzero(labels[words[..., 0] == BLANK] != NO_LABEL) for labels in later[-1:])
    assert restored >= 5


@pytest.mark.filterwarnings("ignore::cnnap.TrainingWarning")
def test_labels_do_not_flood_bare_paper():
    """Straight lines are too common to be parts, so each corner of a frame has few neighbours and needs few votes."""
    frame = np.pad(np.zeros((70, 190), np.uint8), 3, constant_values=255)
    trained, device = cnnap.train({"a": Page(frame)}, rotate=45), CpuDevice()
    labelled = inked = 0
    for words in device.words(trained.vocabulary, sheet_of(trained, np.pad(frame, 400)), 6):
        *_, labels = trained.search.labeller.rounds(device, words, [True])
        labelled += np.count_nonzero(labels != NO_LABEL)
        inked += np.count_nonzero(words)
    assert 0 < labelled < inked


def test_it_needs_no_votes_and_not_the_other_mesh():
    class WordsAndSums(CpuDevice):
        scan = votes = verify = None

    found, boxes = find(model(), (FIRST, 120, 40), (THIRD, 500, 60), device=WordsAndSums())
    assert_found(found, ["mark20", "mark22"], boxes)


def test_nothing_on_ordinary_pages():
    assert model().find([Page(draw_letter(seed)) for seed in range(600, 603)], method="lsn") == []


def test_sizes():
    placed = (transformed(FIRST, 2.8), 20, 20), (transformed(SECOND, 0.7), 650, 60)
    found, boxes = find(model(), *placed, sizes=(0.6, 0.8))
    assert_found(found, ["mark21"], boxes[1:])
    assert found[0].scale == pytest.approx(0.7, rel=0.08)
    assert_found(find(model(), *placed, sizes=(2.5, 3))[0], ["mark20"], boxes[:1])


def test_turned_mirrored_and_inverted_copies():
    trained = cnnap.train({"a": Page(FIRST)}, rotate=45, mirror=True, invert=True)
    placed = (transformed(FIRST, 1, 37), 40, 40), (FIRST[:, ::-1], 300, 60), (~np.pad(FIRST, 25), 600, 60)
    found, _ = find(trained, *placed)
    found.sort(key=lambda one: one.box.x)
    assert [(one.mirrored, one.inverted) for one in found] == [(False, False), (True, False), (False, True)]
    assert found[0].angle == pytest.approx(37, abs=6)  # nearer than either pose
    assert [one.angle for one in found[1:]] == pytest.approx([0, 0], abs=4)


def test_a_reject_takes_its_own_copies():
    alike = SQUARE.copy()
    alike[:, 95:] = cv2.resize(THIRD, (45, 140), interpolation=cv2.INTER_NEAREST)
    placed = (SQUARE, 100, 40), (alike, 500, 60)
    assert len(find(square_model("document"), *placed)[0]) == 2
    found, boxes = find(cnnap.train(reject=[Page(alike)], base=square_model("document")), *placed)
    assert_found(found, ["a"], boxes[:1])


def test_a_threshold_only_filters():
    placed = (FIRST, 120, 40), (SECOND[:, :80], 520, 90)
    everything, _ = find(model(), *placed, min_score=0)
    assert len(everything) > 1 and all(0 < one.score <= 1 for one in everything)
    for lowest in everything[1].score, 0.7:
        assert find(model(), *placed, min_score=lowest)[0] == [one for one in everything if one.score >= lowest]

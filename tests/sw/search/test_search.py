from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import cnnap
from cnnap.pages import Page
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.noise import NOISES
from cnnap.synthetic.pen import font
from scenes import MARKS, assert_found, letter, model, transformed

LABELS = list(MARKS)
FIRST, SECOND, THIRD = list(MARKS.values())[:3]


@pytest.mark.parametrize("method", ["cascade", "ght", "lsn"])
def test_each_method_finds_each_mark_once(method):
    page, boxes = letter((FIRST, 120, 40), (transformed(SECOND, 0.8), 520, 90), width=900, height=600, top=380)
    assert_found(model().find(Page(page), method=method), LABELS[:2], boxes)


@pytest.mark.parametrize(("size", "angle"), [(0.55, 0), (0.91, 3), (1.1, -3), (1.9, 0)])
def test_sizes_and_skew(size, angle):
    page, boxes = letter((transformed(THIRD, size, angle), 300, 30))
    found = model().find(Page(page))
    assert_found(found, ["mark22"], boxes, 0.85)
    assert found[0].angle == pytest.approx(angle, abs=1.2)


def test_the_range_of_sizes_can_be_set():
    page, boxes = letter((transformed(THIRD, 3.2), 200, 30), (THIRD, 1300, 30), top=1000)
    assert_found(model().find(Page(page)), ["mark22"], boxes[1:])
    assert_found(model().find(Page(page), sizes=(2.5, 4)), ["mark22"], boxes[:1])
    with pytest.raises(cnnap.InputError, match="smaller first"):
        model().find(Page(page), sizes=(2, 1))


@pytest.mark.parametrize("angle", [-133, -90, 25, 180])
def test_any_angle(angle):
    page, boxes = letter((transformed(FIRST, 1, angle), 500, 60))
    found = model(rotate=180).find(Page(page))
    assert_found(found, ["mark20"], boxes, 0.85)
    assert abs((found[0].angle - angle + 180) % 360 - 180) < 2


def test_a_long_thin_mark_at_an_angle():
    image = Image.new("L", (700, 50))
    ImageDraw.Draw(image).text((2, 2), "RECEIVED WITH THANKS 1995", 255, font("DejaVuSans-Bold", 36))
    stamp = np.asarray(image)
    page, boxes = letter((transformed(stamp, 1, 33), 400, 40))
    assert_found(cnnap.train({"stamp": Page(stamp)}, rotate=40).find(Page(page)), ["stamp"], boxes)


@pytest.mark.parametrize(
    ("kind", "density"), [("random", 0.24), ("blanking", 0.6), ("dropout", 0.16), ("morphological", 0.36)]
)
def test_fax_noise(kind, density):
    page, _ = letter((FIRST, 200, 60), (SECOND, 1100, 100))
    found = model().find(Page(NOISES[kind](page, density, np.random.default_rng(0))))
    assert sorted(one.label for one in found) == LABELS[:2]


@pytest.mark.parametrize("shade", [0, 255])
def test_a_covered_mark(shade):
    covered = SECOND.copy()
    covered[:, : covered.shape[1] * 3 // 10] = shade
    page, boxes = letter((covered, 400, 80))
    assert_found(model().find(Page(page)), ["mark21"], boxes)


@pytest.mark.parametrize("side", range(4))
def test_a_mark_cut_by_the_edge_has_its_box_on_the_page(side):
    (height, width), page = SECOND.shape, np.zeros((700, 700), np.uint8)
    x, y = [(-0.3 * width, 200), (200, -0.3 * height), (700 - 0.7 * width, 200), (200, 700 - 0.7 * height)][side]
    paste(page, SECOND, int(x), int(y))
    assert_found(model().find(Page(page)), ["mark21"], [cv2.boundingRect(page)], 0.7)


def test_two_hundred_copies():
    cell = np.pad(transformed(FIRST, 0.7), 5)
    height, width = cell.shape
    boxes = [(x * width + 5, y * height + 5, width - 10, height - 10) for y in range(20) for x in range(10)]
    assert_found(model().find(Page(np.tile(cell, (20, 10)))), ["mark20"] * 200, boxes)


def test_a_page_wider_than_the_line_buffers():
    places = range(100, 7000, 530)  # some straddle the strips
    page, boxes = letter(*[(transformed(FIRST, 1 + n % 2 * 0.8), x, 20) for n, x in enumerate(places)], width=7600)
    assert_found(model().find(Page(page)), ["mark20"] * len(boxes), boxes)


def test_a_whole_logo_beats_one_nested_in_it_but_only_when_it_is_there():
    part, other = (cv2.resize(ink, (170, 170), interpolation=cv2.INTER_NEAREST) for ink in (FIRST, THIRD))
    whole = np.hstack([other, part])
    page, boxes = letter((whole, 200, 60), (part, 1100, 100))
    assert_found(cnnap.train({"whole": Page(whole), "part": Page(part)}).find(Page(page)), ["whole", "part"], boxes)


def test_nothing_on_ordinary_pages_bars_or_holes():
    dark = np.full((150, 150), 255, np.uint8)
    cv2.circle(dark, (60, 80), 30, 0, 9)
    seal = cv2.circle(np.zeros((150, 150), np.uint8), (75, 75), 74, 255, -1) & dark
    solids = cnnap.train({"square": Page(dark), "seal": Page(seal)}, base=model())
    page, boxes = letter(
        (dark, 200, 60), (np.full((150, 150), 255, np.uint8), 500, 60), (np.full((130, 400), 255, np.uint8), 750, 60)
    )
    cv2.circle(page, (1400, 200), 70, 255, -1)

    assert_found(solids.find(Page(page)), ["square"], boxes[:1])
    assert [solids.find(Page(draw_letter(seed))) for seed in range(600, 606)] == [[]] * 6


@pytest.mark.parametrize("method", ["cascade", "ght", "lsn"])
@pytest.mark.parametrize(("shape", "shade"), [((1, 1), 255), ((3, 900), 255), ((400, 300), 0), ((300, 200), 255)])
def test_empty_black_and_tiny_pages(method, shape, shade):
    assert model().find(Page(np.full(shape, shade, np.uint8)), method=method) == []


@pytest.mark.parametrize("method", ["cascade", "ght"])
def test_a_threshold_only_filters(method):
    halves = [(mark[:, : mark.shape[1] // 2], 600 + 300 * n, 60) for n, mark in enumerate((FIRST, SECOND, THIRD))]
    page = Page(letter((FIRST, 200, 60), *halves)[0])
    everything = model().find(page, method=method, min_score=0)
    assert len(everything) > 2 and all(0 <= one.score <= 1 for one in everything)
    for lowest in (everything[1].score, 0.5):
        assert model().find(page, method=method, min_score=lowest) == [one for one in everything if one.score >= lowest]


def test_a_copy_scores_the_same_whatever_its_floor():
    page, trained = Page(letter((transformed(FIRST, 0.6)[:, :75], 200, 60))[0]), model()
    lenient = replace(trained.recipe, proposing=replace(trained.recipe.proposing, size_prior=0, least_priority=0))
    unfloored = cnnap.Model(trained.vocabulary, lenient, trained.marks)
    assert (unfloored.banks[0].floors < trained.banks[0].floors).any()
    [found] = trained.find(page, method="ght")
    assert found.score < 1 and unfloored.find(page, method="ght") == [found]


def test_a_page_smaller_than_a_cell_has_a_confidence_map():
    assert model().confidence_maps(Page(np.full((7, 9), 255, np.uint8), dpi=4800))["mark20"].tolist() == [[0]]


def test_a_confidence_map_peaks_on_its_own_mark():
    page, boxes = letter((FIRST, 120, 40), (SECOND, 520, 90), width=900, height=600, top=380)
    maps = model().confidence_maps(Page(page))
    for label, (x, y, width, height) in zip(LABELS, boxes, strict=False):
        peak = np.array(np.unravel_index(maps[label].argmax(), maps[label].shape)) / maps[label].shape * page.shape
        assert peak == pytest.approx([y + height / 2, x + width / 2], abs=25)
    assert maps["mark20"].max() > 150 > 80 > maps["mark25"].max()


def test_faint_copies_are_not_crowded_out_by_clear_ones():
    clear = np.pad(transformed(FIRST, 0.7), 6)
    worn = clear.copy()
    worn[: len(worn) // 3] = 0
    page = np.vstack([np.tile(clear, (9, 8)), np.tile(worn, (1, 8))])
    assert [one.label for one in model().find(Page(page))] == ["mark20"] * 80


def test_a_faint_mark_beside_black_text():
    page, boxes = letter((FIRST // 6, 200, 60))
    assert_found(model().find(Page(page)), ["mark20"], boxes)


@pytest.mark.filterwarnings("ignore::cnnap.TrainingWarning")
def test_one_crest_over_different_names():
    marks = {}
    for name in ("BOSTON", "MADRID", "LONDON", "LISBON"):
        image = Image.fromarray(
            np.pad(cv2.resize(FIRST, (220, 200), interpolation=cv2.INTER_NEAREST), ((0, 50), (0, 0)))
        )
        ImageDraw.Draw(image).text((110, 208), name, 255, font("DejaVuSans-Bold", 36), "ma")
        marks[name] = np.asarray(image)
    trained = cnnap.train({name: Page(ink) for name, ink in marks.items()})
    for size in (0.8, 1, 1.13):
        page, boxes = letter(*[(transformed(ink, size, 1), 100 + 371 * n, 50) for n, ink in enumerate(marks.values())])
        assert_found(trained.find(Page(page)), list(marks), boxes)

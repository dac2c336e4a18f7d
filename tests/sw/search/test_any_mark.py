"""Small symbols, symbols among lines, look-alikes and every pose, on drawn pages."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import cnnap
from cnnap.evaluation import TrueBox, Truth, evaluate
from cnnap.evaluation.scoring import overlap
from cnnap.pages import Page
from cnnap.synthetic.drawings import draw_drawing, draw_symbol
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark
from cnnap.synthetic.pen import font, scanned
from scenes import MARKS, assert_found, letter, model, transformed

pytestmark = pytest.mark.filterwarnings("ignore::cnnap.TrainingWarning")

TAGS = [(200, 200), (300, 300), (150, 150), (600, 600), (204, 98), None]


def tagged(ink, dpi):
    return Page(np.ascontiguousarray(ink), dpi=dpi or 200, dpi_assumed=dpi is None)


def text_page(seed):
    return draw_letter(seed, width=800, height=700, top=30)


def line_art_page(seed):
    page = draw_drawing(seed, 800, 700)
    for number in range(20):
        paste(page, draw_symbol(seed * 20 + number, 24 + 4 * number), 30 + number % 5 * 150, 30 + number // 5 * 160)
    return page


def logo_page(seed):
    page = np.zeros((700, 800), np.uint8)
    for number in range(4):
        paste(page, draw_mark(seed * 4 + number), 20 + number % 2 * 400, 30 + number // 2 * 330)
    return page


def random_crop(rng, page, side):
    """A box of about that side, with enough ink to show a shape."""
    while True:
        width, height = np.rint(side * rng.uniform(0.7, 1.4) ** np.array([1, -1])).astype(int)
        x, y = rng.integers(page.shape[1] - width), rng.integers(page.shape[0] - height)
        crop = page[y : y + height, x : x + width]
        left, top, *size = cv2.boundingRect(crop)
        turns = min(np.abs(np.diff(crop > 0, axis=axis)).sum() for axis in (0, 1))
        if size[0] > 0.8 * width and size[1] > 0.8 * height and turns > 2.5 * side:
            return crop, (x + left, y + top, *size)


@pytest.mark.parametrize("draw", [text_page, line_art_page, logo_page])
@pytest.mark.parametrize("side", [18, 26, 40, 70, 130, 260])
def test_a_crop_is_found_where_it_was_cut(draw, side):
    seed = side + len(draw.__name__)
    rng, page = np.random.default_rng(seed), draw(seed)
    crop, box = random_crop(rng, page, side)
    trained = cnnap.train({"crop": tagged(crop, TAGS[rng.integers(len(TAGS))])})
    for dpi in (None, TAGS[rng.integers(len(TAGS) - 1)]):
        assert max((overlap(one.box, box) for one in trained.find(tagged(page, dpi))), default=0) > 0.75


def symbols_among_lines(symbols, seed):
    """Each symbol on a drawing, crossed by a pipe, against a wall, or among whatever was there."""
    rng, page, boxes = np.random.default_rng(seed), draw_drawing(seed, 1300, 700), []
    for number, (label, symbol) in enumerate(symbols.items()):
        size = rng.uniform(0.8, 1.4)
        copy = scanned(cv2.resize(symbol, None, fx=size, fy=size), rng)
        (height, width), x, y = copy.shape, 60 + number % 4 * 310, 60 + number // 4 * 310
        page[y + 3 : y + height - 3, x + 3 : x + width - 3] = 0
        if (number + seed) % 3 == 0:
            page[y + height // 2 : y + height // 2 + 2, x - 50 : x + width + 50] = 255
        elif (number + seed) % 3 == 1:
            page[y - 40 : y + height + 40, x + width : x + width + 20] = 255
        paste(page, copy, x, y)
        boxes.append(TrueBox(label, (x, y, width, height)))
    return Page(page, file=str(seed)), boxes


def accuracy(trained, scenes):
    truth = Truth({(page.file, 1): boxes for page, boxes in scenes})
    ranking = evaluate(truth, trained.find([page for page, _ in scenes], min_score=0))
    kept = ranking.at(trained.default_min_score())
    return ranking.average_precision, kept.recall, kept.precision


def test_accuracy_on_symbols_among_lines():
    symbols = {f"symbol{n}": draw_symbol(40 + n, 30 + 12 * n) for n in range(8)}
    trained = cnnap.train({label: Page(ink) for label, ink in symbols.items()})
    assert min(accuracy(trained, [symbols_among_lines(symbols, seed) for seed in range(300, 306)])) >= 0.9


def test_accuracy_on_letters():
    rng, scenes = np.random.default_rng(0), []
    for seed, label in enumerate(list(MARKS) * 3):
        copy = scanned(transformed(MARKS[label], rng.uniform(0.55, 1.8), rng.uniform(-4, 4)), rng)
        page, [box] = letter((copy, rng.integers(900), 20), seed=700 + seed)
        scenes.append((Page(page, file=str(seed)), [TrueBox(label, box)]))
    assert accuracy(model(), scenes) == (1, 1, 1)


def valve(filled=False, spot=None, handle=False):
    image = Image.new("L", (240, 240))
    draw = ImageDraw.Draw(image)
    for side in (4, 236):
        draw.polygon([(side, 100), (120, 168), (side, 236)], 255 if filled else None, 255, 10)
    if spot is not None:
        draw.circle((120, 168), 38, spot, 255, 10)
    if handle:
        draw.line([(120, 168), (120, 30), (70, 30), (170, 30)], 255, 10)
    return transformed(cv2.resize(np.asarray(image), (60, 60), interpolation=cv2.INTER_AREA))


VALVES = {
    "plain": valve(),
    "filled": valve(filled=True),
    "ring": valve(spot=0),
    "ball": valve(spot=255),
    "handle": valve(handle=True),
}


def on_a_pipe(inks, size=1.0):
    page, boxes = np.zeros((240, 150 * len(inks) + 50), np.uint8), []
    for number, ink in enumerate(inks):
        copy, x = transformed(ink, size), 60 + 150 * number
        paste(page, copy, x, 150 - len(copy))
        middle = 150 - round(17 * size)
        page[middle - 1 : middle + 1, x - 45 : x] = page[middle - 1 : middle + 1, x + copy.shape[1] :][:, :45] = 255
        boxes.append((x, 150 - len(copy), *copy.shape[::-1]))
    return Page(page), boxes


@pytest.mark.parametrize("size", [0.8, 1, 1.3])
def test_look_alikes_are_told_apart_by_their_detail(size):
    page, boxes = on_a_pipe(VALVES.values(), size)
    assert_found(cnnap.train({name: Page(ink) for name, ink in VALVES.items()}).find(page), list(VALVES), boxes)


@pytest.mark.parametrize("pair", [("plain", "filled"), ("filled", "plain"), ("ring", "ball"), ("ball", "ring")])
def test_filled_is_not_hollow_even_if_only_one_is_trained(pair):
    page, boxes = on_a_pipe([VALVES[name] for name in pair])
    assert_found(cnnap.train({pair[0]: Page(VALVES[pair[0]])}).find(page), pair[:1], boxes[:1])


def test_a_reject_is_never_reported_and_takes_its_copies_from_the_label():
    page, boxes = on_a_pipe([VALVES["plain"], VALVES["handle"]])
    alone = cnnap.train({"plain": Page(VALVES["plain"])})
    taught = cnnap.train(reject=Page(VALVES["handle"]), base=alone)
    assert len(alone.find(page)) == 2
    assert_found(taught.find(page), ["plain"], boxes[:1])
    assert taught.labels == list(taught.confidence_maps(page)) == ["plain"]


def test_a_look_alike_takes_no_copy_from_a_label():
    empty = np.pad(np.zeros((34, 34), np.uint8), 3, constant_values=255)
    ticked = cv2.polylines(empty.copy(), [np.array([(9, 20), (17, 31), (31, 9)])], False, 255, 3)
    trained = cnnap.train({"empty": Page(empty), "ticked": Page(ticked)})
    found = trained.find(Page(np.tile(np.pad(empty, ((15, 16), (15, 16))), (10, 10))))
    assert [one.label for one in found] == ["empty"] * 100


@pytest.mark.parametrize("margin", [3, 14])
@pytest.mark.parametrize("seed", [41, 43, 44])
def test_a_light_mark_cut_from_a_dark_ground(seed, margin):
    symbol, page = draw_symbol(seed, 70), np.pad(np.full((300, 500), 255, np.uint8), 80)
    height, width = symbol.shape
    page[200 : 200 + height, 250 : 250 + width] = ~symbol
    crop = page[200 - margin : 200 + height + margin, 250 - margin : 250 + width + margin]
    [found] = cnnap.train({"a": Page(crop.copy())}).find(Page(page))
    assert not found.inverted
    assert np.add(found.box[:2], np.divide(found.box[2:], 2)) == pytest.approx(
        (250 + width / 2, 200 + height / 2), abs=3
    )


def test_a_dark_badge_keeps_its_box():
    badge = ~np.pad(draw_symbol(43, 70), 25)
    page, boxes = letter((badge, 300, 100))
    assert_found(cnnap.train({"a": Page(badge)}).find(Page(page)), ["a"], boxes, 0.9)


def test_a_white_mark_on_a_transparent_ground():
    ink = MARKS["mark21"]
    trained = cnnap.train({"a": Image.fromarray(np.dstack([np.full_like(ink, 255), ink]))}, dpi=200)
    assert_found(trained.find(Page(~np.pad(ink, 60))), ["a"], [(60, 60, *ink.shape[::-1])])


def ruled_stamp(last="Signed"):
    image = Image.new("L", (420, 240))
    draw = ImageDraw.Draw(image)
    for row, name in enumerate(["Date", "Account", "Amount", last]):
        draw.rectangle((0, row * 59, 419, row * 59 + 62), None, 255, 3)
        draw.text((10, row * 59 + 18), name, 255, font("DejaVuSans", 24))
    draw.line((140, 0, 140, 240), 255, 3)
    return np.asarray(image)


def test_a_ruled_stamp():
    page, boxes = letter((transformed(ruled_stamp(), 1, 4), 500, 100))
    assert_found(cnnap.train({"stamp": Page(ruled_stamp())}, rotate=180).find(Page(page)), ["stamp"], boxes)


def test_stamps_that_differ_in_one_small_word():
    stamps = {word: ruled_stamp(word) for word in ("Signed", "Sealed", "Posted")}
    trained = cnnap.train({word: Page(ink) for word, ink in stamps.items()}, rotate=10)
    for size, angle in (1, 3), (1.1, -6):
        copies = [(transformed(ink, size, angle), 30 + 550 * n, 100) for n, ink in enumerate(stamps.values())]
        page, boxes = letter(*copies)
        assert_found(trained.find(Page(page)), list(stamps), boxes)


def test_a_mark_in_the_empty_middle_of_another():
    frame = cv2.circle(np.pad(np.zeros((300, 300), np.uint8), 6, constant_values=255), (156, 156), 140, 255, 5)
    inner = draw_symbol(43, 70)
    page, boxes = letter((frame, 300, 60), (inner, 420, 180))
    found = cnnap.train({"frame": Page(frame), "inner": Page(inner)}).find(Page(page))
    assert_found(found, ["frame", "inner"], boxes)


@pytest.mark.parametrize(("size", "angle"), [(0.6, 7.5), (1, -52.3), (1.7, 172)])
def test_exact_poses(size, angle):
    page, [(x, y, width, height)] = letter((transformed(MARKS["mark20"], size, angle), 400, 40))
    [found] = model(rotate=180).find(Page(page))
    assert (found.scale, found.angle) == (pytest.approx(size, rel=0.015), pytest.approx(angle, abs=0.5))
    assert found.box == pytest.approx((x, y, width, height), abs=3)
    assert not found.mirrored and not found.inverted


@pytest.mark.parametrize("angle", [-6, 6])
def test_the_turn_that_needs_no_option(angle):
    copies = [(transformed(ink, 1, angle), 30 + n % 3 * 550, 20 + n // 3 * 320) for n, ink in enumerate(MARKS.values())]
    page, boxes = letter(*copies, top=700)
    assert_found(model().find(Page(page)), list(MARKS), boxes)


@pytest.mark.parametrize(
    ("option", "change", "pose"),
    [
        ({"mirror": True}, np.fliplr, (0, True, False)),
        ({"invert": True}, lambda ink: ~np.pad(ink, 40), (0, False, True)),
        ({"rotate": "quarters"}, lambda ink: np.rot90(ink, -1), (-90, False, False)),
    ],
)
def test_each_variety_is_found_only_when_asked_for(option, change, pose):
    ink = MARKS["mark21"]
    page = Page(letter((ink, 100, 60), (change(ink), 900, 60))[0])
    plain, changed = sorted(cnnap.train({"a": Page(ink)}, **option).find(page), key=lambda one: one.box.x)
    assert (round(plain.angle), plain.mirrored, plain.inverted) == (0, False, False)
    assert (round(changed.angle), changed.mirrored, changed.inverted) == pose
    assert [one.box for one in model().find(page)] == [pytest.approx(plain.box, abs=2)]


def test_a_symmetric_mark_is_reported_the_plainest_way_round():
    page, _ = on_a_pipe([VALVES["ring"]] * 4)
    found = cnnap.train({"a": Page(VALVES["ring"])}, rotate=180, mirror=True).find(page)
    assert [(round(one.angle / 10), one.mirrored) for one in found] == [(0, False)] * 4


@pytest.mark.parametrize("edge", [np.s_[:, 65:], np.s_[35:]], ids=["left", "top"])
def test_a_part_beyond_the_pages_edge_costs_less_than_one_that_is_missing(edge):
    page = np.pad(MARKS["mark20"], 10)
    erased = np.zeros_like(page)
    erased[edge] = page[edge]
    [cut_off], [missing] = (model().find(Page(ink.copy()), min_score=0.3) for ink in (page[edge], erased))
    assert cut_off.label == missing.label == "mark20" and cut_off.score > missing.score + 0.02


def test_a_long_mark_whose_middle_is_empty_votes_with_an_end():
    mark = np.zeros((48, 228), np.uint8)
    paste(mark, draw_symbol(8, 40), 0, 0)
    paste(mark, draw_symbol(19, 40), 180, 0)
    left, top, *size = cv2.boundingRect(mark)
    page = text_page(3)
    page[280:380] = 0
    paste(page, mark, 300, 310)
    trained = cnnap.train({"ends": Page(mark)})
    assert trained.marks[0].templates.expected.min() > 15
    assert_found(trained.find(Page(page)), ["ends"], [(300 + left, 310 + top, *size)])

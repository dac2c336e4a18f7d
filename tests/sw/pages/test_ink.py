import numpy as np
import pytest

from cnnap.pages import read_pages
from forms import BLUE, CREAM, coloured

WHITE = (255, 255, 255)


def read(pixels):
    return next(read_pages(pixels))


@pytest.mark.parametrize("share", [0.001, 0.1, 0.8])
@pytest.mark.parametrize(
    ("paper", "colour"),
    [
        (CREAM, BLUE),
        (WHITE, (250, 220, 0)),
        (WHITE, (190, 190, 190)),
        ((250, 190, 200), (200, 20, 30)),
        ((150, 150, 150), (20, 20, 20)),
    ],
)
def test_paper_is_zero_and_ink_is_strong_however_much_there_is(paper, colour, share):
    rng = np.random.default_rng(0)
    inked = rng.random((200, 300)) < share
    pixels = (coloured(inked, paper, colour) + rng.normal(0, 2, (200, 300, 3))).clip(0, 255).astype(np.uint8)
    ink = read(pixels).ink
    assert not ink[~inked].any()
    assert ink[inked].min() > 200


def test_a_pale_stamp_is_strong_beside_black_print(ink):
    page = read(np.vstack([coloured(ink, WHITE, (0, 0, 0)), coloured(ink, WHITE, (170, 180, 230))]))
    assert np.array_equal(page.ink > 0, np.vstack([ink, ink]) > 0)
    assert page.ink[-300:][ink[-300:] > 0].min() > 240


def test_the_soft_edges_of_black_print_stay_soft():
    pixels = np.full((64, 64), 255, np.uint8)
    pixels[:, 30:34] = 190, 0, 0, 190
    assert 50 < read(pixels).ink[32, 30] < 100


def test_a_white_border_does_not_turn_tinted_paper_into_ink(ink):
    pixels = np.pad(coloured(ink), ((10, 10), (10, 10), (0, 0)), constant_values=255)
    assert np.array_equal(read(pixels).ink, np.pad(ink, 10))


@pytest.mark.parametrize(("grey", "expected"), [(255, 0), (180, 0), (12, 255)])
def test_blank_and_black_pages(grey, expected):
    pixels = np.random.default_rng(0).normal(grey, 3, (100, 100)).clip(0, 255).astype(np.uint8)
    assert (read(pixels).ink == expected).all()


@pytest.mark.parametrize("colour", [(0, 0, 0), (250, 220, 0), (170, 170, 170)])
def test_ink_alone_on_a_transparent_ground(ink, colour):
    page = read(np.dstack([coloured(ink, colour, colour), ink]))
    assert np.array_equal(page.ink, ink) and np.array_equal(page.opaque, ink > 0)


def test_an_erased_area_has_no_ink_and_leaves_the_paper_alone(ink):
    alpha = np.full_like(ink, 255)
    assert read(np.dstack([coloured(ink), alpha])).opaque is None
    alpha[:, :300] = 0
    page = read(np.dstack([coloured(ink), alpha]))
    assert np.array_equal(page.ink, ink & alpha) and np.array_equal(page.opaque, alpha > 0)
    assert not read(np.zeros((9, 9, 4), np.uint8)).ink.any()

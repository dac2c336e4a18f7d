import pytest

from cnnap.pages.resolution import settle_resolution


@pytest.mark.parametrize("tagged", [(204, 98), (100, 100), (300, 300), (200, 96)])
def test_a_scanner_is_believed(tagged):
    assert settle_resolution(tagged, 2550, 3300) == (tagged, False)


@pytest.mark.parametrize("tagged", [None, (72, 72), (96, 95.9), (144, 144), (1, 1), (0, 0), (float("nan"), 300)])
def test_a_meaningless_tag_gives_way_to_the_paper_size(tagged):
    assert settle_resolution(tagged, 2550, 3300) == ((300, 300), True)


@pytest.mark.parametrize(
    ("size", "dpi"),
    [
        ((1240, 1754), (150, 150)),
        ((3508, 2480), (300, 300)),
        ((1700, 2800), (200, 200)),
        ((1200, 1575), (150, 150)),
        ((816, 1056), (96, 96)),
        ((1728, 1078), (204, 98)),
        ((1728, 2292), (204, 196)),
        ((800, 600), (200, 200)),
        ((170, 220), (200, 200)),
        ((3000, 3000), (200, 200)),
    ],
)
def test_what_is_assumed(size, dpi):
    assert settle_resolution(None, *size) == (dpi, True)

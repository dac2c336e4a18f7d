import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from cnnap.pages import read_pages
from cnnap.pages.resolution import settle_resolution


@pytest.mark.parametrize("tagged", [(204, 98), (100, 100), (300, 300), (200, 96)])
def test_a_scanner_is_believed(tagged):
    assert settle_resolution(tagged, 2550, 3300) == (tagged, False)


@pytest.mark.parametrize(
    "tagged", [None, (70, 70), (72, 72), (96, 95.9), (144, 144), (1, 1), (0, 0), (float("nan"), 300)]
)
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


@pytest.mark.parametrize("tag", [180, 240, 300, 314, 350])
def test_a_cameras_tag_that_makes_an_outsize_sheet_is_not_believed(tag):
    assert settle_resolution((tag, tag), 4500, 6000) == settle_resolution(None, 4500, 6000)


def test_a_bilevel_scan_of_that_shape_keeps_its_tag(tmp_path):
    Image.new("1", (4800, 3600), 1).save(tmp_path / "scan.tif", dpi=(300, 300), compression="group4")
    [page] = read_pages(tmp_path / "scan.tif")
    assert (page.dpi, page.dpi_assumed) == ((300, 300), False)


@pytest.mark.parametrize(("tag", "size"), [(300, (7200, 10800)), (300, (3508, 4961)), (300, (1200, 1800))])
def test_large_drawings_and_small_prints_keep_their_tags(tag, size):
    assert settle_resolution((tag, tag), *size) == ((tag, tag), False)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize(("detail", "assumed"), [(ExifTags.Base.FNumber, True), (ExifTags.Base.ColorSpace, False)])
def test_exposure_details_tell_a_camera_from_a_scanner(tmp_path, ink, name, detail, assumed):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {detail: 1}
    Image.fromarray(255 - ink).save(tmp_path / name, dpi=(300, 300), exif=exif.tobytes())
    [page] = read_pages(tmp_path / name)
    assert (page.dpi, page.dpi_assumed) == ((200, 200) if assumed else (300, 300), assumed)


@pytest.mark.parametrize(
    ("tag", "rows", "dpi"), [((600, 600), 1650, (150, 150)), ((2, 1), 825, (150, 75)), ((600, 300), 825, (150, 75))]
)
def test_a_tag_without_a_unit_gives_only_the_shape_of_a_pixel(tmp_path, tag, rows, dpi):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((rows, 1275), bool), resolution=tag, resolutionunit=1)
    with Image.open(tmp_path / "a.tif") as image:
        for [page] in read_pages(tmp_path / "a.tif"), read_pages(image):
            assert (page.dpi, page.dpi_assumed) == (dpi, True)

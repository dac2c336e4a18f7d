"""Which resolution to believe, and what to assume without one."""

Resolution = tuple[float, float]
"""Dots an inch along x and y."""

DEFAULT_DPI = 200.0

TESSERACT_DPI = 70
"""What Tesseract makes up for an untagged scan."""

_INVENTED_DPI = (TESSERACT_DPI, 72, 96, 120, 144)
"""Editors and screenshot tools write these whatever the picture shows."""

_CAMERA_DPI = (180, 240, 300, 314, 350, 480)
_CAMERA_SHAPES = (4 / 3, 3 / 2, 16 / 9)
_LONGEST_OFFICE_INCHES = 14.5

_SCANNER_DPI = (72, 96, 100, 150, 200, 240, 300, 400, 600)
_PAPER_INCHES = ((8.5, 11.0), (8.27, 11.69), (8.5, 14.0))
_A_SERIES_INCHES = tuple((33.11 / 2 ** (n / 2), 46.81 / 2 ** (n / 2)) for n in range(7))
_DRAWING_INCHES = ((11, 17), (17, 22), (22, 34), (34, 44), (12, 18), (18, 24), (24, 36), (36, 48))
_FAX_WIDTH = 1728
_FAX_DPI = ((204, 98), (204, 196), (204, 391), (204, 392), (200, 100))
_MOST_STRETCH = 4.5
"""No scanner's pixels are further from square than this."""


def settle_resolution(
    tagged: Resolution | None, width: int, height: int, bilevel: bool = False
) -> tuple[Resolution, bool]:
    """The resolution of an image of this size, and whether it had to be assumed. No camera's is ``bilevel``."""
    if tagged is not None and _meaningful(*tagged) and (bilevel or not _sized_like_a_photograph(tagged, width, height)):
        return tagged, False
    if width == _FAX_WIDTH and 900 <= height <= 5600:
        # Standard, fine and superfine modes, for sheets from letter to legal length.
        return (204.0, 98.0 if height < 1500 else 196.0 if height < 3000 else 391.0), True
    # A tag that says nothing of size may still give the shape of a pixel.
    x, y = tagged if tagged and has_scanner_pixels(tagged) and not has_square_pixels(tagged) else (1.0, 1.0)
    finer = max(x, y)
    dpi = dpi_as_office_paper(width * finer / x, height * finer / y) or DEFAULT_DPI
    return (dpi * x / finer, dpi * y / finer), True


def unitless(tag: Resolution) -> Resolution | None:
    """What is left of a tag with no unit: the shape of a pixel, unless the numbers are plainly a fax's."""
    if (round(max(tag), 0), round(min(tag), 0)) in _FAX_DPI:
        return tag
    return (tag[0] / tag[1], 1.0) if has_scanner_pixels(tag) else None


def from_camera(tag: Resolution | None) -> Resolution | None:
    """A camera cannot know how large its subject is, so only a tag that somebody changed is kept."""
    return None if tag and round(tag[0], 0) in _CAMERA_DPI else tag


def has_square_pixels(dpi: Resolution) -> bool:
    return max(dpi) <= 1.02 * min(dpi)


def has_scanner_pixels(dpi: Resolution) -> bool:
    x, y = dpi
    return x > 0 and y > 0 and 1 / _MOST_STRETCH <= x / y <= _MOST_STRETCH


def is_invented(dpi: Resolution) -> bool:
    return round(dpi[0]) == round(dpi[1]) and round(dpi[0]) in _INVENTED_DPI


def is_standard_sheet(width_inches: float, height_inches: float) -> bool:
    short, long = sorted((width_inches, height_inches))
    sheets = _PAPER_INCHES + _A_SERIES_INCHES + _DRAWING_INCHES
    return any(abs(short - sheet[0]) < 0.04 and abs(long - sheet[1]) < 0.04 for sheet in sheets)


def dpi_as_office_paper(columns: float, rows: float) -> float | None:
    """The resolution that makes an image A4, letter or legal paper, if it has such a shape."""
    short, long = sorted((columns, rows))
    if short < 580:
        return None
    width, height = min(_PAPER_INCHES, key=lambda paper: abs(paper[1] / paper[0] - long / short))
    # Scanners trim and pad sheets. A small image is more often a crop, so its shape must match closely.
    if abs(long / short * width / height - 1) > (0.09 if short >= 1100 else 0.015):
        return None
    dpi = (short * long / (width * height)) ** 0.5
    usual = min(_SCANNER_DPI, key=lambda candidate: abs(candidate - dpi))
    return float(usual if abs(usual / dpi - 1) < 0.06 else round(dpi))


def _meaningful(x: float, y: float) -> bool:
    return 50 <= x <= 4800 and 50 <= y <= 4800 and not is_invented((x, y))


def _sized_like_a_photograph(dpi: Resolution, width: int, height: int) -> bool:
    """A camera's tag outlives its Exif. It then makes a picture of a sensor's shape into an outsize, odd sheet."""
    if round(dpi[0]) not in _CAMERA_DPI or not has_square_pixels(dpi):
        return False
    short, long = sorted((width / dpi[0], height / dpi[1]))
    if long <= _LONGEST_OFFICE_INCHES or is_standard_sheet(short, long):
        return False
    return any(abs(long / short / shape - 1) < 0.01 for shape in _CAMERA_SHAPES)

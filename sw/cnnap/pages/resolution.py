"""Which resolution to believe, and what to assume without one."""

Resolution = tuple[float, float]
"""Dots an inch along x and y."""

DEFAULT_DPI = 200.0

_SCREEN_DPI = (72, 96, 120, 144)
"""Editors and screenshot tools write these whatever the picture shows."""

_SCANNER_DPI = (72, 96, 100, 150, 200, 240, 300, 400, 600)
_PAPER_INCHES = ((8.5, 11.0), (8.27, 11.69), (8.5, 14.0))
_FAX_WIDTH = 1728


def settle_resolution(tagged: Resolution | None, width: int, height: int) -> tuple[Resolution, bool]:
    """The resolution of an image of this size, and whether it had to be assumed."""
    if tagged is not None and _meaningful(*tagged):
        return tagged, False
    if width == _FAX_WIDTH and 900 <= height <= 5600:
        # Standard, fine and superfine modes, for sheets from letter to legal length.
        return (204.0, 98.0 if height < 1500 else 196.0 if height < 3000 else 391.0), True
    dpi = _from_paper_size(min(width, height), max(width, height)) or DEFAULT_DPI
    return (dpi, dpi), True


def _meaningful(x: float, y: float) -> bool:
    if not (50 <= x <= 4800 and 50 <= y <= 4800):
        return False
    return round(x) != round(y) or round(x) not in _SCREEN_DPI


def _from_paper_size(short: int, long: int) -> float | None:
    if short < 580:
        return None
    width, height = min(_PAPER_INCHES, key=lambda paper: abs(paper[1] / paper[0] - long / short))
    # Scanners trim and pad sheets. A small image is more often a crop, so its shape must match closely.
    if abs(long / short * width / height - 1) > (0.09 if short >= 1100 else 0.015):
        return None
    dpi = (short * long / (width * height)) ** 0.5
    usual = min(_SCANNER_DPI, key=lambda candidate: abs(candidate - dpi))
    return float(usual if abs(usual / dpi - 1) < 0.06 else round(dpi))

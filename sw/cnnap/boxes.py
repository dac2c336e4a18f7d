"""Upright boxes, each x, y, width and height."""

from collections.abc import Sequence


def shared_area(a: Sequence[float], b: Sequence[float]) -> float:
    width, height = (max(min(a[n] + a[n + 2], b[n] + b[n + 2]) - max(a[n], b[n]), 0) for n in (0, 1))
    return width * height

"""Tells from nextpnr's log that a placement cannot be routed, or not in time. Its router would go on trying."""

import re

PATIENCE = 20
"""Passes of the router in which the overused wires must fall by a fifth."""

_FEW = 100
"""The last wires take many passes to clear, but they do clear."""

_TIMING_PATIENCE = 60
"""Passes with no wire overused. Only failed timing keeps the router going then, for up to 1,500."""


class CongestionError(Exception):
    """Another seed may do better."""


class LateError(Exception):
    """The design is routed, but some path stays too slow."""


def is_congested(log: str) -> bool:
    overused = _overused(log)
    earlier, lately = overused[:-PATIENCE], overused[-PATIENCE:]
    return bool(earlier) and min(lately) > max(_FEW, 0.8 * min(earlier))


def stays_late(log: str) -> bool:
    return _overused(log).count(0) > _TIMING_PATIENCE and bool(re.search(r"tmgfail=[1-9].*\n?\Z", log))


def _overused(log: str) -> list[int]:
    return [int(count) for count in re.findall(r"iter=\d+ wires=\d+ overused=(\d+)", log)]

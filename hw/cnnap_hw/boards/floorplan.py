"""Gives the recogniser's block RAMs their sites on the ECP5-85F. The netlist is in Yosys's JSON.

The recogniser takes nine sites in ten. Left to itself, nextpnr scatters RAMs that feed the same adders along whole
rows of the chip, and their wires then block those rows. Here they lie together, and the logic gathers round them.
"""

import re
from collections.abc import Iterable
from typing import Any

_SITES = [(x + 2 * n, n) for x in (*range(4, 59, 9), *range(69, 115, 9)) for n in range(4)]
"""The column of each block RAM in a row, and its number in its group of four."""

Rows = dict[int, list[str]]
"""The RAMs of each row of the chip, from right to left."""


def place_block_rams(module: dict[str, Any]) -> None:
    """RAMs of other units, and any that a row cannot hold, are left to nextpnr, with the upper rows' left ends."""
    rams = [name for name, cell in module["cells"].items() if cell["type"] == "DP16KD"]
    for y, names in _rows(sorted(rams, key=_numbers)).items():
        for name, (x, n) in zip(names, reversed(_SITES), strict=False):
            module["cells"][name]["attributes"]["BEL"] = f"X{x}/Y{y}/EBR{n}"


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _rows(rams: list[str]) -> Rows:
    """Pixels flow to the right between the upper rows, and votes to the left between the lower ones."""

    def of(*units: str) -> list[str]:
        return [name for unit in units for name in rams if f".{unit}." in name]

    upper_words, lower_words = _halves(of("scanner.words.recall.rows"))
    older_pixels, newer_pixels = _halves(of("scanner.words.windows.history"))
    pyramid = of("scanner.words.windows.blur", "scanner.pyramid", "scanner.unpacker")
    words = of("scanner.words.recall.queue", "scanner.words.spreader")

    # RAMs with the same last number hold the same columns of the grid. The words that address them lie in the middle.
    votes = of("scanner.voter.rows")
    slices = [[name for name in votes if _numbers(name)[-1] == n] for n in sorted({_numbers(v)[-1] for v in votes})]
    slices.insert(len(slices) // 2, of("scanner.voter.history"))
    upper_votes, lower_votes = _shared_out(slices)
    return {
        22: upper_words + newer_pixels + pyramid,
        46: lower_words + older_pixels[::-1] + words + of("mesh.matcher", "mesh.relaxation", "scanner.peaks"),
        70: upper_votes,
        82: lower_votes,
    }


def _halves(names: list[str]) -> tuple[list[str], list[str]]:
    return names[: len(names) // 2], names[len(names) // 2 :]


def _shared_out(groups: Iterable[list[str]]) -> tuple[list[str], list[str]]:
    """Two rows that keep level with each other, the first with the first half of every group."""
    first: list[str] = []
    second: list[str] = []
    for group in groups:
        share = (len(group) + len(second) - len(first) + 1) // 2
        first += group[:share]
        second += group[share:]
    return first, second

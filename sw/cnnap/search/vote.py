"""Has a device scan sheets, and reads its peaks as proposals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cnnap.devices.interface import Device, Peaks, Vocabulary
from cnnap.search.catalogue import Catalogue
from cnnap.search.propose import Places, Proposals
from cnnap.search.scope import Levels
from cnnap.search.sheet import Piece, Sheet
from cnnap.spec.config import LEVEL_STEP

_MOST_PIXELS = 64_000_000  # that wait to be scanned together
_NOWHERE = Places(np.zeros(0, np.int64), np.zeros((0, 2)), *np.zeros((3, 0)))


class _Scan(NamedTuple):
    first_level: int
    top: float
    left: float
    places: Places


_Batch = dict[tuple[Levels, range], list[tuple[int, Piece]]]
"""Numbered sheets' pieces, by what decides their floors."""


def _batches(sheets: Sequence[tuple[Sheet, Levels]]) -> Iterator[_Batch]:
    batch: _Batch = defaultdict(list)
    pixels = 0
    for number, (sheet, wanted) in enumerate(sheets):
        for piece in sheet.pieces(wanted.span):
            batch[wanted, piece.levels].append((number, piece))
            pixels += piece.pixels.size
            if pixels > _MOST_PIXELS:
                yield batch
                batch, pixels = defaultdict(list), 0
    yield batch


def _places(catalogue: Catalogue, pitch: int, piece: Piece, peaks: Peaks, prior: float) -> Places:
    """The score is the paper's confidence: the label's strength against its expected response."""
    by_level, levels = catalogue.by_level(piece.levels), peaks["level"]
    templates = catalogue.templates(peaks["bank"], peaks["code"])
    strengths = peaks["strength"] + by_level.hidden[levels, templates]
    scores = np.where(templates >= 0, strengths / catalogue.expected[templates], 0)
    within_piece = LEVEL_STEP**levels
    shifts = np.empty((len(peaks), 2))
    shifts[:, 0], shifts[:, 1] = peaks["column"], peaks["row"]
    shifts = shifts * pitch + piece.corner / within_piece[:, None]
    zooms = within_piece * LEVEL_STEP**piece.levels.start
    return Places(templates, shifts, zooms, scores, scores - prior * by_level.doublings[levels, templates])


def _joined(scans: Sequence[_Scan]) -> Places:
    """The order breaks ties between peaks, so it must not depend on the other sheets."""
    in_order = [scan.places for scan in sorted(scans, key=lambda scan: scan[:-1])] or [_NOWHERE]
    return Places(*map(np.concatenate, zip(*in_order, strict=True))) if in_order[1:] else in_order[0]


def vote(
    device: Device,
    vocabulary: Vocabulary,
    catalogue: Catalogue,
    sheets: Sequence[tuple[Sheet, Levels]],
    size_prior: float = 0,
) -> list[Proposals]:
    """Scans the sheets' pieces together, so that a device loads each bank as seldom as it can."""
    scans: list[list[_Scan]] = [[] for _ in sheets]
    for batch in _batches(sheets):
        for (wanted, levels), pieces in batch.items():
            peaks = device.scan(vocabulary, catalogue.banks(wanted, levels), [piece.pixels for _, piece in pieces])
            for (number, piece), found in zip(pieces, peaks, strict=True):
                if len(found):
                    places = _places(catalogue, vocabulary.config.words.pitch, piece, found, size_prior)
                    scans[number].append(_Scan(levels.start, *piece.corner[::-1], places))
    return [Proposals(catalogue.poses, _joined(own), catalogue.settings) for own in scans]

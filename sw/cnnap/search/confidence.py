"""The 1995 paper's confidence maps: each label's share of the accumulator, drawn apart for people to look at."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.interface import Device, Vocabulary
from cnnap.geometry import affine, inverse, warp
from cnnap.pages import Page
from cnnap.search.search import Search
from cnnap.spec.config import LEVEL_STEP, NEVER

FULL_CONFIDENCE = 256


def confidence_maps(
    vocabulary: Vocabulary, search: Search, page: Page, device: Device
) -> dict[str, NDArray[np.uint16]]:
    config, catalogue, poses = vocabulary.config, search.catalogue, search.catalogue.poses
    pitch = config.words.pitch
    wanted = search.scopes(None, page.dpi, page.dpi_assumed)[0].levels
    sheet = search.sheet(page, wanted)
    height, width = (-(-max(round(side / sheet.zoom), 1) // pitch) for side in sheet.ink.shape)
    reported = (mark.example.label for mark in poses.marks if not mark.example.rejected)
    maps = {label: np.zeros((height, width), np.float32) for label in reported}
    for piece in sheet.pieces(wanted.span):
        to_sheet = affine(np.eye(2) * LEVEL_STEP**piece.levels.start) @ affine(np.eye(2), piece.corner)
        for number, bank in enumerate(catalogue.banks(wanted, piece.levels)):
            accumulators = enumerate(device.votes(vocabulary, bank, piece.pixels))
            for (level, votes), (slot, code) in product(accumulators, enumerate(catalogue.codes)):
                template = number * catalogue.per_bank + slot
                if template >= len(poses.owners) or bank.floors[level, code[0]] == NEVER or not votes.size:
                    continue
                example = poses.marks[poses.owners[template]].example
                if example.rejected:
                    continue
                hidden = catalogue.by_level(piece.levels).hidden[level, template]
                excess = (votes + hidden - bank.floors[level]).clip(0)
                strength = excess[..., code].min(-1)
                if config.votes.subtract_rival:
                    strength -= np.delete(excess, code, axis=-1).max(-1)
                # A cell's votes are for a mark whose middle lies above it and to its left.
                to_level = affine(np.eye(2) * pitch, poses.maps[template, :2, 2] - pitch / 2)
                to_cells = inverse(to_sheet @ affine(np.eye(2) * LEVEL_STEP**level) @ to_level)
                confidence = (strength / catalogue.expected[template]).astype(np.float32)
                own = maps[example.label]
                np.maximum(own, warp(confidence, to_cells @ affine(np.eye(2) * pitch), (width, height)), out=own)
    return {label: np.rint(own.clip(0, 1) * FULL_CONFIDENCE).astype(np.uint16) for label, own in maps.items()}

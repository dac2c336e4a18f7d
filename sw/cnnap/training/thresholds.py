"""Learns the local support that each part of each template needs, under the method lsn."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Vocabulary
from cnnap.geometry import Floats
from cnnap.lsn.neighbours import Neighbours, Words
from cnnap.marks.mark import Templates
from cnnap.marks.recipe import LocalSupport
from cnnap.spec.config import BLANK, Config
from cnnap.training.background import Background

_TEMPLATES = 32  # in one memory
_BATCH = 256  # neighbourhoods, whose sums then stay in the cache
_INVERTED_PAGES = 4


@lru_cache(4)
def _ordinary(vocabulary: Vocabulary, background: Background, count: int, inverted: bool) -> Words:
    """About that many neighbourhoods of inked cells on ordinary pages, one above another."""
    config, pages = vocabulary.config, background.words
    if inverted:
        solid = np.uint8((1 << config.pyramid.page_bits) - 1)
        tops = (solid - sheet.whole() for sheet in background.letters[:_INVERTED_PAGES])
        pages = [CpuDevice().words(vocabulary, top, config.pyramid.levels) for top in tops]
    side, radius = 2 * config.mesh.radius + 1, config.mesh.radius
    levels = [words for page in pages for words in page if min(words.shape[:2]) > side]
    inked = [words[radius : -radius or None, radius : -radius or None, 0] != BLANK for words in levels]
    share, rng = count / max(sum(map(np.count_nonzero, inked)), 1), np.random.default_rng(0)
    samples = []
    for words, cells in zip(levels, map(np.flatnonzero, inked), strict=True):
        windows = sliding_window_view(words, (side, side), (0, 1))
        chosen = rng.choice(cells, min(round(share * len(cells)), len(cells)), replace=False)
        samples.append(windows[np.divmod(chosen, windows.shape[1])])
    return np.ascontiguousarray(np.concatenate(samples).transpose(0, 2, 3, 1)).reshape(-1, side, config.words.points)


def _most_support(config: Config, accepts: NDArray[np.uint8], ordinary: Words) -> Floats:
    """For each part, in any of those neighbourhoods."""
    neighbours, area = Neighbours(config, accepts), config.mesh.neighbours
    middles = np.arange(area // 2, ordinary[..., 0].size, area)
    most = np.zeros(len(neighbours.parts.objects), np.uint16)
    for first in range(0, len(middles), _BATCH):
        patterns = neighbours.select(ordinary, middles[first : first + _BATCH])
        np.maximum(most, CpuDevice().sums(neighbours.weights, len(most), patterns).max(0), out=most)
    return most.astype(np.float64)


def _thresholds(
    config: Config, settings: LocalSupport, present: NDArray[np.bool_], votes: float, chance: Floats
) -> Floats:
    """[(at the start, in a round), part] for one template, of which a true copy gets ``votes``."""
    side = 2 * config.mesh.radius + 1
    labels = sliding_window_view(np.pad(present, config.mesh.radius), (side, side))[present].sum((1, 2))
    own = labels * config.words.points * votes / max(len(labels), 1)
    start, keep = (
        np.maximum(times * chance + more, settings.own_share * own) for times, more in (settings.start, settings.keep)
    )
    # A mark that is much like ordinary ink all over must still be able to start somewhere.
    relief = max(np.quantile(start - own, settings.least_seeds), 0) if len(own) else 0
    # Labels may fill a hollow. If those on one side of a cell were enough, they would flood bare paper.
    one_side = config.mesh.radius * side
    return np.array([start - relief, (keep - relief + settings.label_share * labels).clip(one_side + 1)])


def learn_thresholds(
    vocabulary: Vocabulary, settings: LocalSupport, background: Background, groups: Sequence[Templates]
) -> list[NDArray[np.uint16]]:
    """A part needs clearly more support than ordinary pages give it, and a share of what its own object does."""
    config, learnt = vocabulary.config, []
    accepts, votes, inverted = (
        np.concatenate([getattr(group, name) for group in groups]) for name in ("accepts", "expected", "inverted")
    )
    for first in range(0, len(accepts), _TEMPLATES):
        batch = slice(first, first + _TEMPLATES)
        present = np.asarray(accepts[batch].any(-1))
        sizes = present.sum((1, 2))
        chance = _most_support(config, accepts[batch], _ordinary(vocabulary, background, settings.samples, False))
        if inverted[batch].any():
            light = _most_support(config, accepts[batch], _ordinary(vocabulary, background, settings.samples, True))
            chance = np.maximum(chance, light * inverted[batch].repeat(sizes))
        each = zip(present, votes[batch], np.split(chance, sizes.cumsum()[:-1]), strict=True)
        learnt += [np.ceil(_thresholds(config, settings, *one)).clip(1).astype(np.uint16) for one in each]
    ends = np.cumsum([len(group.expected) for group in groups])
    return [np.hstack(learnt[end - len(group.expected) : end]) for end, group in zip(ends, groups, strict=True)]

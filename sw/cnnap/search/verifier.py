"""Checks proposals on the mesh, and lets it correct their poses."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from cnnap.device import Device, Vocabulary
from cnnap.marks import Floats, Parts
from cnnap.search.groups import judge
from cnnap.search.match import Match
from cnnap.search.suppress import Claims
from cnnap.search.top_level import TopLevel

_PASSES = 4
_WORTH_ANOTHER = 0.6  # of the threshold
_SETTLED = 1.0  # pixels of the patch by which a correction moves its corners
_MAX_DISTORTION = 0.14  # half the log of the ratio of the pose's two axes


def _distortion(pose: Floats) -> float:
    (a, b, _), (c, d, _) = pose[:2].tolist()
    return math.hypot(a - d, b + c) / math.hypot(a + d, b - c)


class Verifier:
    def __init__(self, device: Device, vocabulary: Vocabulary, top: TopLevel, threshold: float) -> None:
        self._device, self._vocabulary, self._top, self._threshold = device, vocabulary, top, threshold

    def relax(self, parts: Parts, poses: Sequence[Floats]) -> list[tuple[float, Floats]]:
        """For each pose of a mark: the score of its group, and the map that corrects its patch."""
        config = self._vocabulary.config
        shape = config.patch_shape(*parts.expected.shape)
        jobs = [(parts.table, self._top.patch(pose @ parts.placement, shape)) for pose in poses]
        return [judge(config, parts, labelling) for labelling in self._device.verify(self._vocabulary, jobs)]

    def check(self, proposal: Match) -> Match:
        parts, best = proposal.mark.fine, Match(proposal.mark, proposal.pose, 0.0)
        height, width = self._vocabulary.config.patch_shape(*parts.expected.shape)
        corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
        for _ in range(_PASSES):
            [(score, correction)] = self.relax(parts, [best.pose])
            if score <= best.score:
                break
            pose = parts.corrected(best.pose, correction)
            if _distortion(pose) > _MAX_DISTORTION:
                return Match(best.mark, best.pose, best.score or score * _WORTH_ANOTHER)
            best = Match(best.mark, pose, score)
            if score < _WORTH_ANOTHER * self._threshold or np.abs(correction @ corners - corners).max() < _SETTLED:
                break
        return best

    def check_all(self, proposals: Iterable[Match], patience: int) -> list[Match]:
        """Works down the proposals until ``patience`` in a row have found nothing, so any number can be found."""
        checked, found, failures = [], Claims(), 0
        for proposal in proposals:
            rivals = found.rivals(proposal)
            if any(rival.mark is proposal.mark and rival.score > 0.8 for rival in rivals):
                continue
            checked.append(match := self.check(proposal))
            if match.score >= self._threshold:
                found.add(match)
                failures = 0
            elif (failures := failures + (0.25 if rivals else 1)) >= patience:
                break
        return checked

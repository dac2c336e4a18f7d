"""Checks proposals on the mesh, and lets it correct their poses."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from cnnap.device import Device, Vocabulary
from cnnap.geometry import Floats, affine
from cnnap.marks import Parts
from cnnap.search.groups import Group, judge
from cnnap.search.match import Match
from cnnap.search.suppress import Claims
from cnnap.search.top_level import TopLevel

USUAL_DECOY_SCORE, MAX_DECOY_SCORE = 0.28, 0.9

_COST_ON_CLAIMED_INK = (
    0.25  # a real logo draws proposals of its look-alikes, which say nothing about the rest of the page
)
_STRONG_VOTES, _OTHER_SIZES = 0.45, (1.12, 1 / 1.12)
_PASSES = 5
_CERTAIN = 0.9
_WORTH_ANOTHER = 0.55  # of the threshold
_SETTLED = 1.0  # pixels of the patch by which a correction moves its corners
_MAX_DISTORTION = 0.18  # half the log of the ratio of the pose's two axes


def _distortion(pose: Floats) -> float:
    (a, b, _), (c, d, _) = pose[:2].tolist()
    return math.hypot(a - d, b + c) / math.hypot(a + d, b - c)


def _movement(parts: Parts, group: Group) -> float:
    height, width = (parts.first + parts.spacing * count for count in parts.expected.shape)
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return float(np.abs(group.correction @ corners - corners).max())


def _against_decoys(score: float, decoy_score: float) -> float:
    """Marks that resemble text or solid shapes must do better to earn the same score."""
    decoy_score = min(max(decoy_score, USUAL_DECOY_SCORE), MAX_DECOY_SCORE)
    if score < decoy_score:
        return round(score * USUAL_DECOY_SCORE / decoy_score, 4)
    return round(1 - (1 - score) * (1 - USUAL_DECOY_SCORE) / (1 - decoy_score), 4)


class Verifier:
    def __init__(self, device: Device, vocabulary: Vocabulary, top: TopLevel, threshold: float) -> None:
        self._device, self._vocabulary, self._top, self._threshold = device, vocabulary, top, threshold

    def relax(self, parts: Parts, poses: Sequence[Floats]) -> list[Group]:
        """The group that the mesh finds near each pose of a mark."""
        config = self._vocabulary.config
        shape = config.patch_shape(*parts.expected.shape)
        jobs = [(parts.table, self._top.patch(pose @ parts.placement, shape)) for pose in poses]
        return [judge(config, parts, labelling) for labelling in self._device.verify(self._vocabulary, jobs)]

    def check(self, proposal: Match) -> Match:
        """Relaxes the mark's parts, and again at the corrected pose for as long as that helps."""
        mark, best = proposal.mark, Match(proposal.mark, proposal.pose, 0.0)
        for _ in range(_PASSES):
            [group] = self.relax(mark.fine, [best.pose])
            pose, score = (
                mark.fine.corrected(best.pose, group.correction),
                _against_decoys(group.score, mark.decoy_score),
            )
            if score <= best.score or _distortion(pose) > _MAX_DISTORTION:
                break
            best = Match(mark, pose, score, group.members)
            if (
                not _WORTH_ANOTHER * self._threshold <= group.score
                or score >= _CERTAIN
                or _movement(mark.fine, group) < _SETTLED
            ):
                break
        return best

    def _check_thoroughly(self, proposal: Match) -> Match:
        """Strong votes that the mesh rejects may be for a copy between two levels, too far off for it to pull in."""
        best = self.check(proposal)
        for size in _OTHER_SIZES:
            if best.score < self._threshold and proposal.score >= _STRONG_VOTES:
                resized = Match(proposal.mark, proposal.pose @ affine(np.eye(2) * size), proposal.score)
                best = max(best, self.check(resized), key=lambda match: match.score)
        return best

    def check_all(self, proposals: Iterable[Match], patience: int) -> list[Match]:
        """Works down the proposals until ``patience`` in a row have found nothing, so any number can be found."""
        checked, found, failures = [], Claims(), 0.0
        for proposal in proposals:
            rivals = found.rivals(proposal)
            if any(rival.mark is proposal.mark and rival.score > 0.8 for rival in rivals):
                continue
            checked.append(match := self.check(proposal) if rivals else self._check_thoroughly(proposal))
            if match.score >= self._threshold:
                found.add(match)
                failures = 0
                continue
            failures += _COST_ON_CLAIMED_INK if rivals else 1
            if failures >= patience:
                break
        return checked

"""Which detections are right, and the figures that follow. All labels share one ranking, as they share a threshold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from cnnap.boxes import shared_area
from cnnap.evaluation.truth import PageKey, TrueBox, Truth, composed

if TYPE_CHECKING:
    from cnnap.search.detection import Detection

MIN_OVERLAP = 0.4
"""The intersection over union at which a detection claims a true box of its label."""


class Verdict(NamedTuple):
    detection: Detection
    mark: TrueBox | None
    """The true box that it claimed, or None if it is false."""


@dataclass(frozen=True)
class Evaluation:
    """A ratio with nothing to count is None."""

    pages: int
    verdicts: list[Verdict]
    """Best score first."""
    misses: list[tuple[PageKey, TrueBox]]

    @property
    def right(self) -> int:
        return sum(verdict.mark is not None for verdict in self.verdicts)

    @property
    def marks(self) -> int:
        return self.right + len(self.misses)

    @property
    def false(self) -> list[Detection]:
        return [verdict.detection for verdict in self.verdicts if verdict.mark is None]

    @property
    def precision(self) -> float | None:
        return self.right / len(self.verdicts) if self.verdicts else None

    @property
    def recall(self) -> float | None:
        return self.right / self.marks if self.marks else None

    @property
    def average_precision(self) -> float | None:
        area, before = 0.0, 0
        for right, judged in self._thresholds():
            area += (right - before) * right / judged
            before = right
        return area / self.marks if self.marks else None

    def at(self, min_score: float) -> Evaluation:
        """What is left at a higher threshold."""
        lost = [(_key(found), mark) for found, mark in self.verdicts if mark and found.score < min_score]
        kept = [verdict for verdict in self.verdicts if verdict.detection.score >= min_score]
        return Evaluation(self.pages, kept, sorted(self.misses + lost))

    def _thresholds(self) -> Iterator[tuple[int, int]]:
        """Right and all detections at each threshold. None separates equal scores."""
        right = judged = 0
        for _, tied in groupby(self.verdicts, key=lambda verdict: verdict.detection.score):
            for verdict in tied:
                right += verdict.mark is not None
                judged += 1
            yield right, judged


def evaluate(truth: Truth, detections: Iterable[Detection]) -> Evaluation:
    """Judges the detections on the pages of ``truth``, whose files must be named as theirs are (Truth.for_files)."""
    unclaimed = {key: [mark for mark in marks if not mark.ignore] for key, marks in truth.pages.items()}
    verdicts = []
    for found in sorted(detections, key=lambda found: -found.score):
        if (key := _key(found)) not in truth.pages:
            continue
        label = composed(found.label)
        candidates = [mark for mark in unclaimed[key] if mark.label == label]
        best = max(candidates, key=lambda mark: overlap(mark.box, found.box), default=None)
        if best is not None and overlap(best.box, found.box) >= MIN_OVERLAP:
            unclaimed[key].remove(best)
            verdicts.append(Verdict(found, best))
        elif not any(
            mark.ignore and mark.label in (label, "*") and _holds_centre(mark.box, found.box)
            for mark in truth.pages[key]
        ):
            verdicts.append(Verdict(found, None))
    return Evaluation(len(truth.pages), verdicts, [(key, mark) for key, marks in unclaimed.items() for mark in marks])


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """Intersection over union of two boxes, each x, y, width, height."""
    shared = shared_area(a, b)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def _holds_centre(region: Sequence[float], box: Sequence[float]) -> bool:
    return all(region[n] <= box[n] + box[n + 2] / 2 <= region[n] + region[n + 2] for n in (0, 1))


def _key(found: Detection) -> PageKey:
    return found.file or "", found.page

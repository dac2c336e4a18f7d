"""Scores detections against a table of true boxes."""

from cnnap.evaluation.scoring import Evaluation, Verdict, evaluate
from cnnap.evaluation.truth import Mark, PageKey, Truth, read_truth

__all__ = ["Evaluation", "Mark", "PageKey", "Truth", "Verdict", "evaluate", "read_truth"]

"""Accuracy on the real pages. The benchmark measures much more; this guards the headline figures."""

import pytest

import cnnap
from cnnap.evaluation import evaluate, read_truth


@pytest.mark.parametrize(("name", "rotate", "least"), [("logos", 0, 0.98), ("stamps", 180, 0.94)])
def test_average_precision(shared_data, name, rotate, least):
    examples, files = (sorted((shared_data / name / part).iterdir()) for part in ("examples", "pages"))
    model = cnnap.train({file.stem: file for file in examples}, rotate=rotate)
    found = [one for file in files for one in model.find(file, min_score=0)]
    truth = read_truth(shared_data / name / "truth.csv").for_files([str(file) for file in files])
    assert evaluate(truth, found).average_precision >= least
    if name == "logos":
        assert [one for file in (shared_data / "ccitt").iterdir() for one in model.find(file)] == []

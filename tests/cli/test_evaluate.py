import re
from pathlib import Path

EVALUATE = "evaluate", "logos.cnnap", "truth.csv"


def test_misses_and_false_detections_are_listed(run):
    [perfect] = run(*EVALUATE, "scans", "--json").lines
    assert [perfect[key] for key in ("pages", "marks", "precision", "recall", "average_precision")] == [4, 3, 1, 1, 1]

    Path("truth.csv").write_text(Path("truth.csv").read_text().replace(",globex,", ",hooli,"))
    result = run(*EVALUATE, "scans", "--jobs", 2)
    assert result.status == 0 and "lacks the label: hooli" in result.err
    assert re.search(r"Misses\n.*\nscans/globex.tif +1 +hooli +150 +40 .* none\n\n", result.out)
    assert re.search(r"False detections\n.*\nscans/globex.tif +1 +globex .*\n\n", result.out)
    assert re.search(r"precision +0.6667.*\nrecall +0.6667", result.out)


def test_pages_on_one_side_only_are_named_and_left_out(run):
    result = run(*EVALUATE, "scans/acme.tif", "fax.tif", "--json")
    assert (result.lines[0]["pages"], result.lines[0]["recall"]) == (1, 1)
    assert "fax.tif page 1" in result.err and "3 pages of the table" in result.err
    result = run(*EVALUATE, "fax.tif")
    assert result.status == 1 and "none of the files" in result.err

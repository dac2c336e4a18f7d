import json
import os
from pathlib import Path

import numpy as np
import pytest

import cnnap
from cnnap.evaluation.scoring import overlap
from cnnap_cli.table import as_fields
from forms import FORMS, save_fax

FIND = "find", "logos.cnnap"


def test_json_lines_are_what_the_api_finds(run):
    result = run(*FIND, "./scans", "--json", "fax.tif", "--stats", "stats.json")
    assert (result.status, result.err) == (0, "")
    files = [f"./scans/{label}.tif" for label in ("acme", "globex", "initech")] + ["fax.tif"]
    assert result.lines == [as_fields(found) for file in files for found in cnnap.load("logos.cnnap").find(file)]
    assert list(result.lines[0]) == [
        *("file", "page", "label", "x", "y", "width", "height", "angle", "score"),
        *("scale", "mirrored", "inverted"),
    ]
    assert [(line["page"], line["label"]) for line in result.lines[5:7]] == [(3, "initech"), (5, "acme")]
    stats = json.loads(Path("stats.json").read_text())
    assert list(stats) == ["pages", "seconds"] and stats["pages"] == 16


def test_the_table_keeps_odd_names_on_one_line(run):
    name = os.fsdecode(b"caf\xc3\xa9\n\x1b[2J\xff.tif")
    Path("scans/acme.tif").rename(name)
    result = run(*FIND, name)
    header, row = result.out.splitlines()
    assert row.split()[:3] == [r"café\n\x1b[2J\udcff.tif", "1", "acme"] and len(row) == len(header)
    assert "1 detection on 1 page" in result.err
    assert run(*FIND, name, "--json").lines[0]["file"] == name


def test_every_form_gives_the_same_label_at_the_same_place(run, letters):
    for name, save in FORMS.items():
        save(Path(name), letters[0])
    save_fax("standard-mode.tif", np.maximum(letters[0][::2], letters[0][1::2]), dpi=(200, 100))
    result = run(*FIND, *FORMS, "standard-mode.tif", "--json")
    assert [(line["file"], line["label"]) for line in result.lines] == [
        (name, "acme") for name in (*FORMS, "standard-mode.tif")
    ]
    boxes = np.array([[line[key] for key in ("x", "y", "width", "height")] for line in result.lines])
    boxes[-1, 1::2] *= 2
    assert min(overlap(box, boxes[0]) for box in boxes) > 0.85
    assert "200 dpi for screen-dpi.png" in result.err and "--dpi" in result.err


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_files_get_a_line_each_and_the_rest_are_done(run, jobs):
    Path("scans/broken.PNG").write_text("not an image")
    Path("scans/notes.txt").touch()
    os.truncate("fax.tif", Path("fax.tif").stat().st_size * 5 // 24)
    result = run(*FIND, "absent.tif", "fax.tif", "scans", "--json", "--jobs", jobs)
    assert result.status == 1
    assert [line["label"] for line in result.lines] == ["acme", "globex", "acme", "globex", "initech"]
    absent, cut, broken, stray = result.err.splitlines()
    assert absent == "cnnap: absent.tif: No such file or directory"
    assert "fax.tif: page 3" in cut and "truncated" in cut
    assert "scans/broken.PNG" in broken and "notes.txt" in stray


def test_jobs_change_nothing(run, letters):
    FORMS["fax.pdf"](Path("scans/fax.pdf"), letters[1])
    words = *FIND, *["fax.tif", "scans"] * 3, "--json", "--min-score", 0
    one = run(*words)
    assert len(one.lines) >= 39 and run(*words, "--jobs", 3) == one


def test_options_reach_the_search(run):
    words = *FIND, "scans/acme.tif", "--json"
    model = cnnap.load("logos.cnnap")
    default = run(*words).lines
    for options, given in (
        (["--method", "ght"], {"method": "ght"}),
        (["--sizes", "0.5:0.6"], {"sizes": (0.5, 0.6)}),
        (["--dpi", "600x150"], {"dpi": (600, 150)}),
    ):
        assert default != run(*words, *options).lines == list(map(as_fields, model.find("scans/acme.tif", **given)))
    weak = run(*FIND, "fax.tif", "--json", "--min-score", 0).lines
    middle = sorted(line["score"] for line in weak)[-1]
    strong = run(*FIND, "fax.tif", "--json", "--min-score", middle).lines
    assert weak != strong == [line for line in weak if line["score"] >= middle]


def test_sim_prints_the_same_and_counts_cycles(run):
    words = *FIND, "scans/acme.tif", "scans/plain.tif", "--json", "--stats", "stats.json"
    expected = run(*words).out
    counted = []
    for jobs in 1, 2:
        assert run(*words, "--device", "sim", "--jobs", jobs)[:2] == (0, expected)
        counted.append(json.loads(Path("stats.json").read_text()))
    assert counted[0]["cycles"] == pytest.approx(counted[1]["cycles"], rel=0.01)
    assert counted[0]["cycles"] > 10_000 and counted[0]["link_bytes"] > 1000


@pytest.mark.parametrize(
    "options",
    [
        "--jobs 0",
        "--csv --json",
        "--min-score 2",
        "--min-score nan",
        "--sizes 2:1",
        "--sizes 1",
        "--dpi 0",
        "--method sift",
        "--device gpu",
        "--waveform a.vcd",
        "--stats a --report a",
        "--report scans",
        "--report scans/acme.tif",
        "--stats logos.cnnap",
        "--stats truth.csv",
        "--stats link",
    ],
)
def test_a_wrong_call_changes_nothing(run, options):
    Path("link").symlink_to("fax.tif")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = run(*FIND, "fax.tif", *options.split())
    assert (result.status, result.out) == (2, "") and options.split()[0] in result.err
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("absent.cnnap fax.tif", "absent.cnnap"),
        ("fax.tif logos.cnnap", "fax.tif"),
        ("logos.cnnap fax.tif --report absent/a.html", "absent"),
        ("logos.cnnap fax.tif --device serial:./no-port", "no-port"),
    ],
)
def test_a_failure_before_the_search_is_one_line(run, words, named):
    result = run("find", *words.split())
    assert (result.status, result.out) == (1, "")
    assert named in result.err and result.err.count("\n") == 1

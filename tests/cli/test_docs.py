"""The manual's examples run as they are printed."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cnnap_cli.main import parse

DOCS = Path(__file__).parents[2] / "docs"

# These need a board or minutes, never end, or have tests of their own. Only their syntax is checked here.
PARSED_ONLY = re.compile(r"^cnnap (build|emulate|export|reproduce|demo)|serial:|udp:")


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


def follow(page, run):
    """What each command that was run printed."""
    printed, names = [], {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *words = shlex.split(line)
            assert program == "cnnap" and parse(words)
            if not PARSED_ONLY.search(line):
                result = run(*words)
                assert result.status == 0, (line, result.err)
                printed.append(result.out)
    assert printed or names
    return printed


@pytest.mark.parametrize("page", ["commands.md", "api.md"])
def test_reference(page, run):
    follow(page, run)


def test_tutorial(run, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    printed = follow("tutorial.md", run)
    assert re.findall(r"scans/(\w+).tif +1 +(\w+)", printed[1]) == [("first", "acme"), ("third", "acme")]
    shown = re.findall(r"^```text\n(.*?)^```", (DOCS / "tutorial.md").read_text(encoding="utf-8"), re.M | re.S)
    assert len(shown) == 2 and set(shown) <= {output.replace("\r", "") for output in printed}
    assert re.findall(r"scans/(\w+).tif +1 +(\w+)", printed[-1]) == [("second", "globex")]


def test_dask_gives_the_same_detections(run):
    [(_, script)] = blocks("dask.md")
    Path("archive.py").write_text(script)
    for n, page in enumerate(["acme", "globex", "initech", "plain"] * 14):
        Path(f"scans/{n}.tif").symlink_to(f"{page}.tif")
    Path("scans/broken.tif").write_text("not an image")
    expected = run("find", "logos.cnnap", "scans", "--json")
    done = subprocess.run(
        [sys.executable, "archive.py", "logos.cnnap", "scans"], capture_output=True, text=True, timeout=180
    )
    assert (done.returncode, done.stdout) == (1, expected.out) and len(expected.lines) > 40
    assert "scans/broken.tif" in done.stderr

import json
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

import cnnap
from cnnap.pages import list_examples
from cnnap.synthetic.letters import draw_letter, paste
from cnnap.synthetic.marks import draw_mark
from cnnap_cli.main import main
from forms import bilevel, save_fax

LABELS = ("acme", "globex", "initech")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(capfd):
    """Runs a command in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capfd.readouterr())

    return run


@pytest.fixture
def start():
    """Starts a command in a process group of its own."""
    processes = []

    def start(*words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        processes.append(subprocess.Popen([sys.executable, "-m", "cnnap_cli", *map(str, words)], **pipes | options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def letters():
    """Small pages. The first three bear a label each at (150, 40), and the last has none."""
    inks = [draw_letter(seed, 900, 600) for seed in range(4)]
    for seed in range(len(LABELS)):
        paste(inks[seed], draw_mark(seed), 150, 40)
    return inks


@pytest.fixture(scope="session")
def material(tmp_path_factory, letters):
    folder = tmp_path_factory.mktemp("material")
    (folder / "examples").mkdir()
    (folder / "scans").mkdir()
    rows = ["page,label,x,y,width,height", "plain.tif,,,,,"]
    for seed, label in enumerate(LABELS):
        mark = bilevel(draw_mark(seed))
        mark.save(folder / f"examples/{label}.png", dpi=(200, 200))
        save_fax(folder / f"scans/{label}.tif", letters[seed])
        rows.append(f"{label}.tif,{label},150,40,{mark.width},{mark.height}")
    save_fax(folder / "scans/plain.tif", letters[-1])
    save_fax(folder / "fax.tif", *letters * 3)
    (folder / "truth.csv").write_text("\n".join(rows) + "\n")
    cnnap.train(list_examples([folder / "examples"])).save(folder / "logos.cnnap")
    return folder


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, material):
    """Each test works in its own copy of examples/, scans/, fax.tif, truth.csv and logos.cnnap."""
    shutil.copytree(material, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

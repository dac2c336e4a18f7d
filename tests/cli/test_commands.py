import re
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cnnap
from cnnap.devices.interface import Traits


def test_demo(run):
    result = run("demo")
    assert result.status == 0
    assert "Found 4 of 4 logos, with 0 false" in result.out and "exactly the same" in result.out
    assert re.search(r"[\d,]{6,} cycles", result.out)
    picture = np.asarray(Image.open("cnnap-demo.png"))
    assert (picture[..., 0] != picture[..., 1]).any()


def test_the_demo_fails_if_the_device_disagrees(run, monkeypatch):
    device = cnnap.open_device("cpu")
    monkeypatch.setattr(device, "scan", lambda *job, scan=device.scan: [peaks[:0] for peaks in scan(*job)])
    monkeypatch.setattr(device, "traits", Traits())
    monkeypatch.setattr(cnnap, "open_device", lambda _: device, raising=False)
    result = run("demo")
    assert result.status == 1 and "disagree" in result.err


def test_info(run):
    model = run("info", "logos.cnnap").out
    assert re.search(r"memory fill +\d", model) and "ulx3s-85f" in model and "icebreaker" not in model
    assert model.endswith("  acme\n  globex\n  initech\n")
    device = run("info", "cpu")
    assert device.status == 0 and device.out and device == run("info", "--device", "cpu")


def test_emulate_serves_until_ctrl_c(run, start):
    process = start("emulate", "icebreaker")
    port = process.stdout.readline().strip()
    assert run("info", f"serial:{port}").status == 0
    assert run("info", "logos.cnnap", "--device", f"serial:{port}").status == 1
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


def test_export(run):
    result = run("export", "-o", "core", "--core", "memory")
    assert {".v", ".h"} <= {Path(line).suffix for line in result.out.splitlines() if Path(line).stat().st_size}
    assert run("export", "-o", "core", "--core", "memory") == result


@pytest.mark.parametrize(
    "words", ["", "frobnicate", "find logos.cnnap", "build zx81", "build icebreaker ulx3s-85f --program"]
)
def test_wrong_calls(run, words):
    result = run(*words.split())
    assert (result.status, result.out) == (2, "") and result.err


def test_version(run):
    assert re.fullmatch(r"cnnap \d+\.\d+.*\n", run("--version").out)

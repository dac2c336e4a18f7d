import shutil

import cv2
import numpy as np
from harness import CNNAP, shell, show, timed
from inputs import letter, save, save_marks, tiled
from PIL import Image

import cnnap
from cnnap.pages import list_examples
from cnnap.synthetic.letters import paste
from cnnap.synthetic.marks import draw_mark
from cnnap.synthetic.noise import random_black


def _both(name, command, seconds):
    show(name, f"command {command.seconds:6.2f} s, {command.megabytes:4.0f} MB; Python {seconds:7.3f} s")


def training(bench):
    """Generated marks: the whole command, and the call in a warm process"""
    one = save_marks(bench.folder / "one", [900])
    many = save_marks(bench.folder / "many", range(bench.scaled(100)))
    path, large = bench.folder / "trained.cnnap", bench.folder / "many.cnnap"
    cnnap.train(list_examples([one]))
    for name, folder, options in (
        ("1 label", one, {}),
        ("1 label at any angle", one, {"rotate": 180}),
        ("1 label, paper preset", one, {"preset": "paper", "dpi": 400}),
        (f"{bench.scaled(100)} labels", many, {}),
    ):
        path.unlink(missing_ok=True)
        command = shell(CNNAP, "train", folder, "-o", path, *(f"--{key}={value}" for key, value in options.items()))
        _both(name, command, timed(cnnap.train, list_examples([folder]), **options)[1])
    shutil.copy(path, large)
    model, seconds = timed(cnnap.load, large)
    _both("loading them (info)", shell(CNNAP, "info", large), seconds)
    added = timed(lambda: cnnap.train(list_examples([one]), base=model).save(large))[1]
    _both("adding one to them", shell(CNNAP, "train", one, "-o", path, "--add"), added)


def _pages(bench):
    """Name, file and method of each case."""
    folder, letters = bench.folder, [letter(seed, seed % 10) for seed in range(10)]
    plain = save(folder / "letter.tif", letters[:1])
    for method in "cascade", "ght", "lsn":
        yield f"a letter, {method}", plain, method
    yield "a blank page", save(folder / "blank.tif", [letters[0] * 0]), "cascade"
    yield "a black page", save(folder / "black.tif", [letters[0] | 255]), "cascade"
    noisy = random_black(letters[0], 0.24, np.random.default_rng(0))
    yield "a letter with 24% noise", save(folder / "noisy.tif", [noisy]), "cascade"
    Image.fromarray(np.uint8([(240, 230, 200), (30, 40, 120)])[letters[0] // 255]).save(
        folder / "a.jpg", dpi=(200, 200)
    )
    yield "a colour JPEG", folder / "a.jpg", "cascade"
    mark = draw_mark(0)
    copies = np.zeros((20 * (mark.shape[0] + 30), 10 * (mark.shape[1] + 30)), np.uint8)
    for row, column in np.ndindex(20, 10):
        paste(copies, mark, 15 + column * (mark.shape[1] + 30), 15 + row * (mark.shape[0] + 30))
    yield "200 copies of a mark", save(folder / "copies.tif", [copies]), "cascade"
    a0 = cv2.resize(tiled(letters, 4, 5)[:9362, :6622], (9933, 14043), interpolation=cv2.INTER_NEAREST)
    yield "A0 at 300 dpi", save(folder / "a0.tif", [a0], 300), "cascade"
    for suffix, number in ("tif", bench.scaled(500)), ("pdf", bench.scaled(50)):
        yield f"{number} pages in one .{suffix}", save(folder / f"long.{suffix}", (letters * 50)[:number]), "cascade"


def searching(bench):
    """Generated pages, 10 labels: the whole command, and the call in a warm process"""
    path = bench.folder / "ten.cnnap"
    model = cnnap.train(list_examples([save_marks(bench.folder / "ten", range(10))]))
    model.save(path)
    model.find(255 - letter(0, 0))
    for name, file, method in _pages(bench):
        found, seconds = timed(model.find, file, method=method)
        command = bench.find(path, file, "--method", method)
        assert command.detections == found, f"the command and the call differ on {name}"
        _both(f"{name} ({len(found)} found)", command, seconds)
    long, report = bench.folder / "long.tif", bench.folder / "report.html"
    show("that .tif with --jobs 2", f"command {bench.find(path, long, '--jobs', 2).seconds:6.2f} s")
    command = bench.find(path, long, "--report", report)
    show("that .tif with --report", f"command {command.seconds:6.2f} s; {report.stat().st_size / 1e6:.1f} MB of HTML")


def memories(bench):
    """Cmm and Adam: microseconds a pattern, in a batch"""
    rng = np.random.default_rng(0)
    for name, bits, patterns in ("cpu", 256, 100), ("cpu", 16384, bench.scaled(2000)), ("sim", 256, 20):
        with cnnap.open_device(name) as device:
            sparse, dense = (rng.random((patterns, bits), np.float32) < share for share in (12 / bits, 0.5))
            for kind, inputs in (cnnap.Cmm, sparse), (cnnap.Adam, dense):
                memory = kind(bits, bits, device)
                _, train = timed(memory.train, inputs, sparse, repeats=2)
                _, recall = timed(memory.recall, inputs, repeats=2)
                figures = f"train {1e6 * train / patterns:,.1f}, recall {1e6 * recall / patterns:,.1f}"
                show(f"{kind.__name__} {bits} x {bits} on {name}", figures)

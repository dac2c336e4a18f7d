from dataclasses import replace
from statistics import median

from harness import show, timed
from inputs import tiled

import cnnap
from cnnap.pages import read_pages


def labels(bench):
    """The real logos' 29 labels alone, and among generated ones that make up 1,000"""
    examples, large = bench.crowd()
    rounds = [[bench.find(path, *bench.pages()).ms_a_page for path in (bench.model(), large)] for _ in range(3)]
    times = list(map(median, zip(*rounds, strict=True)))
    for path, milliseconds in zip((bench.model(), large), times, strict=True):
        model = cnnap.load(path)
        name = f"{len(model.labels)} labels in {len(model.banks)} loads of CMM 2"
        show(name, f"{milliseconds:.2f} ms a page ({milliseconds / times[0]:.2f} times); {bench.quality(path)}")
    show("sift with them all", "{:.1f} ms a page; average precision {:.4f}".format(*bench.peer("logos", examples)))


def area(bench):
    """The same real letters searched one by one, and tiled into one large page"""
    model = cnnap.load(bench.model())
    pages = [page for file in bench.pages()[:120] if (page := next(read_pages(file))).dpi == (300, 300)]
    for across, down in (2, 2), (2, 5), (5, 2), (4, 4):
        inks = [pages[n % len(pages)].ink[:3000, :2400].copy() for n in range(across * down)]
        inks = [ink if ink.shape == inks[0].shape else inks[0] for ink in inks]
        apart = sum(timed(model.find, replace(pages[0], ink=ink), repeats=3)[1] for ink in inks)
        _, together = timed(model.find, replace(pages[0], ink=tiled(inks, across, down)), repeats=3)
        show(f"{across} across and {down} down", f"{1000 * together:.0f} ms: {together / apart:.2f} times its parts")


def memory(bench):
    """Peak resident memory of one cnnap find"""
    pages = bench.pages()
    for number in bench.scaled(500), bench.scaled(5000):
        folder = bench.folder / f"archive-{number}"
        folder.mkdir()
        for n in range(number):
            (folder / f"{n}.tif").symlink_to(pages[n % len(pages)])
        done = bench.find(bench.model(), folder)
        show(f"{number} pages", f"{done.megabytes:.0f} MB, {done.ms_a_page:.2f} ms a page")

import time

import numpy as np
from harness import quality, show

import cnnap
from cnnap.pages import read_pages

TIMED = 20
"""One page in this many is timed with each label alone."""


def _ms_a_page(model, files):
    """Of the processor, with decoding."""
    model.find(files[0], method="lsn")
    start = time.process_time()
    model.find(files, method="lsn")
    return 1000 * (time.process_time() - start) / len(files)


def _rounds(model, files):
    """For each level of each page."""
    with cnnap.open_device() as device:
        for [page] in map(read_pages, files):
            wanted = model.search.scopes(None, page.dpi, page.dpi_assumed)[0].levels
            for piece in model.search.sheet(page, wanted).pieces(wanted.span):
                pyramid = device.words(model.vocabulary, piece.pixels, len(piece.levels))
                for level, words in zip(piece.levels, pyramid, strict=True):
                    yield sum(1 for _ in model.search.labeller.rounds(device, words, [level in own for own in wanted]))


def lsn(bench):
    """The method lsn on the real logos: accuracy, rounds, and the cost of all labels against one"""
    model, files = cnnap.load(bench.model()), bench.pages()
    found = bench.search(bench.model(), "logos", "--method", "lsn", "--min-score", 0)
    show(
        "all labels",
        f"{found.ms_a_page:.0f} ms a page; {quality(bench.truth(), found.detections, model.default_min_score('lsn'))}",
    )

    some = files[::TIMED]
    rounds = list(_rounds(model, some))
    show("rounds until a level is stable", f"median {np.median(rounds):.0f}, most {max(rounds)}")
    together = _ms_a_page(model, some)
    alone = [_ms_a_page(cnnap.Model(model.vocabulary, model.recipe, [mark]), some) for mark in model.marks]
    show(f"{len(model.labels)} labels, on {len(some)} pages", f"{together:.1f} ms a page")
    spread = f"from {min(alone):.1f} to {max(alone):.1f}"
    show(
        "each alone", f"mean {np.mean(alone):.1f} ms ({spread}), so all cost {together / np.mean(alone):.1f} times one"
    )

import shutil
from statistics import median

import numpy as np
from harness import CNNAP, shell, show, timed

import cnnap
from cnnap.pages import read_pages
from cnnap.spec.boards import BOARDS
from real_sets import SETS


def _race(bench, name):
    model, pages = bench.model(name), bench.pages(name)
    theirs, precision = bench.peer(name)
    show(SETS[name].peer, f"{theirs:.1f} ms a page; average precision {precision:.4f}")
    rounds = [[bench.search(model, name, "--jobs", jobs) for jobs in (1, 2)] for _ in range(3)]
    assert len({done.output for pair in rounds for done in pair}) == 1, "--jobs changed the output"
    one, two = (median(done.ms_a_page for done in runs) for runs in zip(*rounds, strict=True))
    show("cnnap find (median of 3)", f"{one:.2f} ms a page: {theirs / one:.1f} times as fast")
    show("cnnap find --jobs 2", f"{two:.2f} ms a page: {one / two:.2f} times one job")
    _, seconds = timed(lambda: sum(1 for file in pages for _ in read_pages(file)))
    show("decoding alone", f"{1000 * seconds / len(pages):.2f} ms a page")
    show("cnnap's accuracy", bench.quality(model, name))


def race(name):
    """The section for one set."""

    def section(bench):
        _race(bench, name)

    section.__name__ = name
    section.__doc__ = f"Time a page and accuracy on the {name} set, decoding included, against OpenCV"
    return section


def startup(bench):
    """Whole commands from the shell, with warm caches (median of 5)"""
    model = bench.model()
    for words in ["--help"], ["info", model], ["find", model, bench.pages()[0]]:
        seconds = [shell(CNNAP, *words).seconds for _ in range(6)]
        show(f"cnnap {words[0]}", f"{median(seconds[1:]):.2f} s")


def cmm(bench):
    """Cmm.recall against the dense float32 product: 4096 x 4096, 12-point patterns, one thread"""
    rng = np.random.default_rng(0)
    inputs, outputs = np.zeros((2, bench.scaled(5000), 4096), bool)
    for pattern in (*inputs, *outputs):
        pattern[rng.choice(4096, 12, replace=False)] = True
    memory = cnnap.Cmm(4096, 4096)
    memory.train(inputs, outputs)
    weights, dense_inputs = memory.weights.astype(np.float32), inputs.astype(np.float32)
    expected, dense = timed(lambda: dense_inputs @ weights >= 12, repeats=2)
    recalled, ours = timed(memory.recall, inputs, repeats=5)
    assert np.array_equal(recalled, expected)
    show("NumPy", f"{1e6 * dense / len(inputs):.1f} us a pattern")
    show("Cmm.recall", f"{1e6 * ours / len(inputs):.1f} us a pattern: {dense / ours:.0f} times as fast")


def sim(bench):
    """Seconds to simulate a real letter, on each engine"""
    model, pages = bench.model(), bench.sample(40)
    expected = bench.find(model, *pages).output
    cycles = set()
    for device in ["sim", "sim:verilator"] if shutil.which("verilator") else ["sim"]:
        done = bench.find(model, *pages, "--device", device)
        assert done.output == expected, f"{device} differs from cpu"
        cycles.add(done.stats["cycles"])
        assert len(cycles) == 1, f"{device} counts other cycles"
        speed = (
            f"{done.ms_a_page / 1000:.2f} s a page, {done.stats['cycles'] / done.stats['seconds']:,.0f} cycles a second"
        )
        show(f"{device}, equal to cpu on {len(pages)} pages", speed)


def core(bench):
    """The gateware's cycles, and where they go: logos, stamps at any angle, and 1,000 labels"""
    _count_cycles(bench, "logos", bench.model(), bench.sample(131))
    _count_cycles(bench, "stamps", bench.model("stamps"), bench.sample(10, "stamps"))
    _count_cycles(bench, "1,000 labels", bench.crowd()[1], bench.sample(6))


def _count_cycles(bench, title, model, pages):
    done, hertz = bench.find(model, *pages, "--min-score", 0, "--device", "sim"), BOARDS["ecpix5-85f"].clock_hz
    assert done.output == bench.find(model, *pages, "--min-score", 0).output, f"sim differs from cpu on {title}"
    show(title, f"{len(done.detections)} detections equal to cpu's on {len(pages)} pages")
    each = {name: total / len(pages) for name, total in done.stats.items() if name not in ("pages", "seconds")}
    cycles = each.pop("cycles")
    show("  cycles", f"{cycles:,.0f} a page: {1000 * cycles / hertz:.2f} ms at {hertz / 1e6:g} MHz")
    for name, number in each.items():
        show(f"  {name}", f"{number:,.0f} a page")

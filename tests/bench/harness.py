"""Runs the product and its peers as a user would, and keeps what several sections need."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from inputs import save_marks

import cnnap
from cnnap.evaluation import Truth, evaluate
from real_sets import SETS, truth_of

CNNAP = Path(sys.executable).with_name("cnnap")

# A child's peak memory starts from its parent's, so it is measured through a parent that has next to none.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


class Finished(NamedTuple):
    output: str
    errors: str
    seconds: float
    megabytes: float
    stats: dict | None = None

    @property
    def detections(self):
        return [
            cnnap.Detection(
                found["file"],
                found.get("page", 1),
                found["label"],
                cnnap.Box(*(found[name] for name in cnnap.Box._fields)),
                found.get("angle", 0),
                found["score"],
                **{name: found[name] for name in ("scale", "mirrored", "inverted") if name in found},
            )
            for found in map(json.loads, self.output.splitlines())
        ]

    @property
    def ms_a_page(self):
        return 1000 * self.stats["seconds"] / self.stats["pages"]


def shell(*words):
    done = subprocess.run([sys.executable, "-Sc", _LAUNCHER, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words[:4]))} ... failed:\n{done.stderr}")
    seconds, peak = done.stderr.split()[-2:]
    return Finished(done.stdout, done.stderr, float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e3))


def timed(function, *arguments, repeats=1, **options):
    """The result, and the least seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def show(name, figures):
    print(f"  {name:40} {figures}", flush=True)


def quality(truth, detections, min_score):
    ranking = evaluate(truth, detections)
    kept = ranking.at(min_score)
    return (
        f"average precision {ranking.average_precision:.4f}; at {min_score:g}: recall {kept.recall:.3f}, "
        f"precision {kept.precision or 0:.3f}, {len(kept.false) / kept.pages:.3f} false a page"
    )


class Bench:
    def __init__(self, data, folder, share):
        self.data = data
        self.folder = folder
        self.share = share

    def scaled(self, number):
        return max(round(number * self.share), 2)

    def examples(self, name="logos"):
        return self.data / name / "examples"

    def truth(self, name="logos"):
        """For a trial, an even sample of the pages with marks and of those without."""
        pages = truth_of(self.data, name).pages
        step = round(1 / self.share)
        sample = [[key for key in pages if bool(pages[key]) == marked][::step] for marked in (True, False)]
        return Truth({key: pages[key] for key in sorted(sample[0] + sample[1])})

    def pages(self, name="logos"):
        return [file for file, _ in self.truth(name).pages]

    def model(self, name="logos", seed=0):
        """The path of a model trained with the set's options."""
        path = self.folder / f"{name}-{seed}.cnnap"
        if not path.exists():
            shell(CNNAP, "train", self.examples(name), "-o", path, "--seed", seed, "--rotate", SETS[name].rotate)
        return path

    def crowd(self):
        """The folder of the logos' examples among drawn marks, 1,000 in all, and the path of its model."""
        examples, path = self.folder / "crowd", self.folder / "crowd.cnnap"
        if not path.exists():
            save_marks(examples, range(self.scaled(971)))
            for example in self.examples().iterdir():
                shutil.copyfile(example, examples / example.name)
            show("training the logos among drawn marks", f"{shell(CNNAP, 'train', examples, '-o', path).seconds:.0f} s")
        return examples, path

    def sample(self, count, name="logos"):
        """Pages spread evenly over a set."""
        pages = self.pages(name)
        count = min(self.scaled(count), len(pages))
        return [pages[n * len(pages) // count] for n in range(count)]

    def find(self, model, *words):
        stats = self.folder / "stats.json"
        done = shell(CNNAP, "find", model, *words, "--json", "--stats", stats)
        return done._replace(stats=json.loads(stats.read_text()))

    def search(self, model, name, *words):
        """Runs ``find`` on a set, with its options."""
        sizes = ["--sizes", "{}:{}".format(*SETS[name].sizes)] if SETS[name].sizes else []
        return self.find(model, *self.pages(name), *sizes, *words)

    def quality(self, model, name="logos", method="cascade"):
        found = self.search(model, name, "--method", method, "--min-score", 0, "--jobs", 2)
        return quality(self.truth(name), found.detections, cnnap.load(model).default_min_score(method))

    def peer(self, name, examples=None):
        """Its CPU milliseconds a page, decoding included, and its average precision."""
        script, *options = SETS[name].peer.split()
        inputs = examples or self.examples(name), *self.pages(name)
        done = shell(sys.executable, Path(__file__).with_name(script), *options, *inputs)
        milliseconds = float(re.search(r"([\d.]+) CPU ms/page", done.errors)[1])
        return milliseconds, evaluate(self.truth(name), done.detections).average_precision

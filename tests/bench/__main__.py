"""Measures speed and accuracy, beside the OpenCV baselines in the same run: python tests/bench [SECTION...]"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

for pool in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
    os.environ[pool] = "1"

import accuracy  # noqa: E402
import features  # noqa: E402
import scaling  # noqa: E402
import speed  # noqa: E402
from harness import SHARED, Bench  # noqa: E402

SECTIONS = {
    section.__name__: section
    for section in (
        speed.logos,
        speed.stamps,
        speed.startup,
        speed.cmm,
        speed.sim,
        scaling.labels,
        scaling.area,
        scaling.memory,
        features.training,
        features.searching,
        features.memories,
        accuracy.seeds,
        accuracy.noise,
        accuracy.hidden,
        accuracy.untagged,
        accuracy.ccitt,
    )
}
GROUPS = {module.__name__: module for module in (speed, scaling, features, accuracy)}


def main():
    parser = argparse.ArgumentParser(
        prog="python tests/bench",
        description=__doc__,
        epilog="\n".join(f"{f.__module__:9} {name:10} {f.__doc__}" for name, f in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="a section or a group below (default: all)")
    parser.add_argument("--share", type=float, default=1, help="run on this share of the pages and labels, as a trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, *GROUPS}:
        parser.error(f"there is no section {', '.join(unknown)}")
    if not 0 < arguments.share <= 1:
        parser.error("--share is above 0 and at most 1")
    if not (SHARED / "data").is_dir():
        sys.exit(f"the real pages are not in {SHARED / 'data'}")

    trial = f", on a share of {arguments.share:g} only" if arguments.share < 1 else ""
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}{trial}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.share)
        for name, section in SECTIONS.items():
            if not arguments.sections or {name, section.__module__} & set(arguments.sections):
                print(f"\n{name}: {section.__doc__}", flush=True)
                start = time.perf_counter()
                section(bench)
                print(f"  ({time.perf_counter() - start:.0f} s)")


main()

"""Measures speed and accuracy, beside the OpenCV baselines in the same run: python tests/bench --data FOLDER"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

for pool in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
    os.environ[pool] = "1"
sys.path.append(str(Path(__file__).parents[1]))

import accuracy  # noqa: E402
import boards  # noqa: E402
import features  # noqa: E402
import lsn  # noqa: E402
import scaling  # noqa: E402
import speed  # noqa: E402
from harness import Bench  # noqa: E402

from real_sets import SETS  # noqa: E402

SECTIONS = {
    section.__name__: section
    for section in (
        *map(speed.race, SETS),
        speed.startup,
        speed.cmm,
        speed.sim,
        speed.core,
        boards.replay,
        boards.serial,
        boards.emulated,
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
        accuracy.poses,
        accuracy.stages,
        lsn.lsn,
    )
}
GROUPS = {module.__name__: module for module in (speed, boards, scaling, features, accuracy)}


def main():
    parser = argparse.ArgumentParser(
        prog="python tests/bench",
        description=__doc__,
        epilog="\n".join(f"{f.__module__:9} {name:10} {f.__doc__}" for name, f in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="a section or a group below (default: all)")
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="the real pages, as docs/performance.md lays them out"
    )
    parser.add_argument("--share", type=float, default=1, help="run on this share of the pages and labels, as a trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, *GROUPS}:
        parser.error(f"there is no section {', '.join(unknown)}")
    if not 0 < arguments.share <= 1:
        parser.error("--share is above 0 and at most 1")
    chosen = {
        name: section
        for name, section in SECTIONS.items()
        if not arguments.sections or {name, section.__module__} & set(arguments.sections)
    }
    needs_data = any(section.__module__ != "features" and name != "cmm" for name, section in chosen.items())
    if needs_data and not (arguments.data and arguments.data.is_dir()):
        parser.error("only the sections cmm and features run without --data, a folder of real pages")

    trial = f", on a share of {arguments.share:g} only" if arguments.share < 1 else ""
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}{trial}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data and arguments.data.resolve(), Path(folder), arguments.share)
        for name, section in chosen.items():
            print(f"\n{name}: {section.__doc__}", flush=True)
            start = time.perf_counter()
            section(bench)
            print(f"  ({time.perf_counter() - start:.0f} s)")


main()

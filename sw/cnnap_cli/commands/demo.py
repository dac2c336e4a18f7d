"""Draw a noisy fax with logos on it, find them on the simulated accelerator, and check it against the golden model."""

import argparse
import time
from pathlib import Path

from cnnap.errors import CnnapError
from cnnap.spec.boards import BOARDS, boards_for
from cnnap_cli import earlier
from cnnap_cli.console import count, printable, write_line
from cnnap_cli.options import add_device
from cnnap_cli.outputs import check_output, write_file
from cnnap_cli.table import DetectionTable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("cnnap-demo.png"), metavar="FILE.png", help="default: %(default)s"
    )
    add_device(parser, "sim")


def run(arguments: argparse.Namespace) -> int:
    from cnnap import open_device, train
    from cnnap.evaluation import evaluate
    from cnnap_cli.scene import draw_boxes, draw_scene

    path: Path = arguments.output
    check_output("-o", path, earlier.DEMO_PICTURE)
    examples, page, truth = draw_scene()
    model = train(examples)
    write_line(f"Trained on one example each of {', '.join(model.labels)}.")
    write_line(f"Searching a noisy fax on {printable(arguments.device)}.")
    with open_device(arguments.device) as device:
        device.prepare(model.config)
        start = time.perf_counter()
        detections = model.find(page, device=device)
        seconds, cycles = time.perf_counter() - start, device.counters().get("cycles")

    table = DetectionTable([str(page.file)], model.labels)
    for line in ("", table.header, *map(table.row, detections), ""):
        write_line(line)
    scored = evaluate(truth, detections)
    write_line(
        f"Found {scored.right} of {count(scored.marks, 'logo')}, with {count(len(scored.false), 'false detection')}."
    )
    if cycles:
        board = max((BOARDS[name] for name in boards_for(model.config)), key=lambda board: board.clock_hz)
        write_line(
            f"{cycles:,} cycles, run in {seconds:.1f} s: "
            f"{1000 * cycles / board.clock_hz:.1f} ms at the {board.clock_hz / 1e6:g} MHz of {board.name}."
        )
    if not device.traits.on_host:
        if detections != model.find(page):
            raise CnnapError(f"{arguments.device} and the golden model disagree")
        write_line("The golden model gives exactly the same detections.")

    write_file(path, [draw_boxes(page, detections)])
    write_line(f"Saved {printable(str(path))}.")
    return 0

"""Find a model's labels in pages."""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path

from cnnap_cli import earlier
from cnnap_cli.console import count, note, write_line
from cnnap_cli.options import UsageError, add_search_options, check_core
from cnnap_cli.outputs import check_output, standard_stream, write_file
from cnnap_cli.results import Form, Results
from cnnap_cli.simulation import add_simulation_options, simulation_options

_OUTPUTS = {"--stats": earlier.STATISTICS, "--report": earlier.REPORT, "--waveform": earlier.WAVEFORM}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file made by cnnap train")
    add_search_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON Lines instead of a table")
    parser.add_argument("--csv", action="store_true", help="print CSV for a spreadsheet instead of a table")
    parser.add_argument("--count", action="store_true", help="print the number of each label on each page")
    parser.add_argument(
        "--stats", type=Path, metavar="FILE", help="write pages, seconds and the device's counters as JSON"
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write one web page for reviewing the hits")
    add_simulation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from cnnap import load
    from cnnap.pages import list_pages
    from cnnap_cli.batch.run import Run
    from cnnap_cli.batch.searcher import Settings

    form = _form(arguments)
    simulation = simulation_options(arguments)
    listing = list_pages(arguments.pages)
    _check_outputs(arguments, [arguments.model, *listing.files])
    model = load(arguments.model)
    if arguments.core:
        check_core(arguments.core, model.config)
    settings = Settings.from_arguments(arguments, simulation=simulation, pictures=bool(arguments.report))
    search = Run(model, settings, listing, arguments.jobs)
    report = None
    if arguments.report:
        from cnnap_cli.report.page import Report

        report = Report(model, arguments.model, settings)

    results = Results(form, listing.files, model.labels, counts=arguments.count)
    hits = 0
    with closing(search.outcomes()) as outcomes:
        for outcome in outcomes:
            for line in results.lines(outcome.task.file, outcome.task.number, outcome.detections):
                search.progress.write_line(line, results.encoding)
            hits += len(outcome.detections)
            if report:
                report.add(outcome)
    for line in results.last_lines():
        write_line(line, results.encoding)

    if arguments.stats:
        stats = {"pages": search.pages, "seconds": round(search.seconds, 6), **search.counters}
        write_file(arguments.stats, [f"{json.dumps(stats)}\n".encode()])
    if report:
        write_file(arguments.report, report.render(search.problems))
    if sys.stderr.isatty() or form == "table":
        cycles = f", {count(search.counters['cycles'], 'cycle')}" if "cycles" in search.counters else ""
        note(f"{count(hits, 'detection')} on {count(search.pages, 'page')} in {search.seconds:.2f} s{cycles}")
    return 1 if search.problems else 0


def _form(arguments: argparse.Namespace) -> Form:
    if arguments.json and arguments.csv:
        raise UsageError("--json and --csv cannot both be printed; choose one")
    if arguments.json:
        return "json"
    return "csv" if arguments.csv else "table"


def _check_outputs(arguments: argparse.Namespace, inputs: list[str]) -> None:
    outputs = {option: path for option in _OUTPUTS if (path := getattr(arguments, option.removeprefix("--")))}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise UsageError(f"{' and '.join(outputs)} each need a file of their own")
    for option, path in outputs.items():
        # The simulator opens its waveform afresh, but the others are added to what a stream holds.
        if option == "--waveform" or not standard_stream(path):
            check_output(option, path, _OUTPUTS[option], inputs)

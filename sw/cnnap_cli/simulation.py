"""The options of ``find`` that only the device sim takes."""

import argparse
from pathlib import Path
from typing import Any

from cnnap_cli.options import UsageError, add_core

_OPTIONS = ("core", "waveform")


def add_simulation_options(parser: argparse.ArgumentParser) -> None:
    add_core(parser, "the standard core for the model")
    parser.add_argument("--waveform", type=Path, metavar="FILE.vcd", help="record the simulator's signals")


def simulation_options(arguments: argparse.Namespace, simulated: bool) -> dict[str, Any]:
    """Those that were given, as ``open_device`` takes them."""
    given = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    for name in given:
        option = f"--{name.replace('_', '-')}"
        if not simulated:
            raise UsageError(f"{option} needs --device sim")
    return given

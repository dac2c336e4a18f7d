"""The options of ``find`` that only the device sim takes."""

import argparse
import re
from pathlib import Path
from typing import Any

from cnnap_cli.options import UsageError, add_core, between, chosen_devices
from cnnap_sim.waveform import DEFAULT_DEPTH, LAST_CYCLE, MAX_DEPTH

_OPTIONS = ("core", "waveform", "waveform_cycles", "waveform_depth")


def add_simulation_options(parser: argparse.ArgumentParser) -> None:
    add_core(parser, "the standard core for the model")
    parser.add_argument("--waveform", type=Path, metavar="FILE.vcd", help="record the simulator's signals")
    parser.add_argument(
        "--waveform-cycles", type=_window, metavar="FIRST:END", help="record only these cycles; either may be left out"
    )
    parser.add_argument(
        "--waveform-depth",
        type=between(int, 1, MAX_DEPTH),
        metavar="N",
        help=f"levels of the design to record, from 1 for the bus alone (default: {DEFAULT_DEPTH})",
    )


def simulation_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, as ``open_device`` takes them."""
    from cnnap.devices.interface import device_options

    devices = chosen_devices(arguments)
    given = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    for name in given:
        option = f"--{name.replace('_', '-')}"
        if not all(name in device_options(device) for device in devices):
            raise UsageError(f"{option} needs --device sim")
        if name.startswith("waveform") and "waveform" not in given:
            raise UsageError(f"{option} needs --waveform FILE.vcd")
    if "waveform" in given and len(devices) > 1:
        raise UsageError("--waveform records one device")
    return given


def _window(text: str) -> tuple[int, int]:
    if window := re.fullmatch(r"([0-9]{0,18}):([0-9]{0,18})", text):
        first, end = int(window[1] or 0), int(window[2] or LAST_CYCLE)
        if first < end:
            return first, end
    raise argparse.ArgumentTypeError(f"{text!r} is not FIRST:END with FIRST below END, such as 70000:72000")

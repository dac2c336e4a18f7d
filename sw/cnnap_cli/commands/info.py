"""Describe a model, a device, a core or a board, or list the ports on which a board may be."""

import argparse
from pathlib import Path

from cnnap.search.methods import METHODS
from cnnap.spec.presets import DOCUMENT
from cnnap_cli.console import count, printable, write_facts, write_line
from cnnap_cli.options import DEVICE_CHOICES, UsageError, device_name, is_device_name
from cnnap_cli.sizing import hardware_facts, is_hardware


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", metavar="WHAT", help="a model's file, a device, or the name or file of a core or a board"
    )
    parser.add_argument("--device", type=device_name, help=DEVICE_CHOICES)


def run(arguments: argparse.Namespace) -> int:
    path, device = arguments.model, arguments.device
    if path and not device and not Path(path).is_file() and is_device_name(path):
        path, device = None, path
    if not path and not device:
        _list_ports()
        return 0

    if path and is_hardware(path):
        if device:
            raise UsageError("--device goes with a model, and not with a core or a board")
        write_facts(hardware_facts(path))
        return 0

    from cnnap import load, open_device
    from cnnap.devices.interface import device_options

    model = load(path) if path else None
    if model:
        from cnnap.spec.boards import boards_for

        write_facts(
            {
                "preset": model.config.name,
                "mesh radius": str(model.config.mesh.radius),
                "min score": ", ".join(f"{method} {model.default_min_score(method):g}" for method in METHODS),
                "memory fill": f"{model.fill:.1%} of CMM 2, in {count(len(model.banks), 'load')}",
                "boards": ", ".join(boards_for(model.config)) or "none; it runs on cpu and sim",
                "labels": str(len(model.labels)),
            }
        )
        for label in model.labels:
            write_line(f"  {printable(label)}")
        if model.rejects:
            write_line(f"rejects: {printable(', '.join(model.rejects))}")
    if device:
        with open_device(device) as opened:
            if model:
                opened.prepare(model.config)
                write_line()
            elif "core" in device_options(device):  # It becomes whichever core is needed; show the usual one.
                opened.prepare(DOCUMENT)
            write_facts(opened.describe())
    return 0


def _list_ports() -> None:
    from cnnap.devices.links.serial.discovery import candidates

    boards: dict[str, list[str]] = {}
    for candidate in candidates():
        adapter = candidate.adapter
        notes = [adapter.revision] if adapter.revision else []
        if not candidate.channel_known:
            notes.append(f"if this is port {adapter.uart_channel + 1} of its {adapter.chip.name}")
        name = f"{candidate.board.name} ({', '.join(notes)})" if notes else candidate.board.name
        boards.setdefault(f"serial:{candidate.port}", []).append(name)
    if boards:
        write_facts({device: f"may be {' or '.join(names)}" for device, names in boards.items()})
    else:
        write_line("No serial port has a board's USB identity. The devices cpu and sim need none.")

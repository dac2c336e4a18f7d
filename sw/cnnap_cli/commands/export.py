"""Write the core as Verilog with a C header, and for a model its loads and a self-checking testbench."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cnnap.errors import CnnapError
from cnnap.spec.core import ECP5, ICEBREAKER, CoreConfig, core_for
from cnnap_cli import earlier
from cnnap_cli.console import printable, write_line
from cnnap_cli.options import add_core, check_core
from cnnap_cli.outputs import check_folder, write_file

_LOADS = [f"load_{memory}_[1-9]*.hex" for memory in ("vocabulary", "bank", "floors", "weights")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("build/export"), metavar="DIR", help="default: %(default)s"
    )
    add_core(parser, "the standard core for the model, or document")
    parser.add_argument("--model", type=Path, metavar="MODEL", help="a file made by cnnap train, or by Cmm.save")


def run(arguments: argparse.Namespace) -> int:
    from cnnap_hw.export import ExportError, core_files
    from cnnap_hw.export.verilog import TOP
    from cnnap_sim.tools import YOWASP_CACHE, cache_setting

    folder: Path = arguments.output
    signed = [f"{TOP}.h", f"{TOP}.vlt"]
    if arguments.model:
        signed += [f"{TOP}_tb.v", "commands.hex", "answers.hex", *_LOADS]
    check_folder("-o", folder, {f"{TOP}.v": earlier.VERILOG} | dict.fromkeys(signed, earlier.EXPORTED))
    core, vectors = _for_model(arguments.model, arguments.core) if arguments.model else (arguments.core or ECP5, dict)
    folder.mkdir(parents=True, exist_ok=True)

    os.environ.update(cache_setting(YOWASP_CACHE))
    try:
        files = core_files(core) | vectors()
    except ExportError as error:
        raise CnnapError(str(error)) from error
    for name, text in files.items():
        write_file(folder / name, [text.encode()])
        write_line(printable(str(folder / name)))
    # An earlier model's further banks would pass for this one's.
    for pattern in _LOADS if arguments.model else ():
        for path in folder.glob(pattern):
            if path.name not in files:
                path.unlink()
    return 0


def _for_model(path: Path, core: CoreConfig | None) -> tuple[CoreConfig, Callable[[], dict[str, str]]]:
    """The core, and what makes the files that the model adds."""
    from cnnap import Cmm, load
    from cnnap.memories.file import is_memory
    from cnnap_cli.vectors import memory_files, model_files

    if is_memory(path):
        core = core or ICEBREAKER
        return core, partial(memory_files, core, Cmm.load(path))
    model = load(path)
    core = core or core_for(model.config)
    check_core(core, model.config)
    return core, partial(model_files, core, model)

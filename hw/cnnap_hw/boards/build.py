"""Builds a board's bitstream with the YoWASP tools, and loads it with openFPGALoader."""

import json
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from cnnap.spec.boards import BOARDS, Board
from cnnap_hw.boards.family import family_of
from cnnap_hw.boards.summary import Summary, shortages
from cnnap_hw.boards.top import Top
from cnnap_hw.yowasp import yowasp_command

TOOL_SECONDS = 4 * 3600
LOADER_SECONDS = 600

_NO_EXTRA = "building needs the boards extra: in the checkout, run pip install '.[boards]'"


class BuildError(Exception):
    """The message is one line that names the cause."""


def build(board: str | Board, folder: Path, seed: int = 1) -> Summary:
    """Writes the bitstream and summary.json, in place of any earlier ones, only if the design fits and meets timing.

    The tools' inputs and logs stay in ``folder / "work"``.
    """
    board = _find(board)
    try:
        return _build(board, Path(folder), seed)
    except OSError as error:
        raise BuildError(f"cannot build in {folder}: {error}") from error


def program(board: str, bitstream: Path) -> None:
    """An ECP5 keeps the design until its power goes off. The iCEBreaker can only take it into its flash."""
    command = ["openFPGALoader", "--board", _find(board).loader, str(Path(bitstream).absolute())]
    try:
        status = subprocess.run(command, stdout=2, timeout=LOADER_SECONDS).returncode
    except FileNotFoundError:
        raise BuildError(f"openFPGALoader is not on the PATH; install it, then run: {shlex.join(command)}") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(f"openFPGALoader did not run to its end: {error}") from error
    if status:
        raise BuildError(f"openFPGALoader could not program the {board} (exit status {status}); is it plugged in?")


def _find(board: str | Board) -> Board:
    if isinstance(board, Board):
        return board
    if board not in BOARDS:
        raise BuildError(f"there is no board {board!r}; the boards are {', '.join(BOARDS)}")
    return BOARDS[board]


def _platform(board: Board) -> Any:
    module, name = board.platform.split(".")
    try:
        return getattr(import_module(f"amaranth_boards.{module}"), name)()
    except ImportError:
        raise BuildError(_NO_EXTRA) from None


def _build(board: Board, folder: Path, seed: int) -> Summary:
    platform = _platform(board)
    family = family_of(platform)
    try:
        launchers = {tool: yowasp_command(tool) for tool in platform.required_tools if tool != "openFPGALoader"}
    except KeyError:
        raise BuildError(_NO_EXTRA) from None
    work, bitstream, summary_file = folder / "work", folder / f"{board.name}{family.suffix}", folder / "summary.json"
    work.mkdir(parents=True, exist_ok=True)
    for stale in (bitstream, summary_file, work / f"top{family.suffix}", work / "top.svf"):
        stale.unlink(missing_ok=True)

    def run(command: list[str]) -> None:
        tool, *arguments = command
        _say(board, f"running {tool}")
        _run(board, tool, [*launchers[tool], *arguments], work)

    _say(board, "elaborating")
    # Timing is judged below, where the report can name the path.
    routing_options = f"--report report.json --timing-allow-fail --seed {seed} {family.routing_options}"
    try:
        plan = platform.prepare(Top(board), synth_opts=family.synthesis_options, nextpnr_opts=routing_options)
    except ValueError as error:
        raise BuildError(f"cannot build for {board.name}: {error}") from error
    plan.extract(work)
    synthesise, route, pack = json.loads(plan.files[f"{plan.script}.json"])["commands"]
    run(synthesise)
    run(route)
    summary = Summary.from_report(board, family, bitstream, json.loads((work / "report.json").read_text()))
    if summary.fmax_mhz < summary.clock_mhz:
        raise BuildError(
            f"{board.name} misses timing, at {summary.fmax_mhz:g} MHz for a clock of {summary.clock_mhz:g} MHz; "
            f"another seed may meet it. The critical path is {summary.critical_path}"
        )
    run(pack)
    summary_file.write_text(summary.to_json())
    (work / f"top{family.suffix}").replace(bitstream)
    return summary


def _run(board: Board, tool: str, command: list[str], work: Path) -> None:
    try:
        result = subprocess.run(
            command, cwd=work, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TOOL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"{tool} did not finish in {TOOL_SECONDS // 3600} hours; its log is in {work}") from None
    if not result.returncode:
        return
    log = work / "top.tim"
    if tool.startswith("nextpnr") and log.exists() and (lacking := shortages(log.read_text())):
        raise BuildError(f"the design does not fit the {board.name}: it needs {' and '.join(lacking)}")
    lines = result.stderr.strip().splitlines() or [f"exit status {result.returncode}"]
    cause = next((line for line in lines if "ERROR" in line), lines[-1])
    raise BuildError(f"{tool} failed, and its log is in {work}: {cause}")


def _say(board: Board, step: str) -> None:
    print(f"{board.name}: {step}", file=sys.stderr, flush=True)

"""Builds a board's bitstream with the YoWASP tools, and loads it with openFPGALoader."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from amaranth.build import ResourceError

from cnnap.spec.adapters import Adapter
from cnnap.spec.boards import Board, read_board
from cnnap.spec.core import CoreConfig, MemoryConfig
from cnnap.spec.settings import SettingsError
from cnnap_hw.boards.congestion import CongestionError, LateError, is_congested, stays_late
from cnnap_hw.boards.family import Family, family_of
from cnnap_hw.boards.netlist import adapt_netlist
from cnnap_hw.boards.phy import SYNTHESIS
from cnnap_hw.boards.platforms import NO_EXTRA, PlatformError, platform_for
from cnnap_hw.boards.summary import Summary, shortages
from cnnap_hw.boards.top import Top
from cnnap_hw.cost import block_ram_of, block_rams, memories_of
from cnnap_hw.yowasp import yowasp_command

TOOL_SECONDS = 4 * 3600
LOADER_SECONDS = 600
WATCH_SECONDS = 10

SEEDS_TRIED = 5
_SEED_LIMIT = 1 << 31

_DOUBT = 1.1
_SMALLEST_CORE = CoreConfig(memory=MemoryConfig(rows=2, columns=32))


class BuildError(Exception):
    """The message is one line that names the cause."""


def build(board: str | Board, folder: Path, seed: int = 1, tries: int = SEEDS_TRIED) -> Summary:
    """Writes the bitstream and summary.json, in place of any earlier ones, only if the design fits and meets timing.

    It synthesises once, then places with up to ``tries`` seeds from ``seed`` on, and keeps the first that meets timing.
    The tools' inputs and logs stay in ``folder / "work"``.
    """
    board = _find(board)
    if tries < 1:
        raise BuildError(f"a build needs at least one try, not {tries}")
    try:
        return _build(board, Path(folder), [(seed + n) % _SEED_LIMIT for n in range(tries)])
    except OSError as error:
        raise BuildError(f"cannot build in {folder}: {error}") from error


def check(board: Board) -> None:
    """Raises BuildError, within seconds, for what is wrong with the board's platform, tools, pins or clock.

    It also refuses a core that is clearly too large. A near thing is left for the tools to judge.
    """
    platform = _platform(board)
    _launchers(family_of(platform))
    _plan(replace(board, core=_SMALLEST_CORE), platform)
    kind, available = block_ram_of(platform.device)
    needed = block_rams(memories_of(board.core), kind)
    if available and needed > _DOUBT * available:
        raise BuildError(
            f"the core does not fit the {board.name}: it needs about {needed} block RAMs, "
            f"and the {platform.device} has {available}"
        )


def program(board: str | Board, bitstream: Path, attached: Collection[Adapter] = ()) -> None:
    """An ECP5 keeps the design until its power goes off. The iCEBreaker can only take it into its flash.

    Tries the board's revisions in turn: those whose adapter is ``attached``, or all of them if none is.
    """
    known = _find(board)
    if not known.loader:
        raise BuildError(f"the file of {known.name} names no loader, so openFPGALoader cannot program it")
    adapters = [adapter for adapter in known.adapters if adapter in attached] or known.adapters
    failures = []
    for loader in [adapter.loader for adapter in adapters] or [known.loader]:
        status = _load(loader, bitstream)
        if not status:
            return
        failures.append(f"exit status {status} as {loader}")
    raise BuildError(f"openFPGALoader could not program the {known.name} ({', '.join(failures)}); is it plugged in?")


def _load(loader: str, bitstream: Path) -> int:
    command = ["openFPGALoader", "--board", loader, str(Path(bitstream).absolute())]
    try:
        return subprocess.run(command, stdout=2, timeout=LOADER_SECONDS).returncode
    except FileNotFoundError:
        raise BuildError(f"openFPGALoader is not on the PATH; install it, then run: {shlex.join(command)}") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(f"openFPGALoader did not run to its end: {error}") from error


def _find(board: str | Board) -> Board:
    try:
        return read_board(board)
    except SettingsError as error:
        raise BuildError(str(error)) from None


def _platform(board: Board) -> Any:
    try:
        return platform_for(board)
    except PlatformError as error:
        raise BuildError(f"cannot build for {board.name}: {error}") from error


def _launchers(family: Family) -> dict[str, list[str]]:
    try:
        return {tool: yowasp_command(tool) for tool in family.tools}
    except KeyError:
        raise BuildError(f"building {NO_EXTRA}") from None


def _plan(board: Board, platform: Any) -> Any:
    family = family_of(platform)
    # Timing is judged later, where the report can name the path.
    routing_options = f"--report report.json --timing-allow-fail {family.routing_options}"
    scripts = dict(SYNTHESIS) if board.ethernet else {}
    scripts["script_after_read"] = f"{family.synthesis_setup}\n{scripts.get('script_after_read', '')}"
    try:
        return platform.prepare(
            Top(board), synth_opts=family.synthesis_options, nextpnr_opts=routing_options, **scripts
        )
    except ImportError:
        raise BuildError(f"building for Ethernet {NO_EXTRA}") from None
    except (ValueError, TypeError, NameError, ResourceError) as error:
        raise BuildError(f"cannot build for {board.name}: {error}") from error


def _build(board: Board, folder: Path, seeds: Sequence[int]) -> Summary:
    platform = _platform(board)
    family = family_of(platform)
    launchers = _launchers(family)
    _say(board, "elaborating")
    plan = _plan(board, platform)
    work, bitstream, summary_file = folder / "work", folder / f"{board.name}{family.suffix}", folder / "summary.json"
    work.mkdir(parents=True, exist_ok=True)
    for stale in (bitstream, summary_file, work / f"top{family.suffix}", work / "top.svf"):
        stale.unlink(missing_ok=True)

    def run(command: list[str], patient: bool = True) -> None:
        tool, *arguments = command
        _say(board, f"running {tool}")
        _run(board, tool, [*launchers[tool], *arguments], work, patient)

    plan.extract(work)
    synthesise, route, pack, *further = json.loads(plan.files[f"{plan.script}.json"])["commands"]
    run(synthesise)
    adapt_netlist(work / "top.json", platform.device)
    misses = []
    for seed in seeds:
        try:
            # Only a run that ends says which path is too slow, so the last seed is given its time.
            run([*route, "--seed", str(seed)], patient=seed == seeds[-1])
        except LateError:
            _say(board, f"seed {seed} routes, but keeps missing timing")
            continue
        except CongestionError:
            _say(board, f"seed {seed} is too congested to route")
            continue
        report = json.loads((work / "report.json").read_text())
        try:
            summary = Summary.from_report(board, family, bitstream, seed, report)
        except ValueError as error:
            raise BuildError(f"cannot tell whether {board.name} meets timing: {error}") from error
        if (timing := summary.tightest).margin >= 1:
            break
        _say(board, f"seed {seed} misses timing, at {timing.fmax_mhz:g} MHz for {timing.clock_mhz:g}")
        misses.append(summary)
    else:
        raise BuildError(_missed_timing(misses) if misses else f"{board.name} is too congested with every seed tried")
    run(pack)
    summary_file.write_text(summary.to_json())
    (work / f"top{family.suffix}").replace(bitstream)
    for command in further:
        words = [str(bitstream) if word == f"top{family.suffix}" else word for word in command]
        _say(board, f"its own loader may also need: {shlex.join(words)}")
    return summary


def _missed_timing(misses: Sequence[Summary]) -> str:
    best = max(misses, key=lambda summary: summary.tightest.margin)
    timing = best.tightest
    seeds = ", ".join(str(summary.seed) for summary in misses)
    return (
        f"{best.board} misses timing with every seed tried ({seeds}), at best {timing.fmax_mhz:g} MHz "
        f"for a clock of {timing.clock_mhz:g} MHz. With seed {best.seed}, the critical path is {timing.critical_path}"
    )


def _run(board: Board, tool: str, command: list[str], work: Path, patient: bool = True) -> None:
    log = work / "top.tim"
    if tool.startswith("nextpnr"):
        log.unlink(missing_ok=True)

    def routing_log() -> str:
        return log.read_text() if tool.startswith("nextpnr") and log.exists() else ""

    deadline, errors = time.monotonic() + TOOL_SECONDS, None
    with subprocess.Popen(
        command, cwd=work, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            while errors is None:
                if time.monotonic() > deadline:
                    raise BuildError(f"{tool} did not finish in {TOOL_SECONDS // 3600} hours; its log is in {work}")
                if is_congested(so_far := routing_log()):
                    raise CongestionError
                if not patient and stays_late(so_far):
                    raise LateError
                with suppress(subprocess.TimeoutExpired):
                    _, errors = process.communicate(timeout=WATCH_SECONDS)
        finally:
            process.kill()
    if not process.returncode:
        return
    if lacking := shortages(routing_log()):
        raise BuildError(f"the design does not fit the {board.name}: it needs {' and '.join(lacking)}")
    lines = errors.strip().splitlines() or [f"exit status {process.returncode}"]
    cause = next((line for line in lines if "ERROR" in line), lines[-1])
    raise BuildError(f"{tool} failed, and its log is in {work}: {cause}")


def _say(board: Board, step: str) -> None:
    print(f"{board.name}: {step}", file=sys.stderr, flush=True)

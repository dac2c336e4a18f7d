"""Builds a design and a shim into a shared library, once, in the user's cache folder."""

import hashlib
import platform
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import cnnap.spec
import cnnap_hw
from cnnap.errors import DeviceError
from cnnap_sim import store, tools
from cnnap_sim.engines import ENGINES
from cnnap_sim.states import states_header

_HERE = Path(__file__).parent
_TRANSLATORS = ("engines", "memories", "one_pass", "states", "tools")
_SHIMS = _HERE / "shim"


@dataclass(frozen=True)
class Blueprint:
    title: str
    """What to call the design in a progress message."""
    parameters: str
    """With the gateware's source, this must decide what ``elaborate`` returns."""
    elaborate: Callable[[], str]
    """Returns RTLIL."""
    shim: str
    engine: str = "cxxrtl"
    waveform_depth: int = 0
    """Levels of the hierarchy that it must be able to record."""


def library_for(blueprint: Blueprint) -> Path:
    """A library is named by its RTLIL and tools. An index from the source spares a warm start the elaboration."""
    toolchain = _digest(
        [ENGINES[blueprint.engine].version(), version("ziglang"), sys.platform, platform.machine()],
        [blueprint.shim, str(blueprint.waveform_depth)],
        _texts([*_SHIMS.iterdir(), *(_HERE / f"{name}.py" for name in _TRANSLATORS)]),
    )
    gateware = [path for package in (cnnap_hw, cnnap.spec) for path in Path(package.__path__[0]).rglob("*.py")]
    gateware.append(_HERE / "designs.py")
    source = _digest([toolchain, blueprint.parameters, version("amaranth")], _texts(gateware))
    if _unedited(gateware) and (library := store.find_by_source(source)):
        return library
    _say(f"Preparing the simulator of {blueprint.title}.")
    try:
        with TemporaryDirectory(prefix="cnnap-build-") as scratch:
            design, library = _build(blueprint, toolchain, Path(scratch))
    except OSError as error:
        raise DeviceError(f"cannot build the simulator among the temporary files (TMPDIR moves it): {error}") from error
    if _unedited(gateware):
        store.keep_index(source, design)
    return library


def _build(blueprint: Blueprint, toolchain: str, scratch: Path) -> tuple[str, Path]:
    """The design's key, and its library."""
    started = time.monotonic()
    with ThreadPoolExecutor(1) as background:
        warming = background.submit(tools.warm_compiler, scratch)
        rtlil = blueprint.elaborate()
        design = _digest([toolchain, rtlil])
        with store.building(design):
            if library := store.find(design):
                return design, library
            _say("  Translating the gateware to C++. This is done once, and may take a few minutes.")
            (scratch / "design.il").write_text(rtlil)
            (scratch / "states.h").write_text(states_header(rtlil))
            arguments = ENGINES[blueprint.engine].translate(scratch, blueprint.waveform_depth)
            _say("  Compiling.")
            warming.result()
            arguments += ["-I.", "-o", "simulator.so"]
            arguments += ["-DWAVEFORM"] * bool(blueprint.waveform_depth)
            tools.compile_cxx([*arguments, str(_SHIMS / blueprint.shim)], scratch)
            library = store.keep(design, scratch / "simulator.so")
    _say(f"  Built in {time.monotonic() - started:.0f} s.")
    return design, library


def _unedited(paths: Iterable[Path]) -> bool:
    """After an edit, the files no longer say what this process would elaborate."""
    return all(path.exists() and path.stat().st_mtime < cnnap.spec.IMPORTED_AT for path in paths)


def _texts(paths: Iterable[Path]) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted(paths)]


def _digest(*groups: list[str]) -> str:
    return hashlib.sha256("\0".join(text for group in groups for text in group).encode()).hexdigest()[:32]


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)

"""Finds the Amaranth platform that a board names, and says what keeps one from being used."""

import pkgutil
import runpy
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from amaranth.build import Attrs, Pins, Platform, Resource, Subsignal
from amaranth.vendor import LatticePlatform, SiliconBluePlatform

from cnnap.spec.boards import Board

NO_EXTRA = "needs the boards extra: install cnnap[boards], which in the checkout is pip install '.[boards]'"

_LIBRARY = "amaranth_boards"
_OWN_SERIAL = "cnnap_serial"


class PlatformError(Exception):
    """The message is one line that names the cause."""


def platform_for(board: Board) -> Any:
    """A new platform, with an ECP5 or an iCE40, a clock and a serial port."""
    source, _, name = board.platform.rpartition(":" if ":" in board.platform else ".")
    if not source or not name.isidentifier() or board.platform.endswith(".py"):
        raise PlatformError(f"platform is {board.platform!r}, but must be MODULE.CLASS or FILE.py:CLASS")
    try:
        platform = _class_in(source, name)()
        _check_chip(platform)
    except PlatformError:
        raise
    except Exception as error:  # The platform's code is not ours, and may fail in any way.
        raise PlatformError(f"{board.platform} failed with {type(error).__name__}: {error}") from error
    if not platform.default_clk:
        raise PlatformError(f"{name} has no default_clk")
    if board.serial_pins:
        platform.add_resources([_serial(platform, *board.serial_pins)])
    elif ("uart", 0) not in platform.resources:
        raise PlatformError(f"{name} has no uart resource; name two of its pins as rx and tx under [serial]")
    return platform


def request_serial(platform: Any, board: Board) -> Any:
    """Ports named ``rx`` and ``tx``."""
    return platform.request(_OWN_SERIAL if board.serial_pins else "uart", dir="-")


def _class_in(source: str, name: str) -> Any:
    members = _run_file(source) if source.endswith(".py") else vars(_import(source))
    platforms = {key: each for key, each in members.items() if isinstance(each, type) and issubclass(each, Platform)}
    if name not in platforms:
        own = [key for key, each in platforms.items() if not each.__module__.startswith("amaranth.") and key[0] != "_"]
        raise PlatformError(f"{source} has no platform {name}; it has {', '.join(own) or 'none'}")
    return platforms[name]


def _run_file(path: str) -> dict[str, Any]:
    if not Path(path).is_file():
        raise PlatformError(f"there is no file {path}")
    return runpy.run_path(path)


def _import(module: str) -> Any:
    """From amaranth-boards if it has a module of this name, and otherwise from wherever Python finds one."""
    library = find_spec(_LIBRARY)
    known = [each.name for each in pkgutil.iter_modules(library.submodule_search_locations)] if library else []
    short = module.removeprefix(f"{_LIBRARY}.")
    if short in known:
        return import_module(f"{_LIBRARY}.{short}")
    if short == module and find_spec(module.partition(".")[0]):
        return import_module(module)
    if not library:
        raise PlatformError(f"there is no module {module}; one from amaranth-boards {NO_EXTRA}")
    alike = [name for name in known if name.startswith(short)] or get_close_matches(short, known)
    hint = f"did you mean {' or '.join(alike)}?" if alike else "name a file of your own as FILE.py:CLASS"
    raise PlatformError(f"neither amaranth-boards nor Python's path has a module {short}; {hint}")


def _check_chip(platform: Any) -> None:
    name = type(platform).__name__
    is_ecp5 = isinstance(platform, LatticePlatform) and platform.family == "ecp5"
    if not is_ecp5 and not isinstance(platform, SiliconBluePlatform):
        chip = getattr(platform, "device", None) or getattr(platform, "part", "another chip")
        raise PlatformError(
            f"{name} has {chip}, and cnnap builds only for the ECP5 and the iCE40; "
            "cnnap export gives Verilog for other tools"
        )
    if platform.toolchain not in ("Trellis", "IceStorm"):
        raise PlatformError(f"{name} is set up for {platform.toolchain}, and cnnap builds with Yosys and nextpnr")


def _serial(platform: Any, rx: str, tx: str) -> Resource:
    """A pin is a ball or number of the package, or a connector's, such as pmod_0:1."""
    if rx == tx or any(len(pin.split()) != 1 for pin in (rx, tx)):
        raise PlatformError(f"serial.rx and serial.tx must name two different pins, not {rx!r} and {tx!r}")
    standard = {"IO_STANDARD": "SB_LVCMOS"} if isinstance(platform, SiliconBluePlatform) else {"IO_TYPE": "LVCMOS33"}
    pins = Subsignal("rx", Pins(rx, dir="i")), Subsignal("tx", Pins(tx, dir="o"))
    return Resource(_OWN_SERIAL, 0, *pins, Attrs(**standard))

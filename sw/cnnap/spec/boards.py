"""The boards that cnnap builds for, and the file that describes one."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from cnnap.spec.adapters import ADAPTERS, Adapter
from cnnap.spec.config import Config
from cnnap.spec.core import CoreConfig, read_core
from cnnap.spec.limits import require, require_at_least
from cnnap.spec.link import DEFAULT_IP, PHY_HZ, check_ip
from cnnap.spec.settings import Keys, locate, reading, required

_NAMES = ("ulx3s-85f", "ecpix5-85f", "icebreaker")

_LEAST_MAC_HZ = 38_000_000
"""Ethernet's MAC takes a word a cycle, and must keep ahead of a gigabit despite a pause at each header."""

_KEYS: Keys = {
    "platform": str,
    "loader": str,
    "core": str,
    "clock_mhz": float,
    "ethernet": bool,
    "serial": {"baud": int, "rx": str, "tx": str},
}


@dataclass(frozen=True)
class Board:
    name: str
    platform: str
    """An Amaranth platform for an ECP5 or an iCE40: MODULE.CLASS, in amaranth-boards or not, or FILE.py:CLASS."""
    loader: str
    """openFPGALoader's name for the board, if it has one."""
    core: CoreConfig
    clock_hz: int
    baud: int
    serial_pins: tuple[str, str] | None = None
    """The FPGA's rx and tx, in place of the platform's ``uart`` resource."""
    ethernet: bool = False
    """Whether its ``eth_rgmii`` resource carries the UDP link."""
    ip: str = DEFAULT_IP

    def __post_init__(self) -> None:
        require_at_least("serial.baud", self.baud, 1)
        if self.ethernet:
            least = f"at least {2 * _LEAST_MAC_HZ / 1e6:g} with ethernet"
            require(self.mac_divisor >= 2, "clock_mhz", self.clock_hz / 1e6, least)
        check_ip(self.ip)
        if self.divisor < 6 or abs(self.clock_hz / self.divisor / self.baud - 1) > 0.02:
            raise ValueError(
                f"{self.name} cannot make {self.baud} baud from a clock of {self.clock_hz} Hz: "
                "a bit must last 6 or more whole cycles, to within 2%"
            )

    @property
    def adapters(self) -> tuple[Adapter, ...]:
        """One for each revision, where they are known."""
        return ADAPTERS.get(self.loader, ())

    @property
    def divisor(self) -> int:
        """Clock cycles in a bit on the serial line."""
        return round(self.clock_hz / self.baud)

    @property
    def mac_divisor(self) -> int:
        """Clock cycles in one of the Ethernet MAC, whose logic is too deep for the core's clock."""
        return self.clock_hz // _LEAST_MAC_HZ

    @property
    def other_clocks(self) -> dict[str, float]:
        """The frequency of each clock domain besides the core's."""
        return {"mac": self.clock_hz / self.mac_divisor, "phy": PHY_HZ} if self.ethernet else {}


def read_board(board: str | os.PathLike[str] | Board, core: CoreConfig | None = None) -> Board:
    """The board that has this name, or that this file describes, with ``core`` for its own. Raises SettingsError."""
    if not isinstance(board, Board):
        board = _read(locate("board", board, _NAMES))
    return replace(board, core=core) if core else board


def _read(path: Path) -> Board:
    with reading(path, _KEYS) as table:
        platform = _beside(path, required(table, "platform"))
        clock = required(table, "clock_mhz")
        require(1 <= clock <= 400, "clock_mhz", clock, "from 1 to 400")
        baud = required(table, "serial.baud")
        has_pins = table["serial"].keys() & {"rx", "tx"}
        return Board(
            name=path.stem,
            platform=platform,
            loader=table.get("loader", ""),
            core=read_core(table.get("core", "memory"), path.parent),
            clock_hz=round(clock * 1e6),
            baud=baud,
            serial_pins=(required(table, "serial.rx"), required(table, "serial.tx")) if has_pins else None,
            ethernet=table.get("ethernet", False),
        )


def _beside(path: Path, platform: str) -> str:
    """A platform's own file is found from the board's, wherever the command is run."""
    file, _, name = platform.rpartition(":")
    return f"{path.absolute().parent / file}:{name}" if file.endswith(".py") else platform


BOARDS = {name: read_board(name) for name in _NAMES}


def boards_for(config: Config) -> list[str]:
    """The boards whose bitstream runs models of this configuration."""
    return [name for name, board in BOARDS.items() if board.core.recogniser == config]

"""What nextpnr says of a design."""

import json
import re
from dataclasses import asdict, dataclass
from math import floor, isclose
from pathlib import Path
from typing import Any, Self

from cnnap.spec.boards import Board
from cnnap_hw.boards.family import Family


@dataclass(frozen=True)
class Timing:
    """Of one clock domain."""

    clock_mhz: float
    fmax_mhz: float
    critical_path: str

    @classmethod
    def from_report(cls, report: dict[str, Any], hz: float, among_others: bool) -> Self:
        """nextpnr names a clock after any of its aliases, so each of several is told by its constraint."""
        clocks = {
            name: timing["achieved"]
            for name, timing in report["fmax"].items()
            if not among_others or isclose(timing["constraint"] * 1e6, hz, rel_tol=0.002)
        }
        if not clocks:
            raise ValueError(f"nextpnr did not time the clock of {hz / 1e6:g} MHz")
        clock = min(clocks, key=clocks.__getitem__)
        steps = next(
            path["path"] for path in report["critical_paths"] if path["from"] == path["to"] and clock in path["to"]
        )
        # Rounded down, so that a near miss is still a miss.
        return cls(hz / 1e6, floor(clocks[clock] * 100) / 100, _describe_path(steps))

    @property
    def margin(self) -> float:
        """1 or more if it meets timing."""
        return self.fmax_mhz / self.clock_mhz


@dataclass(frozen=True)
class Summary:
    board: str
    bitstream: Path
    clock_mhz: float
    fmax_mhz: float
    seed: int
    luts: int
    luts_available: int
    block_rams: int
    block_rams_available: int
    critical_path: str
    """This, ``clock_mhz`` and ``fmax_mhz`` are the core's."""
    other_domains: dict[str, Timing]
    ip: str | None

    @classmethod
    def from_report(cls, board: Board, family: Family, bitstream: Path, seed: int, report: dict[str, Any]) -> Self:
        core = Timing.from_report(report, board.clock_hz, among_others=bool(board.other_clocks))
        luts, rams = (report["utilization"][cell] for cell in (family.lut, family.block_ram))
        return cls(
            board.name,
            bitstream,
            core.clock_mhz,
            core.fmax_mhz,
            seed,
            luts["used"],
            luts["available"],
            rams["used"],
            rams["available"],
            core.critical_path,
            {name: Timing.from_report(report, hz, among_others=True) for name, hz in board.other_clocks.items()},
            board.ip if board.ethernet else None,
        )

    @property
    def tightest(self) -> Timing:
        """The domain that is nearest to missing timing, or misses it by most."""
        core = Timing(self.clock_mhz, self.fmax_mhz, self.critical_path)
        return min([core, *self.other_domains.values()], key=lambda timing: timing.margin)

    def describe(self) -> str:
        others = [
            f"  {name.upper() + ' Fmax':14} {timing.fmax_mhz:g} MHz, for a clock of {timing.clock_mhz:g} MHz"
            for name, timing in self.other_domains.items()
        ]
        return "\n".join(
            [
                f"{self.board}: {self.bitstream}",
                f"  LUTs           {self.luts:,} of {self.luts_available:,}",
                f"  Block RAMs     {self.block_rams} of {self.block_rams_available}",
                f"  Fmax           {self.fmax_mhz:g} MHz, for a clock of {self.clock_mhz:g} MHz, with seed {self.seed}",
                f"  Critical path  {self.critical_path}",
                *others,
                *([f"  Device         udp:{self.ip}"] if self.ip else []),
            ]
        )

    def to_json(self) -> str:
        return json.dumps({**asdict(self), "bitstream": self.bitstream.name}, indent=2) + "\n"


def shortages(log: str) -> list[str]:
    """The kinds of cell that a design needs too many of, by nextpnr's log."""
    return [
        f"{int(needed):,} {cell} of {int(available):,}"
        for cell, needed, available in re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log)
        if int(needed) > int(available)
    ]


def _describe_path(steps: list[dict[str, Any]]) -> str:
    routes = [step for step in steps if step["type"] == "routing"]
    total, routing = (sum(step["delay"] for step in some) for some in (steps, routes))
    # Yosys names a new cell by adding the types and ports of cells to a name from the design.
    start, end = (
        re.split(r"_(?:SB|TRELLIS|LUT4|CCU2C|PFUMX|L6MUX21)_", name)[0]
        for name in (routes[0]["net"], routes[-1]["to"]["cell"])
    )
    return f"{start} to {end}: {len(routes)} nets, {total:.1f} ns, of which {routing:.1f} ns is routing"

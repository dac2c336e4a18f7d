"""Moves flip-flops into the ECP5's block RAMs, whose own output registers Yosys does not use.

A block RAM gives its data 4 to 6 ns after the clock, or in 1 ns from that register. The netlist is in Yosys's JSON.
"""

from collections import defaultdict
from typing import Any

Cell = dict[str, Any]

_PLAIN = {"CEMUX": "1", "CLKMUX": "CLK", "REGSET": "RESET", "LSRMUX": "LSR"}
"""The parameters of a flip-flop that starts at 0 and has no enable."""


def fold_output_registers(module: dict[str, Any]) -> int:
    """Does so for each RAM whose outputs feed nothing but plain flip-flops on its clock. Returns how many there are."""
    cells = module["cells"]
    readers: dict[int, list[str | None]] = defaultdict(list)
    for name, cell in cells.items():
        for port, bits in cell["connections"].items():
            if cell["port_directions"][port] != "output":
                for bit in bits:
                    readers[bit].append(name)
    for port in module["ports"].values():
        for bit in port["bits"]:
            readers[bit].append(None)

    folded = 0
    for ram in [cell for cell in cells.values() if cell["type"] == "DP16KD"]:
        pins = ram["connections"]
        fed = {port: readers[bits[0]] for port, bits in pins.items() if port.startswith("DO") and readers[bits[0]]}
        if all(len(names) == 1 and _is_plain_register(cells.get(names[0]), ram) for names in fed.values()):
            for port, [name] in fed.items():
                pins[port] = cells.pop(name)["connections"]["Q"]
            # A read of 36 bits comes out of both ports.
            for side in "AB":
                ram["parameters"][f"REGMODE_{side}"] = "OUTREG"
                pins[f"OCE{side}"] = ["1"]
            folded += 1
    return folded


def _is_plain_register(cell: Cell | None, ram: Cell) -> bool:
    if cell is None or cell["type"] != "TRELLIS_FF":
        return False
    pins, ram_pins = cell["connections"], ram["connections"]
    return bool(
        all(cell["parameters"].get(name, value).strip() == value for name, value in _PLAIN.items())
        and pins["LSR"] == ram_pins["RSTA"] == ram_pins["RSTB"] == ["0"]
        and pins["CLK"] == ram_pins["CLKA"] == ram_pins["CLKB"]
    )

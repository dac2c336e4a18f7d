"""What a build does to a netlist between synthesis and placement."""

import json
from pathlib import Path

from cnnap_hw.boards.floorplan import place_block_rams
from cnnap_hw.boards.ram_registers import fold_output_registers


def adapt_netlist(file: Path, device: str) -> None:
    """Rewrites Yosys's JSON, if the ``device`` is an ECP5."""
    if not device.startswith("LFE5"):
        return
    netlist = json.loads(file.read_text())
    top = netlist["modules"]["top"]
    fold_output_registers(top)
    if device.endswith("-85F"):
        place_block_rams(top)
    file.write_text(json.dumps(netlist))

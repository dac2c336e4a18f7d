"""What differs between the FPGA families."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amaranth.vendor import SiliconBluePlatform

from cnnap_hw.boards.pll import ecp5_pll, ice40_pll


@dataclass(frozen=True)
class Family:
    pll: Callable[..., None]
    tools: tuple[str, ...]
    lut: str
    """nextpnr's name for the cell that holds a LUT."""
    block_ram: str
    suffix: str
    """Of a bitstream."""
    synthesis_options: str = ""
    synthesis_setup: str = ""
    """Yosys commands that come before synthesis."""
    routing_options: str = ""


ECP5_FAMILY = Family(
    ecp5_pll,
    ("yosys", "nextpnr-ecp5", "ecppack"),
    "TRELLIS_COMB",
    "DP16KD",
    ".bit",
    # Wide LUTs spend area to save delays that are small beside the wires'.
    synthesis_options="-nowidelut",
    # ABC would let every path grow as deep as the deepest, to save a few LUTs. This keeps each within 15% of its own
    # least delay (-t, -R), with a nanosecond for a wire (-W).
    synthesis_setup='scratchpad -set abc9.script "+&sweep;&dc2;&dch,-f;&if,-W,1000,-t,-R,15;&mfs"',
    # The default placer needs more wire, and the default router takes several times as long.
    routing_options="--placer static --router router2 --router2-tmg-ripup",
)
ICE40_FAMILY = Family(ice40_pll, ("yosys", "nextpnr-ice40", "icepack"), "ICESTORM_LC", "ICESTORM_RAM", ".bin")


def family_of(platform: Any) -> Family:
    return ICE40_FAMILY if isinstance(platform, SiliconBluePlatform) else ECP5_FAMILY

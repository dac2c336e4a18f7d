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
    routing_options: str = ""


ECP5_FAMILY = Family(
    ecp5_pll,
    ("yosys", "nextpnr-ecp5", "ecppack"),
    "TRELLIS_COMB",
    "DP16KD",
    ".bit",
    # Wide LUTs spend area to save delays that are small beside the wires'.
    synthesis_options="-nowidelut",
    # The default placer needs more wire, and the default router takes several times as long.
    routing_options="--placer static --router router2 --router2-tmg-ripup",
)
ICE40_FAMILY = Family(ice40_pll, ("yosys", "nextpnr-ice40", "icepack"), "ICESTORM_LC", "ICESTORM_RAM", ".bin")


def family_of(platform: Any) -> Family:
    return ICE40_FAMILY if isinstance(platform, SiliconBluePlatform) else ECP5_FAMILY

"""What differs between the FPGA families."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amaranth.vendor import SiliconBluePlatform

from cnnap_hw.boards.pll import ecp5_pll, ice40_pll


@dataclass(frozen=True)
class Family:
    pll: Callable[..., None]
    lut: str
    """nextpnr's name for the cell that holds a LUT."""
    block_ram: str
    suffix: str
    """Of a bitstream."""
    synthesis_options: str = ""
    routing_options: str = ""


# Routing takes most of a build. The static placer needs a quarter less wire than the default one, and router2 ends
# several times sooner. Without -nowidelut, Yosys spends LUTs to save delays that are small beside the wires'.
ECP5_FAMILY = Family(ecp5_pll, "TRELLIS_COMB", "DP16KD", ".bit", "-nowidelut", "--placer static --router router2")
ICE40_FAMILY = Family(ice40_pll, "ICESTORM_LC", "ICESTORM_RAM", ".bin")


def family_of(platform: Any) -> Family:
    return ICE40_FAMILY if isinstance(platform, SiliconBluePlatform) else ECP5_FAMILY

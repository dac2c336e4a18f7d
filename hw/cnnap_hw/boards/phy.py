# amaranth: UnusedElaboratable=no
"""A board's gigabit PHY: its pins, its straps, its reset, and the MAC's clock."""

from typing import Any

from amaranth.build import Attrs, Resource, Subsignal
from amaranth.hdl import ClockDomain, Module, Mux, Signal
from amaranth.lib import io
from amaranth.lib.cdc import ResetSynchronizer
from amaranth.lib.wiring import In
from amaranth.vendor import LatticePlatform

from cnnap.spec.boards import Board
from cnnap_hw.link.ethernet import EthernetPort
from cnnap_hw.link.udp_core import RGMII

RESET_SECONDS = 0.02
"""Twice what the KSZ9031 needs."""

SYNTHESIS = {
    "script_after_read": "setattr -mod -set keep_hierarchy 1 top.ethernet.mac",
    "script_after_synth": "setattr -mod -unset keep_hierarchy; flatten -noscopeinfo; opt_clean",
}
"""Yosys saves area by letting every path of a module grow as slow as its slowest, whatever their clocks. So the MAC,
whose logic is deep, is mapped apart from the core."""

_RESOURCE = "eth_rgmii"
_STRAPPED = "cnnap_rgmii"


def add_ethernet(m: Module, platform: Any, board: Board) -> EthernetPort:
    """Adds the port and its clock domain ``mac``. Raises ValueError for an unsuitable board."""
    pins = _request(platform)
    m.submodules.ethernet = port = EthernetPort(board.ip)
    for name, member in RGMII.items():
        direction = "i" if member.flow == In else "o"
        m.submodules[name] = buffer = io.Buffer(direction, getattr(pins, name.replace("ctl", "ctrl")))
        m.d.comb += getattr(port, name).eq(buffer.i) if direction == "i" else buffer.o.eq(getattr(port, name))
    platform.add_clock_constraint(pins.rx_clk.io, board.other_clocks["phy"])

    m.domains.mac = mac = ClockDomain()
    phase = Signal(range(board.mac_divisor))
    m.d.sync += [phase.eq(Mux(phase == board.mac_divisor - 1, 0, phase + 1)), mac.clk.eq(phase == 1)]
    mac.clk.attrs["keep"] = 1  # Yosys would otherwise drop the name by which the constraint knows it.
    platform.add_clock_constraint(mac.clk, board.other_clocks["mac"])

    cycles = round(RESET_SECONDS * board.clock_hz)
    left = Signal(range(-1, cycles), init=cycles - 1)
    resetting = Signal(init=1)
    m.d.sync += [left.eq(left - resetting), resetting.eq(left >= 0)]
    m.submodules.mac_reset = ResetSynchronizer(resetting, domain="mac")
    m.submodules.phy_reset = reset = io.Buffer("o", pins.rst)
    # Nothing is set over MDIO, so its clock stands still.
    m.submodules.mdc = mdc = io.Buffer("o", pins.mdc)
    m.d.comb += [reset.o.eq(resetting), mdc.o.eq(0)]
    return port


def _request(platform: Any) -> Any:
    """The PHY reads its mode from ``rx_data`` as its reset ends. All high means RGMII, offering every speed."""
    if not isinstance(platform, LatticePlatform) or (_RESOURCE, 0) not in platform.resources:
        raise ValueError(f"ethernet needs an ECP5 whose platform has an {_RESOURCE} resource")
    resource = platform.lookup(_RESOURCE)
    signals = {signal.name: signal for signal in resource.ios}
    wanted = ["rst", "mdc", *(name.replace("ctl", "ctrl") for name in RGMII)]
    if missing := [name for name in wanted if name not in signals]:
        raise ValueError(f"ethernet needs {', '.join(missing)} in the {_RESOURCE} resource")
    data = signals["rx_data"]
    signals["rx_data"] = Subsignal("rx_data", *data.ios, Attrs(**{**data.attrs, "PULLMODE": "UP"}))
    platform.add_resources([Resource(_STRAPPED, 0, *(signals[name] for name in wanted), resource.attrs)])
    return platform.request(_STRAPPED, dir="-")

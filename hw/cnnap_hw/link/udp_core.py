"""LiteEth's RGMII interface, MAC, ARP, IP and UDP, generated as Verilog."""

from functools import cache
from types import SimpleNamespace
from typing import Any

from amaranth.hdl import ClockSignal, Instance, Module, ResetSignal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from cnnap.spec.link import UDP_PORT

NAME = "liteeth_udp"

_MAC_HZ = 45_000_000
"""Near enough for ARP's timers."""

TX_DELAY = 2e-9
RX_DELAY = 0
"""What the FPGA adds to the skew of each RGMII clock. The KSZ9031 delays its receive clock by itself."""

RGMII = {
    "rx_clk": In(1),
    "rx_ctl": In(1),
    "rx_data": In(4),
    "tx_clk": Out(1),
    "tx_ctl": Out(1),
    "tx_data": Out(4),
}

_STREAM = {"valid": 1, "last": 1, "data": 32, "ip_address": 32, "length": 16}
_PORTS = {
    **RGMII,
    "own_ip": In(32),
    "own_mac": In(48),
    **{f"source_{name}": Out(width) for name, width in {**_STREAM, "src_port": 16, "error": 4}.items()},
    "source_ready": In(1),
    **{f"sink_{name}": In(width) for name, width in {**_STREAM, "dst_port": 16}.items()},
    "sink_ready": Out(1),
}


def connect_rgmii(m: Module, outer: Any, inner: Any) -> None:
    for name, port in RGMII.items():
        source, sink = (outer, inner) if port.flow == In else (inner, outer)
        m.d.comb += getattr(sink, name).eq(getattr(source, name))


class UdpCore(wiring.Component):
    """Gives the datagrams for UDP_PORT on ``source``, and sends those on ``sink``, which must be whole words.

    A frame with a bad checksum is delivered, with ``source_error`` set on some word. ``sink`` must not pause within a
    datagram. The ECP5's DDR registers and delays are inside, so the RGMII ports go straight to pins.
    """

    def __init__(self) -> None:
        super().__init__(_PORTS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if platform is not None:
            platform.add_file("top.liteeth.v", verilog())
        ports = {f"{'i' if port.flow == In else 'o'}_{name}": getattr(self, name) for name, port in _PORTS.items()}
        m.submodules.liteeth = Instance(NAME, i_sys_clk=ClockSignal(), i_sys_rst=ResetSignal(), **ports)
        return m


@cache
def verilog() -> str:
    """Raises ImportError without the boards extra."""
    import migen
    from liteeth.core import LiteEthUDPIPCore
    from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
    from litex.build.lattice import LatticePlatform

    ports = {name: migen.Signal(port.shape, name_override=name) for name, port in _PORTS.items()}
    pins = SimpleNamespace(**ports)
    top = migen.Module()
    top.clock_domains.cd_sys = domain = migen.ClockDomain("sys")
    clocks = SimpleNamespace(rx=pins.rx_clk, tx=pins.tx_clk)
    top.submodules.phy = phy = LiteEthPHYRGMII(
        clocks, pins, with_hw_init_reset=False, tx_delay=TX_DELAY, rx_delay=RX_DELAY, with_inband_status=False
    )
    top.submodules.core = core = LiteEthUDPIPCore(
        phy,
        pins.own_mac,
        pins.own_ip,
        _MAC_HZ,
        dw=32,
        with_sys_datapath=True,  # which leaves little to run at the PHY's 125 MHz
        with_icmp=False,  # a ping from a host that does not answer ARP would hold up the replies
        with_ip_broadcast=False,  # which would accept datagrams for any address
        tx_cdc_depth=16,
        rx_cdc_depth=32,
    )
    udp = core.udp.crossbar.get_port(UDP_PORT, dw=32)
    top.comb += [phy.crg._reset.storage.eq(domain.rst), udp.sink.src_port.eq(UDP_PORT)]
    top.comb += udp.sink.last_be.eq(pins.sink_last << 3)
    for name, signal in ports.items():
        side, _, field = name.partition("_")
        if side in ("source", "sink"):
            inner = getattr(getattr(udp, side), field)
            top.comb += inner.eq(signal) if _PORTS[name].flow == In else signal.eq(inner)

    platform = LatticePlatform("LFE5UM5G-85F-8BG554I", [], toolchain="trellis")
    source = str(platform.get_verilog(top, ios={domain.clk, domain.rst, *ports.values()}, name=NAME).main_source)
    # The comments at either end hold the date, which would make every build differ.
    return source[source.index("`timescale") : source.rindex("endmodule")] + "endmodule\n"

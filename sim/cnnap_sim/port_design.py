"""The Ethernet port for simulation: LiteEth's Verilog as it is built, with models of the ECP5's cells in it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amaranth.back import rtlil
from amaranth.hdl import ClockDomain, Module, Mux, ResetSignal, Signal
from amaranth.lib.wiring import In

from cnnap_hw.link import udp_core
from cnnap_hw.link.ethernet import EthernetPort
from cnnap_sim import tools
from cnnap_sim.designs import datagram_ports


def port_rtlil(ip: str) -> str:
    """Its clocks are ``clk``, ``macclk`` and ``rxclk``."""
    m = Module()
    m.submodules.port = port = EthernetPort(ip)
    m.domains.mac = mac = ClockDomain()
    mac_clock = Signal(name="macclk")
    m.d.comb += [mac.clk.eq(mac_clock), mac.rst.eq(ResetSignal())]
    ports = [mac_clock, *datagram_ports(m, port, gives="down")]
    for name, member in udp_core.RGMII.items():
        pin, inner = Signal(member.shape, name=name.replace("_", "")), getattr(port, name)
        m.d.comb += inner.eq(pin) if member.flow == In else pin.eq(inner)
        ports.append(pin)
    return with_liteeth(rtlil.convert(m, ports=ports, emit_src=False))


def with_liteeth(design: str) -> str:
    """The RTLIL of a design that has a UdpCore, with all that this needs."""
    files = {"design.il": design, "liteeth.v": udp_core.verilog()}
    files |= {f"{name}.il": _model(name, *cell) for name, cell in _CELLS.items()}
    with TemporaryDirectory(prefix="cnnap-build-") as scratch:
        for name, text in files.items():
            Path(scratch, name).write_text(text)
        models = " ".join(name for name in files if name.endswith(".il"))
        script = f"read_rtlil {models}; read_verilog liteeth.v; setparam -unset DEL_MODE -unset DEL_VALUE t:DELAYG"
        tools.yosys(f"{script}; hierarchy -top top; proc; opt_clean -purge; write_rtlil whole.il", Path(scratch))
        return Path(scratch, "whole.il").read_text()


def _delay(m: Module, a: Any, z: Any) -> None:
    """The delay only skews a clock against its data, which a simulation in whole edges cannot show."""
    m.d.comb += z.eq(a)


def _preset_register(m: Module, clock: Any, preset: Any, d: Any, q: Any) -> None:
    m.domains.rising = rising = ClockDomain(async_reset=True)
    held = Signal(init=1)
    m.d.comb += [rising.clk.eq(clock), rising.rst.eq(preset), q.eq(held)]
    m.d.rising += held.eq(d)


def _ddr_input(m: Module, clock: Any, d: Any, q0: Any, q1: Any) -> None:
    m.domains.rising = rising = ClockDomain(reset_less=True)
    m.domains.falling = falling = ClockDomain(reset_less=True, clk_edge="neg")
    m.d.comb += [rising.clk.eq(clock), falling.clk.eq(clock)]
    first, second = Signal(), Signal()
    m.d.rising += [first.eq(d), q0.eq(first), q1.eq(second)]
    m.d.falling += second.eq(d)


def _ddr_output(m: Module, clock: Any, d0: Any, d1: Any, q: Any) -> None:
    m.domains.rising = rising = ClockDomain(reset_less=True)
    first, second = Signal(), Signal()
    m.d.rising += [first.eq(d0), second.eq(d1)]
    m.d.comb += [rising.clk.eq(clock), q.eq(Mux(clock, first, second))]


_CELLS = {
    "DELAYG": (_delay, "A Z"),
    "FD1S3BX": (_preset_register, "CK PD D Q"),
    "IDDRX1F": (_ddr_input, "SCLK D Q0 Q1"),
    "ODDRX1F": (_ddr_output, "SCLK D0 D1 Q"),
}


def _model(name: str, describe: Any, port_names: str) -> str:
    m = Module()
    ports = [Signal(name=port) for port in port_names.split()]
    describe(m, *ports)
    return str(rtlil.convert(m, name=name, ports=ports, emit_src=False))

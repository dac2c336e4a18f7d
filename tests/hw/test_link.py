from amaranth import ClockDomain, Module, ResetSignal, Signal
from amaranth.back import rtlil
from amaranth.lib.wiring import connect

from cnnap.spec.core import CoreConfig
from cnnap_hw.boards.system import System
from cnnap_hw.export.verilog import verilog
from cnnap_hw.link.ethernet import EthernetPort
from cnnap_hw.link.udp_core import RGMII
from cnnap_sim import tools
from cnnap_sim.port_design import with_liteeth
from cores import SMALL_CORE
from icarus import run_cocotb
from rgmii_bench import IP
from uart_bench import DIVISOR

CORE = CoreConfig(memory=SMALL_CORE.memory)


def test_the_bridge_and_core_as_verilog_under_cocotb(tmp_path):
    source = tmp_path / "system.v"
    source.write_text(verilog(System(CORE, DIVISOR), "system"))
    run_cocotb([source], "system", "uart_bench", tmp_path)


def test_the_ethernet_port_against_an_independent_phy(tmp_path):
    m = Module()
    m.submodules.system = system = System(CORE, DIVISOR, ethernet=True)
    m.submodules.port = port = EthernetPort(IP)
    connect(m, port.down, system.down)
    connect(m, system.up, port.up)
    m.domains.mac = mac = ClockDomain()
    m.d.comb += mac.rst.eq(ResetSignal())
    ports = [mac.clk, Signal(name="skewed_clk"), *(getattr(port, name) for name in RGMII)]
    (tmp_path / "top.il").write_text(with_liteeth(rtlil.convert(m, ports=ports, emit_src=False)))
    # As on the chip, every register and memory starts at zero unless it is given a value.
    tools.yosys("read_rtlil top.il; memory_collect; setundef -zero -init -params; write_verilog top.v", tmp_path)
    run_cocotb([tmp_path / "top.v"], "top", "rgmii_bench", tmp_path)

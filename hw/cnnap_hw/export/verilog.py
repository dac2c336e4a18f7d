"""The core as Verilog, with the port names that AXI tools look for."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from amaranth import ClockDomain, Module
from amaranth.back import rtlil
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from cnnap.spec.core import CoreConfig
from cnnap_hw.core import Core
from cnnap_hw.export.widths import widening_map
from cnnap_hw.yowasp import yowasp_command

TOP = "cnnap_core"

TIME_LIMIT = 1800

# Without -noopt, tests for zero would become "!" on whole words. A parallel case has overlapping patterns.
_SCRIPT = (
    "read_rtlil design.il; proc -norom -noopt; techmap -map widen.v; opt_clean -purge; memory_collect; "
    "write_verilog -noparallelcase design.v"
)


class ExportError(Exception):
    """Yosys could not write the Verilog."""


class AxiCore(wiring.Component):
    """The core with ``aclk``, a synchronous ``aresetn``, and ports such as ``s_axil_awaddr`` and ``m_axis_tdata``."""

    def __init__(self, config: CoreConfig) -> None:
        core = self._core = Core(config)
        self._inner = {f"s_axil_{name}": (member, getattr(core.s_axil, name)) for name, member in _members(core.s_axil)}
        for prefix, stream in (("s_axis", core.s_axis), ("m_axis", core.m_axis)):
            members = dict(_members(stream))
            self._inner |= {f"{prefix}_t{name}": (members[name], getattr(stream, name)) for name in ("valid", "ready")}
            for name, field in stream.payload.shape():
                self._inner[f"{prefix}_t{name}"] = members["payload"].flow(field.shape), stream.payload[name]
        ports = {name: member for name, (member, _) in self._inner.items()}
        super().__init__({"aclk": In(1), "aresetn": In(1), **ports})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self._core
        m.domains.sync = sync = ClockDomain()
        m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, (member, inner) in self._inner.items():
            port = getattr(self, name)
            m.d.comb += inner.eq(port) if member.flow == In else port.eq(inner)
        return m


def _members(interface: wiring.PureInterface) -> list[tuple[str, wiring.Member]]:
    return list(interface.signature.members.items())


def verilog(component: wiring.Component, name: str) -> str:
    with TemporaryDirectory() as scratch:
        (Path(scratch) / "design.il").write_text(rtlil.convert(component, name=name, emit_src=False), encoding="utf-8")
        (Path(scratch) / "widen.v").write_text(widening_map(), encoding="utf-8")
        command = [*yowasp_command("yosys"), "-q", "-p", _SCRIPT]
        try:
            result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired as error:
            raise ExportError(f"Yosys did not write the Verilog within {TIME_LIMIT} s") from error
        if result.returncode:
            raise ExportError(f"Yosys could not write the Verilog: {' '.join(result.stderr.split())}")
        return (Path(scratch) / "design.v").read_text(encoding="utf-8")

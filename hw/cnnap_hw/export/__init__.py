"""The core for someone else's system: Verilog, a C header for its registers and commands, and a testbench."""

from importlib.resources import files

from cnnap.spec.core import CoreConfig
from cnnap_hw.export.header import c_header
from cnnap_hw.export.verilog import TOP, AxiCore, ExportError, verilog

__all__ = ["ExportError", "core_files"]


def core_files(core: CoreConfig) -> dict[str, str]:
    """The text of the Verilog, the header and the lint waivers, by their files' names."""
    waivers = (files(__name__) / "waivers.vlt").read_text(encoding="utf-8")
    return {f"{TOP}.v": verilog(AxiCore(core), TOP), f"{TOP}.h": c_header(core), f"{TOP}.vlt": waivers}

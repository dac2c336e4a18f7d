"""The core for someone else's system: Verilog, and a C header for its registers and commands."""

from pathlib import Path

from cnnap.spec.core import CoreConfig
from cnnap_hw.export.header import c_header
from cnnap_hw.export.verilog import TOP, AxiCore, ExportError, verilog

__all__ = ["ExportError", "export"]


def export(core: CoreConfig, folder: Path) -> list[Path]:
    """Writes both files, and returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{TOP}.v": verilog(AxiCore(core), TOP), folder / f"{TOP}.h": c_header(core)}
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return list(files)

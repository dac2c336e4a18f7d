"""Runs the programs that turn RTL into a shared library."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cnnap.errors import DeviceError
from cnnap_hw.yowasp import yowasp_command

CXX = (sys.executable, "-m", "ziglang", "c++", "-std=c++17", "-shared", "-fPIC", "-w", "-g0", "-mcpu=baseline")
OPTIMISATION = ("-O2", "-DNDEBUG", "-fvisibility=hidden", "-fbracket-depth=4096", "-mllvm", "-inline-threshold=2000")

TIME_LIMIT = 3600


def run(name: str, command: Sequence[str], folder: Path) -> str:
    """Returns what the program printed."""
    # Zig would otherwise keep a copy of every object file for ever.
    environment = {**os.environ, "ZIG_LOCAL_CACHE_DIR": str(folder)}
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DeviceError(f"cannot build the simulator: {name} did not run to its end: {error}") from error
    if result.returncode:
        lines = (result.stderr or result.stdout).strip().splitlines() or [f"exit status {result.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise DeviceError(f"cannot build the simulator: {name} failed: {cause}")
    return result.stdout


def yosys(script: str, folder: Path) -> None:
    run("Yosys", [*yowasp_command("yosys"), "-q", "-p", script], folder)


def compile_cxx(arguments: Sequence[str], folder: Path) -> None:
    run("the C++ compiler", [*CXX, *OPTIMISATION, *arguments], folder)


def warm_compiler(folder: Path) -> None:
    """Zig builds its C++ library at the first link, which takes about as long as Yosys's own first start."""
    (folder / "warm.cc").write_text("#include <string>\nstd::string warm(int n) { return std::to_string(n); }\n")
    compile_cxx(["warm.cc", "-o", "warm.so"], folder)

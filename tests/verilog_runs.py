"""Runs an exported folder through Icarus Verilog and Verilator, as its testbench says to."""

import shutil
import subprocess

import pytest

from icarus import icarus_folder

SOURCES = ("cnnap_core_tb.v", "cnnap_core.v")

needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="Verilator is not on the PATH")


def call(folder, *command, check=False):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=800, check=check)


def lint(folder, *options):
    return call(folder, "verilator", "--lint-only", *options, "cnnap_core.v")


def compile_testbench(folder, simulator):
    """Returns a function that runs it."""
    if simulator == "icarus":
        call(folder, icarus_folder() / "iverilog", "-o", "testbench", *SOURCES, check=True)
        return lambda: call(folder, icarus_folder() / "vvp", "testbench")
    call(folder, "verilator", "--binary", "--top-module", "cnnap_core_tb", *SOURCES, check=True)
    return lambda: call(folder, "obj_dir/Vcnnap_core_tb")


def assert_checks_every_word(folder, run):
    """It passes as it is, and fails with one bit of one expected word changed."""
    passed = run()
    assert passed.returncode == 0 and "PASS" in passed.stdout, passed.stdout
    path = folder / "answers.hex"
    original = path.read_text()
    lines = original.splitlines()
    words = [n for n, line in enumerate(lines) if not line.startswith("//")]
    place = len(words) // 2
    lines[words[place]] = f"{int(lines[words[place]], 16) ^ 4:09x}"
    path.write_text("\n".join(lines) + "\n")
    failed = run()
    path.write_text(original)
    assert failed.returncode and f"FAIL: word {place + 1} " in failed.stdout and "PASS" not in failed.stdout

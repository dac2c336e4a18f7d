import shutil
import subprocess
import sys

import numpy as np
import pytest

from cnnap.spec import registers
from cnnap.spec.commands import Opcode
from cnnap_hw.export import core_files
from cnnap_hw.export.testbench import bench_files
from cnnap_sim.recorder import Recorder
from cores import SMALL, SMALL_CORE, random_bank, random_pixels, random_vocabulary
from icarus import run_cocotb
from verilog_runs import assert_checks_every_word, compile_testbench, lint, needs_verilator


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an export")
    texts = {folder / name: text for name, text in core_files(SMALL_CORE).items()}
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    return list(texts)


def test_verilog_under_cocotb(exported, tmp_path):
    run_cocotb(exported[:1], "cnnap_core", "axi_bench", tmp_path)


@needs_verilator
def test_verilog_passes_lint(exported):
    folder = exported[0].parent
    assert lint(folder).returncode == 0
    assert lint(folder, "-Wall", "cnnap_core.vlt").returncode == 0
    assert "UNUSEDSIGNAL" in lint(folder, "-Wall").stderr


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=needs_verilator)])
def test_a_recognisers_testbench_checks_every_word(exported, simulator, tmp_path):
    recorder, rng = Recorder(SMALL_CORE), np.random.default_rng(0)
    vocabulary, top = random_vocabulary(SMALL, rng), random_pixels((12, 24), SMALL.pyramid.page_bits, rng)
    with recorder.device() as device:
        assert len(device.scan(vocabulary, [random_bank(SMALL, rng, 2)], [top])[0])
    shutil.copy(exported[0], tmp_path)  # Verilator cannot build in a folder with a space in its name.
    for name, text in bench_files(SMALL_CORE, recorder.exchanges).items():
        (tmp_path / name).write_text(text)
    assert_checks_every_word(tmp_path, compile_testbench(tmp_path, simulator))


def test_header_compiles_and_holds_the_map(exported, tmp_path):
    facts = {f"REG_{register.name}": register.address for register in registers.REGISTERS}
    facts |= {f"OP_{opcode.name}": opcode.value for opcode in Opcode}
    facts |= {"FINGERPRINT_VALUE": SMALL_CORE.fingerprint, "PART_RESULT_ON_SHIFT": 7, "PART_RESULT_ON_MASK": 0x80}
    rng = np.random.default_rng(0)
    facts |= {"VOTES_PLANES": 4, "PYRAMID_BLUR": 1, "MESH_REACH": 4, "BANK_WORDS": random_bank(SMALL, rng).rows.size}
    facts |= {"VOCABULARY_WORDS": random_vocabulary(SMALL, rng).rows.size // 4}
    lines = [f'_Static_assert(CNNAP_{name} == {value}u, "{name}");' for name, value in facts.items()]
    (tmp_path / "use.c").write_text("\n".join(['#include "cnnap_core.h"'] * 2 + lines) + "\n")
    compiler = [sys.executable, "-m", "ziglang", "cc", "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run([*compiler, "-I", exported[1].parent, "-c", "use.c"], cwd=tmp_path, check=True, timeout=300)

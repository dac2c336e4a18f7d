"""Cores and boards from a user's files, and the tutorial that shows them."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import cnnap
from cnnap.spec.boards import read_board
from cnnap.spec.core import ECP5, MemoryConfig, read_core
from cnnap_cli.main import parse
from cnnap_hw.boards import build
from verilog_runs import assert_checks_every_word, compile_testbench, lint, needs_verilator

DOCS = Path(__file__).parents[2] / "docs"

SERIAL = "[serial]\nbaud = 1_000_000\n"
OWN_PLATFORM = """
from amaranth.build import Clock, Pins, Resource
from amaranth.vendor import SiliconBluePlatform

class Mine(SiliconBluePlatform):
    device, package, default_clk = "iCE40HX8K", "CT256", "clk"
    resources = [Resource("clk", 0, Pins("J3", dir="i"), Clock(12e6))]
    connectors = []
"""


def blocks(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


def board(platform, clock=24, rest=SERIAL):
    return f'platform = "{platform}"\nclock_mhz = {clock}\n{rest}'


@pytest.fixture
def built(monkeypatch):
    """Every check is made, and the boards that would then be synthesised are listed."""
    boards = []
    monkeypatch.setattr(build, "build", lambda board, *_, **__: boards.append(board) or Unbuilt)
    return boards


class Unbuilt:
    describe = str


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=needs_verilator)])
def test_tutorial(run, built, capfd, simulator):
    printed = ""
    for language, code in blocks("own-core.md"):
        if language == "toml":
            Path(code.split()[1]).write_text(code)
        elif language == "python":
            exec(code, {})
            printed += capfd.readouterr().out
        elif parse(words := shlex.split(code)[1:]) and words[0] != "emulate":
            result = run(*words)
            assert result.status == 0, result.err
            printed += result.out
    assert re.search(r"about 49 on an ECP5.*\n.*about 41, .*\nsubprocess in \d\d cycles", printed)
    assert [(each.name, each.core.memory.lanes) for each in built] == [("colorlight", 768)]
    assert read_core("narrow.toml").units.vote_lanes == 8
    assert_checks_every_word(Path("rtl"), compile_testbench(Path("rtl"), simulator))
    if simulator == "verilator":
        assert lint("rtl").returncode == lint("rtl", "-Wall", "cnnap_core.vlt").returncode == 0


def test_the_references_files_are_good(run, built):
    [(_, core), (_, crab)] = [block for block in blocks("cores.md") if block[0] == "toml"]
    Path("full.toml").write_text(core)
    assert read_core("full.toml").recogniser == ECP5.recogniser
    assert read_core("full.toml").memory == MemoryConfig(1024, 2048, 2048, 11)
    Path("sub").mkdir()
    Path("sub/words.toml").write_text("[memory]\nrows = 9")
    Path("sub/crab.toml").write_text(crab)
    assert run("build", "sub/crab.toml").status == 0 and built[0].core.memory.rows == 9
    assert "48 MHz" in run("info", "sub/crab.toml").out


def test_export_gives_a_models_loads_and_its_page(run, monkeypatch):
    monkeypatch.setattr("cnnap_hw.export.core_files", lambda _: {})  # The Verilog is slow, and tested apart.
    Path("rtl").mkdir()
    Path("rtl/load_bank_9.hex").write_text("// One packet for s_axis. Written by cnnap export.\n")
    assert run("export", "--model", "logos.cnnap", "-o", "rtl").status == 0
    [bank] = cnnap.load("logos.cnnap").banks
    assert sorted(path.name for path in Path("rtl").glob("load_*")) == [
        f"load_{memory}_1.hex" for memory in ("bank", "floors", "vocabulary")
    ]
    words = [int(line, 16) for line in Path("rtl/load_bank_1.hex").read_text().splitlines()[1:]]
    assert np.array_equal(words, [9, *bank.rows.ravel()])
    titles = set(re.findall(r"// \d+: (\w+)", Path("rtl/commands.hex").read_text()))
    assert titles >= {"LOAD_VOCABULARY", "LOAD_BANK", "SCAN", "VERIFY"}
    Path("rtl/answers.hex").write_text("mine")
    assert run("export", "--model", "logos.cnnap", "-o", "rtl").status == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[memory", "not TOML"),
        ("rows = 4", r"no setting 'rows'; it belongs under \[memory\]"),
        ("[memory]\nlane = 64", "no setting 'memory.lane'.*takes rows, columns, lanes"),
        ('[memory]\nrecogniser = "document"', "above the first heading"),
        ("[memory]\nrows = true", "memory.rows is True, but must be a whole number"),
        ("[memory]\nrows = 1", "memory.rows is 1, but must be from 2"),
        ("[memory]\ncolumns = 100", "a multiple of 32"),
        ("[memory]\nlanes = 96", "a divisor of the 256 columns"),
        ("[memory]\nlanes = 512", "from 32 to 256"),
        ("[memory]\nlanes = 64\nsum_bits = 10", "from 1 to 9"),
        ("[memory]\nrows = 30000\ncolumns = 65536", "at most 67108864"),
        ("memory = 3", r"a table, headed \[memory\]"),
        ('recogniser = "logo"', "'document' or 'paper'"),
        ("[units]\nword_lanes = 8", "needs a recogniser"),
        ('recogniser = "document"\n[units]\nvote_lanes = 5', "does not divide"),
        ('recogniser = "document"\n[mesh]\nradius = 9', "radius of 9"),
    ],
)
def test_a_bad_core_is_named(run, text, cause):
    Path("core.toml").write_text(text)
    for words in ("info", "export --core", "build icebreaker --core", "emulate icebreaker --core"):
        result = run(*words.split(), "core.toml")
        assert result.status == 2 and re.search(f"core.toml: .*{cause}", result.err)
    assert not Path("build").exists()


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("find logos.cnnap fax.tif --core document", 2, "--core needs --device sim"),
        ("find logos.cnnap fax.tif --device sim --core memory", 1, "no recogniser"),
        ("find logos.cnnap fax.tif --device sim --core paper", 1, "another recogniser"),
        ("find logos.cnnap fax.tif --device sim --waveform-depth 2", 2, "needs --waveform"),
        ("find logos.cnnap fax.tif --device sim --waveform a.vcd --waveform-cycles 9:3", 2, "FIRST below END"),
        ("export --model logos.cnnap --core memory", 1, "no recogniser"),
        ("export --model fax.tif", 1, "not a cnnap model"),
        ("export --core big", 2, "the cores are document, paper"),
        ("build icebreaker --core memory-85f", 1, "block RAMs, and the iCE40UP5K has 30"),
    ],
)
def test_a_wrong_combination_is_refused_at_once(run, built, words, status, cause):
    result = run(*words.split())
    assert result.status == status and cause in result.err
    assert not built and not Path("build").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (board("orangecrab_r0_2.OrangeCrabR0_2_25FPlatform"), "no uart resource; name two of its pins"),
        (board("arty_a7.ArtyA7_35Platform"), "xc7a35ti, and cnnap builds only for the ECP5 and the iCE40"),
        (board("orangecrab.OrangeCrab"), "did you mean orangecrab_r0_1 or orangecrab_r0_2"),
        (board("icebreaker.Breaker"), "no platform Breaker; it has ICEBreakerPlatform"),
        (board("icebreaker"), "MODULE.CLASS or FILE.py:CLASS"),
        (board("absent.py:Mine"), "there is no file .*absent.py"),
        (board("broken.py:Mine"), "failed with ModuleNotFoundError: No module named 'absent'"),
        (board("icebreaker.ICEBreakerPlatform", 24.1), r"PLL cannot make 24\.1 MHz"),
        (board("icebreaker.ICEBreakerPlatform", 3), "cannot make 1000000 baud"),
        (board("icebreaker.ICEBreakerPlatform", rest=""), "serial.baud is missing"),
        (board("icebreaker.ICEBreakerPlatform", rest=f'{SERIAL}rx = "pmod_9:1"\ntx = "4"'), "pmod_9:1"),
        (board("icebreaker.ICEBreakerPlatform", rest=f'{SERIAL}rx = "3"'), "serial.tx is missing"),
        (board("upduino_v3.UpduinoV3Platform", 20, f'{SERIAL}rx = "3"\ntx = "4"'), "makes 48, 24, 12 or 6 MHz"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_bad_board_is_named_before_any_is_built(run, built, text, cause):
    Path("mine.toml").write_text(text)
    Path("broken.py").write_text("import absent")
    result = run("build", "icebreaker", "mine.toml")
    assert result.status and re.search(cause, result.err) and "boards extra" not in result.err
    assert not built


@pytest.mark.parametrize(
    ("platform", "clock", "cells"),
    [
        ("mine.py:Mine", 24, {"SB_PLL40_CORE"}),
        ("mine.py:Mine", 12, set()),
        ("amaranth_boards.icebreaker:ICEBreakerPlatform", 24, {"SB_PLL40_PAD"}),
        ("upduino_v3.UpduinoV3Platform", 24, {"SB_HFOSC"}),
    ],
)
def test_an_ice40s_clock_comes_from_wherever_the_board_has_it(platform, clock, cells):
    Path("boards").mkdir()
    Path("boards/mine.py").write_text(OWN_PLATFORM)
    Path("boards/mine.toml").write_text(board(platform, clock, f'{SERIAL}rx = "3"\ntx = "4"'))
    mine = read_board("boards/mine.toml")
    files = build._plan(mine, build._platform(mine)).files
    assert set(re.findall(r"cell \\(SB_PLL\w+|SB_HFOSC)", files["top.il"])) == cells
    assert re.search(r"set_io \S+rx\S* 3\n", files["top.pcf"])

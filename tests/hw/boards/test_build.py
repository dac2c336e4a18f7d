"""The real tools, on stand-ins for the system that take seconds to place."""

import json
import sys
from dataclasses import replace

import pytest
from amaranth import Cat, Module, Signal
from amaranth.lib import memory, wiring

from cnnap.spec.boards import BOARDS, boards_for
from cnnap.spec.presets import DOCUMENT, PAPER
from cnnap_hw.boards import top
from cnnap_hw.boards.build import BuildError, _platform, build, program
from cnnap_hw.link.bridge import PINS


def stand_in(monkeypatch, adder_bits=8, rows=256):
    class System(wiring.Component):
        def __init__(self, *_):
            super().__init__(PINS)

        def elaborate(self, platform):
            m, total = Module(), Signal(adder_bits)
            m.submodules.ram = ram = memory.Memory(shape=16, depth=rows, init=[])
            write, read = ram.write_port(), ram.read_port()
            m.d.comb += [write.addr.eq(total), write.data.eq(Cat(read.data[1:], self.rx)), write.en.eq(1)]
            m.d.comb += read.addr.eq(total[::-1])
            m.d.sync += [total.eq(total + self.rx), self.tx.eq(read.data[0] ^ total[-1])]
            return m

    monkeypatch.setattr(top, "System", System)


def products(folder):
    return sorted(path.name for pattern in ("*.bin", "summary.json") for path in folder.rglob(pattern))


def test_a_build_writes_a_bitstream_and_one_that_misses_timing_takes_it_away(tmp_path, monkeypatch):
    folder = tmp_path / "my build"
    stand_in(monkeypatch)
    summary = build("icebreaker", folder)
    assert products(folder) == ["icebreaker.bin", "summary.json"]
    assert b"\x7e\xaa\x99\x7e" in summary.bitstream.read_bytes()[:64]
    written = json.loads((folder / "summary.json").read_text())
    assert written["fmax_mhz"] > written["clock_mhz"] == 24
    assert written["block_rams"] == 1 and written["luts"] > 8
    assert "Derived frequency constraint of 24.0 MHz" in (folder / "work" / "top.tim").read_text()

    stand_in(monkeypatch, adder_bits=200)
    with pytest.raises(BuildError, match=r"misses timing.*critical path is .*system\."):
        build("icebreaker", folder)
    assert products(folder) == []


def test_a_design_that_cannot_fit_is_named(tmp_path, monkeypatch):
    stand_in(monkeypatch, adder_bits=13, rows=8192)
    with pytest.raises(BuildError, match="needs 32 ICESTORM_RAM of 30"):
        build("icebreaker", tmp_path)
    assert products(tmp_path) == []


@pytest.mark.parametrize("name", ["ulx3s-85f", "ecpix5-85f"])
def test_an_ecp5_pll_makes_the_boards_clock(name, monkeypatch):
    stand_in(monkeypatch)
    board = BOARDS[name]
    platform = _platform(board)
    lines = [line.split() for line in platform.prepare(top.Top(board)).files["top.il"].splitlines()]
    divider = {words[-2][1:]: int(words[-1]) for words in lines if words[:1] == ["parameter"] and "_DIV" in words[-2]}
    oscillator = platform.default_clk_frequency / divider["CLKI_DIV"] * divider["CLKFB_DIV"] * divider["CLKOP_DIV"]
    assert 400e6 <= oscillator <= 800e6
    assert oscillator / divider["CLKOS_DIV"] == pytest.approx(board.clock_hz)
    assert board.clock_hz >= 80e6


def test_bad_boards_are_named(tmp_path, monkeypatch):
    with pytest.raises(BuildError, match="the boards are ulx3s-85f"):
        build("arty", tmp_path)
    with pytest.raises(BuildError, match=r"PLL cannot make 24\.1 MHz"):
        build(replace(BOARDS["icebreaker"], clock_hz=24_100_000), tmp_path)
    with pytest.raises(ValueError, match="cannot make 12000000 baud"):
        replace(BOARDS["icebreaker"], baud=12_000_000)
    monkeypatch.setitem(sys.modules, "amaranth_boards.icebreaker", None)
    with pytest.raises(BuildError, match="boards extra"):
        build("icebreaker", tmp_path)


def test_programming(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BuildError, match="openFPGALoader is not on the PATH"):
        program("ulx3s-85f", tmp_path / "a.bit")
    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "$@" > "$3.arguments"\ntest "$2" = ulx3s\n')
    loader.chmod(0o755)
    program("ulx3s-85f", tmp_path / "a.bit")
    assert (tmp_path / "a.bit.arguments").read_text() == f"--board ulx3s {tmp_path}/a.bit\n"
    with pytest.raises(BuildError, match="could not program the ecpix5-85f"):
        program("ecpix5-85f", tmp_path / "a.bit")


def test_which_boards_a_model_fits():
    assert boards_for(DOCUMENT) == ["ulx3s-85f", "ecpix5-85f"]
    assert boards_for(PAPER) == []

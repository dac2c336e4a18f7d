"""The real tools, on stand-ins for the system that take seconds to place."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from amaranth import Cat, Module, Signal
from amaranth.lib import memory, wiring

from cnnap.spec.boards import BOARDS, boards_for
from cnnap.spec.presets import DOCUMENT, PAPER
from cnnap_hw.boards import build as building
from cnnap_hw.boards import top
from cnnap_hw.boards.build import BuildError, _platform, build, program
from cnnap_hw.boards.congestion import CongestionError, LateError, is_congested, stays_late
from cnnap_hw.link.bridge import PINS
from cnnap_hw.link.tokens import DATAGRAMS
from cnnap_hw.yowasp import yowasp_command


def stand_in(monkeypatch, adder_bits=8, rows=256):
    class System(wiring.Component):
        def __init__(self, *_):
            super().__init__({**PINS, **DATAGRAMS})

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
    assert written["seed"] == 1
    assert written["block_rams"] == 1 and written["luts"] > 8
    assert "Derived frequency constraint of 24.0 MHz" in (folder / "work" / "top.tim").read_text()

    stand_in(monkeypatch, adder_bits=200)
    with pytest.raises(BuildError, match=r"misses timing.*critical path is .*system\."):
        build("icebreaker", folder, tries=1)
    assert products(folder) == []


def rig_timing(monkeypatch, fmax_by_seed):
    """Stands in for the tools. Returns the list to which each adds its name, or the placer its seed."""
    ran = []

    def run(board, tool, command, work, patient):
        if not tool.startswith("nextpnr"):
            ran.append(tool)
            if tool == "icepack":
                (work / "top.bin").write_text(f"placed with seed {ran[-2]}")
            return
        assert command.count("--seed") == 1
        ran.append(int(command[command.index("--seed") + 1]))
        if fmax_by_seed[ran[-1]] is None:
            raise CongestionError
        if fmax_by_seed[ran[-1]] < 10 and not patient:
            raise LateError
        route = {"type": "routing", "delay": 1.0, "net": f"net{ran[-1]}", "to": {"cell": "end"}}
        report = {
            "fmax": {"clk": {"achieved": fmax_by_seed[ran[-1]]}},
            "critical_paths": [{"from": "clk", "to": "clk", "path": [route]}],
            "utilization": {cell: {"used": 1, "available": 2} for cell in ("ICESTORM_LC", "ICESTORM_RAM")},
        }
        (work / "report.json").write_text(json.dumps(report))

    stand_in(monkeypatch)
    monkeypatch.setattr(building, "_run", run)
    return ran


def test_further_seeds_are_tried_on_one_synthesis(tmp_path, monkeypatch):
    ran = rig_timing(monkeypatch, {7: 20, 8: 23.999, 9: 24.5, 10: 30})
    summary = build("icebreaker", tmp_path, seed=7)
    assert ran == ["yosys", 7, 8, 9, "icepack"]
    assert summary.bitstream.read_text() == "placed with seed 9"
    written = json.loads((tmp_path / "summary.json").read_text())
    assert (written["seed"], written["fmax_mhz"]) == (9, 24.5)


def test_when_every_seed_misses_the_best_is_named(tmp_path, monkeypatch):
    rig_timing(monkeypatch, {1: 20, 2: 23, 3: 21, 4: 22, 5: 19})
    with pytest.raises(BuildError, match=r"\(1, 2, 3, 4, 5\), at best 23 MHz.*seed 2, the critical path is net2"):
        build("icebreaker", tmp_path)
    assert products(tmp_path) == []


def test_a_seed_that_keeps_missing_timing_is_cut_short_unless_it_is_the_last(tmp_path, monkeypatch):
    passes = "Info: iter=9 wires=5 overused=0 overuse=0 tmgfail={} archfail=NA\n"
    assert stays_late(passes.format(7) * 61)
    assert not stays_late(passes.format(7) * 20)
    assert not stays_late(passes.format(7) * 61 + passes.format(0))
    rig_timing(monkeypatch, {1: 9, 2: 8})
    with pytest.raises(BuildError, match=r"at best 8 MHz.*seed 2"):
        build("icebreaker", tmp_path, tries=2)


def test_a_seed_that_cannot_be_routed_is_passed_over(tmp_path, monkeypatch):
    rig_timing(monkeypatch, {1: None, 2: 30})
    assert build("icebreaker", tmp_path).seed == 2
    with pytest.raises(BuildError, match="too congested"):
        build("icebreaker", tmp_path, tries=1)


def router_log(overused):
    return "".join(f"Info: iter={n} wires=9 overused={count} overuse=9\n" for n, count in enumerate(overused))


def test_a_router_is_stopped_only_when_it_gets_nowhere(tmp_path, monkeypatch):
    assert not is_congested(router_log([5000] * 15))
    assert not is_congested(router_log([int(5000 * 0.95**n) for n in range(60)] + [12] * 60))
    stuck = router_log([5000, 900, 330] + [300] * 20)
    script = f"import time, pathlib; pathlib.Path('top.tim').write_text({stuck!r}); time.sleep(60)"
    monkeypatch.setattr(building, "WATCH_SECONDS", 0.05)
    with pytest.raises(CongestionError):
        building._run(BOARDS["ecpix5-85f"], "nextpnr-ecp5", [sys.executable, "-c", script], tmp_path)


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


def pins_of(name, monkeypatch):
    """For each ball that the top level uses: its constraints, and the cell that it is wired to in the netlist."""
    stand_in(monkeypatch)
    files = _platform(BOARDS[name]).prepare(top.Top(BOARDS[name])).files
    cells = re.findall(r"^ *cell \\(?:IB|OBZ|BB) .*?^ *end", files["top.il"], re.M | re.S)
    pins = {}
    for port, ball in re.findall(r'LOCATE COMP "(\w+)" SITE "(\w+)"', files["top.lpf"]):
        constraints = re.search(rf'IOBUF PORT "{port}"(.*);', files["top.lpf"])[1].split()
        for cell in cells:
            if f"\\{port} " in cell:
                pins[ball] = (constraints, cell.split()[1])
    return pins


def test_the_ulx3s_keeps_its_esp32_from_taking_over(monkeypatch, tmp_path):
    pins = pins_of("ulx3s-85f", monkeypatch)
    assert set(pins) == {"G2", "M1", "L4", "L2", "F1"}
    assert "PULLMODE=UP" in pins["L2"][0] and "PULLMODE=UP" in pins["F1"][0]

    board = BOARDS["ulx3s-85f"]
    (tmp_path / "top.il").write_text(_platform(board).prepare(top.Top(board)).files["top.il"])
    script = "read_rtlil top.il; proc; flatten; opt_expr; opt_clean; write_json top.json"
    subprocess.run([*yowasp_command("yosys"), "-q", "-p", script], cwd=tmp_path, check=True)
    netlist = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]
    outputs = [cell["connections"] for cell in netlist["cells"].values() if cell["type"] == "OBZ"]
    driven, released = (
        next(cell for cell in outputs if cell["O"] == netlist["ports"][f"{name}_0__io"]["bits"])
        for name in ("wifi_gpio0", "wifi_gpio0_v31")
    )
    assert (driven["I"], driven["T"], released["T"]) == (["1"], ["0"], ["1"])


def test_the_ecpix5_listens_to_both_its_resets(monkeypatch):
    cells = {ball: cell for ball, (_, cell) in pins_of("ecpix5-85f", monkeypatch).items()}
    expected = {"K23": "\\IB", "AB1": "\\IB", "N5": "\\IB", "R26": "\\IB", "R24": "\\OBZ"}
    assert expected.items() <= cells.items()


def test_bad_boards_are_named(tmp_path, monkeypatch):
    with pytest.raises(BuildError, match="the boards are ulx3s-85f"):
        build("arty", tmp_path)
    with pytest.raises(BuildError, match=r"PLL cannot make 24\.1 MHz"):
        build(replace(BOARDS["icebreaker"], clock_hz=24_100_000), tmp_path)
    with pytest.raises(ValueError, match="cannot make 12000000 baud"):
        replace(BOARDS["icebreaker"], baud=12_000_000)
    monkeypatch.setitem(sys.modules, "amaranth_boards", None)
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


@pytest.mark.parametrize(
    ("plugged_in", "listed", "tried"),
    [
        ("ecpix5_r03", True, ["ecpix5_r03"]),
        ("ecpix5", True, ["ecpix5"]),
        ("ecpix5_r03", False, ["ecpix5_r03"]),
        ("ecpix5", False, ["ecpix5_r03", "ecpix5"]),
    ],
)
def test_either_revision_of_the_ecpix5_is_programmed(tmp_path, monkeypatch, plugged_in, listed, tried):
    monkeypatch.setenv("PATH", str(tmp_path))
    loader = tmp_path / "openFPGALoader"
    loader.write_text(f'#!/bin/sh\necho "$2" >> "$3.tried"\ntest "$2" = {plugged_in}\n')
    loader.chmod(0o755)
    attached = [adapter for adapter in BOARDS["ecpix5-85f"].adapters if listed and adapter.loader == plugged_in]
    program("ecpix5-85f", tmp_path / "a.bit", attached)
    assert (tmp_path / "a.bit.tried").read_text().split() == tried


def test_which_boards_a_model_fits():
    assert boards_for(DOCUMENT) == ["ulx3s-85f", "ecpix5-85f"]
    assert boards_for(PAPER) == []

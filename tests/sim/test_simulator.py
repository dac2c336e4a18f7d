import _thread
import math
import random
import re
import shutil
import struct
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

import cnnap
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import Opcode
from cnnap.spec.core import ICEBREAKER
from cnnap_hw.bus.axi import WORD, AxiLite
from cnnap_sim import cache, simulator, tools
from cnnap_sim.designs import bus_rtlil
from cnnap_sim.simulator import BusTransport, Simulator

ECHO = struct.pack("<I", Opcode.ECHO)

needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="Verilator is not on the PATH")


class Deaf(wiring.Component):
    """Has the core's ports, and never answers."""

    def __init__(self):
        words = stream.Signature(WORD)
        super().__init__({"s_axil": In(AxiLite()), "s_axis": In(words), "m_axis": Out(words)})

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.s_axis.ready.eq(self.s_axis.valid)
        return m


class Tangled(Deaf):
    """Answers a read with the address's running parity, computed in a word that feeds itself."""

    def elaborate(self, platform):
        m, bus = Module(), self.s_axil
        parity = Signal(8)
        m.d.comb += [parity.eq(Cat(0, parity[:-1]) ^ bus.araddr), bus.arready.eq(1)]
        m.d.sync += [bus.rvalid.eq(bus.arvalid), bus.rdata.eq(parity)]
        return m


def recipe_for(design):
    return cache.Blueprint("a test design", design.__name__, lambda: bus_rtlil(design()), "bus.cc")


def use_a_memory(device):
    rng = np.random.default_rng(0)
    keys, values = rng.random((10, 80)) < 0.1, rng.random((10, 70)) < 0.1
    with device:
        memory = cnnap.Cmm(80, 70, device=device)
        memory.train(keys, values)
        return memory.recall(keys, cnnap.NPoint(3)).tolist(), device.counters()


def test_registers_and_packets_longer_than_a_slice():
    core = Simulator(ICEBREAKER)
    core.write(registers.SCRATCH.address, 0xDEADBEEF)
    assert core.read(registers.SCRATCH.address) == 0xDEADBEEF
    words = random.Random(0).randbytes(4 * 3 * simulator.SLICE)
    assert core.exchange(ECHO + words) == words + bytes(4)
    assert 0 < core.cycles - len(words) // 4 < 40
    with pytest.raises(DeviceError, match="refused a read"):
        core.read(0xFC)
    core.close()
    with pytest.raises(DeviceError, match="closed"):
        core.read(0)


@needs_verilator
def test_verilator_gives_the_same_results_and_cycle_counts():
    results, counters = use_a_memory(cnnap.open_device("sim:verilator"))
    assert (results, counters) == use_a_memory(cnnap.open_device("sim"))
    assert counters["cycles"] > 0


def test_a_missing_engine_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeviceError, match="needs Verilator"):
        cnnap.open_device("sim:verilator")
    with pytest.raises(DeviceError, match="no simulator 'icarus'"):
        cnnap.open_device("sim:icarus")


@pytest.mark.parametrize("name", ["sim", pytest.param("sim:verilator", marks=needs_verilator)])
def test_a_waveform_shows_the_bus_and_changes_nothing(name, tmp_path):
    path = tmp_path / "a wave.vcd"
    assert use_a_memory(cnnap.open_device(name, waveform=path)) == use_a_memory(cnnap.open_device("sim"))
    text = path.read_text()
    code = re.search(r"\$var \w+ +32 (\S+) rdata ", text)[1]
    assert re.search(f"b0?{registers.IDENTITY_VALUE:b} {re.escape(code)}\n", text)
    clock = re.search(r"\$var \w+ +1 (\S+) clk ", text)[1]
    assert text.count(f"\n1{clock}\n") == text.count(f"\n0{clock}\n") > 100


@pytest.mark.parametrize("name", ["sim", pytest.param("sim:verilator", marks=needs_verilator)])
def test_a_waveform_has_a_window_and_names_its_states(name, tmp_path):
    path = tmp_path / "run.vcd"
    use_a_memory(cnnap.open_device(name, waveform=path, waveform_cycles=(20, 400)))
    text = path.read_text()
    times = [int(time) for time in re.findall(r"^#(\d+)$", text, re.M)]
    assert (min(times), max(times)) == (200, 3995)
    [code] = re.findall(r"\$var string 1 (\S+) \S*fsm_state_name ", text)[:1]
    assert {"opcode", "decode", "run"} <= set(re.findall(rf"^s(\w+) {re.escape(code)}$", text, re.M))


def test_a_waveforms_depth(tmp_path):
    path, signals = tmp_path / "run.vcd", []
    for depth in (1, 3, 6):
        use_a_memory(cnnap.open_device("sim", waveform=path, waveform_depth=depth))
        signals.append(path.read_text().count("$var "))
    assert 20 < signals[0] < 80 < signals[1] < signals[2]
    assert re.search(r"^sheader state:", path.read_text(), re.M)
    with pytest.warns(RuntimeWarning, match="to start at cycle 9,000,000"):
        use_a_memory(cnnap.open_device("sim", waveform=path, waveform_cycles=(9_000_000, 9_000_001)))


def test_a_bad_waveform_is_refused_at_once_and_replaces_nothing(tmp_path):
    notes, new = tmp_path / "notes.vcd", tmp_path / "new.vcd"
    notes.write_text("$mine")
    for options, cause in [
        ({"waveform": tmp_path / "absent" / "wave.vcd"}, "cannot write the waveform"),
        ({"waveform": notes}, "would overwrite"),
        ({"waveform": tmp_path}, "would overwrite"),
        ({"waveform": new, "waveform_cycles": (5, 5)}, "first < end"),
        ({"waveform": new, "waveform_depth": 0}, "depth is a whole number"),
        ({"waveform_depth": 2}, "needs waveform"),
    ]:
        with pytest.raises(DeviceError, match=cause):
            cnnap.open_device("sim", **options)
    assert notes.read_text() == "$mine" and not new.exists()


def test_every_wait_has_a_limit():
    core = BusTransport(cache.library_for(recipe_for(Deaf)))
    with pytest.raises(DeviceError, match="did not answer a read"):
        core.read(0)
    with pytest.raises(DeviceError, match="did not answer a write"):
        core.write(0, 0)
    with pytest.raises(DeviceError, match=r"stopped for .* after taking 2 of 2 words"):
        core.exchange(bytes(8))


def test_ctrl_c_ends_an_exchange(monkeypatch):
    core = BusTransport(cache.library_for(recipe_for(Deaf)))
    monkeypatch.setattr(simulator, "QUIET_LIMIT", 1 << 34)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
        core.exchange(bytes(8))


def test_logic_that_needs_several_passes_settles_before_the_clock():
    core = BusTransport(cache.library_for(recipe_for(Tangled)))
    assert [core.read(address) for address in (0b1, 0b100001, 0)] == [0xFF, 0b11111, 0]


def test_a_design_is_built_once_and_a_failed_build_leaves_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CNNAP_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(cnnap.spec, "IMPORTED_AT", math.inf)
    rtlil = bus_rtlil(Deaf())
    blueprint = replace(recipe_for(Deaf), elaborate=lambda: rtlil)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tools, "yosys", interrupt)
        cache.library_for(blueprint)
    with pytest.raises(DeviceError, match="Yosys failed"):
        cache.library_for(replace(blueprint, elaborate=lambda: "not RTLIL"))
    assert all(path.suffix == ".lock" for path in tmp_path.rglob("*") if path.is_file())

    capsys.readouterr()
    with ThreadPoolExecutor(2) as pool:
        (library,) = set(pool.map(cache.library_for, [blueprint, blueprint]))
    assert capsys.readouterr().err.count("Compiling") == 1

    assert cache.library_for(replace(blueprint, elaborate=None)) == library
    assert capsys.readouterr().err == ""
    assert cache.library_for(replace(blueprint, parameters="other, but the same RTLIL")) == library
    assert "Compiling" not in capsys.readouterr().err


def test_source_edited_during_a_run_is_never_paired_with_the_old_design(monkeypatch):
    old, new = (replace(recipe_for(design), parameters="edited") for design in (Deaf, Tangled))
    for imported_at, blueprint, design in ((0, old, Deaf), (math.inf, new, Tangled), (0, old, Deaf)):
        monkeypatch.setattr(cnnap.spec, "IMPORTED_AT", imported_at)
        assert cache.library_for(blueprint) == cache.library_for(recipe_for(design))

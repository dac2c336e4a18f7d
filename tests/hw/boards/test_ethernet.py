"""The ECPIX-5's PHY pins, and the timing of its three clock domains."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from cnnap.spec.boards import BOARDS
from cnnap.spec.core import CoreConfig, MemoryConfig
from cnnap_hw.boards.build import _plan, _platform
from cnnap_hw.boards.family import ECP5_FAMILY
from cnnap_hw.boards.phy import add_ethernet
from cnnap_hw.boards.summary import Summary

BOARD = replace(BOARDS["ecpix5-85f"], core=CoreConfig(memory=MemoryConfig(rows=2, columns=32)), clock_hz=120_000_000)


def test_pins_straps_reset_and_constraints():
    files = _plan(replace(BOARD, ip="10.1.2.3"), _platform(BOARD)).files
    constraints, design = files["top.lpf"], files["top.il"]
    balls = dict(re.findall(r'LOCATE COMP "cnnap_rgmii_0__(\S+)" SITE "(\w+)"', constraints))
    assert " ".join(ball for _, ball in sorted(balls.items())) == "C11 C13 E11 A11 B11 A10 B10 A9 A12 C9 D8 C8 B8 A8"
    assert re.findall(r'IOBUF PORT "cnnap_rgmii_0__(\S+)".*PULLMODE=UP', constraints) == [
        f"rx_data__io[{n}]" for n in range(4)
    ]
    clocks = {name: float(hz) for name, hz in re.findall(r'FREQUENCY \w+ "\S*?(\w+)" ([\d.]+) HZ', constraints)}
    assert clocks == {"clk100_0__io": 100e6, "cnnap_rgmii_0__rx_clk__io": 125e6, "mac_clk": 40e6}
    assert f"{120_000_000 // 50 - 1:b}\n" in design, "the reset lasts 20 ms"
    assert f"{0x0A010203:032b}" in design
    # Only the transmit clock is delayed, by 2 ns in steps of 25 ps.
    assert sorted(map(int, re.findall(r"DEL_VALUE \(\d+'d(\d+)\)", files["top.liteeth.v"]))) == [0] * 10 + [80]


def summary(*clocks):
    route = {"type": "routing", "delay": 1.0, "to": {"cell": "end"}}
    report = {
        "fmax": {f"at{mhz}": {"constraint": mhz + 0.003, "achieved": fmax} for mhz, fmax in clocks},
        "critical_paths": [
            {"from": f"at{mhz}", "to": f"at{mhz}", "path": [{**route, "net": f"net{mhz}"}]} for mhz, _ in clocks
        ],
        "utilization": {cell: {"used": 1, "available": 2} for cell in ("TRELLIS_COMB", "DP16KD")},
    }
    return Summary.from_report(BOARD, ECP5_FAMILY, Path("top.bit"), 1, report)


def test_the_summary_keeps_the_cores_clock_apart_and_any_domain_can_miss():
    met = summary((40, 70), (120, 130), (125, 180))
    written = json.loads(met.to_json())
    assert (written["clock_mhz"], written["fmax_mhz"]) == (120, 130) and met.tightest.margin > 1
    others = {name: (each["clock_mhz"], each["fmax_mhz"]) for name, each in written["other_domains"].items()}
    assert others == {"mac": (40, 70), "phy": (125, 180)}

    missed = summary((40, 70), (120, 121), (125, 124)).tightest
    assert missed.margin < 1 and missed.critical_path.startswith("net125")
    with pytest.raises(ValueError, match="did not time the clock of 40 MHz"):
        summary((12, 70), (120, 130), (125, 180))


def test_an_unsuitable_board_is_named():
    with pytest.raises(ValueError, match="eth_rgmii"):
        add_ethernet(None, _platform(BOARDS["ulx3s-85f"]), BOARD)
    with pytest.raises(ValueError, match="at least 76 with ethernet"):
        replace(BOARD, clock_hz=72_000_000)

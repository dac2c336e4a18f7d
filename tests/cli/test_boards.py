"""The commands that reach a board, against emulators on the loopback address."""

import json
import re
from itertools import count
from pathlib import Path

import pytest

from emulation import Faults, Relay, closed_port, serving

FIND = "find", "logos.cnnap", "scans", "--json", "--min-score", 0


def test_two_lossy_boards_of_which_one_stops_give_what_the_cpu_gives(run, start):
    emulators, addresses = [], []
    for _ in range(2):
        emulators.append(start("emulate", "ecpix5-85f", "--link", "ethernet"))
        named = re.fullmatch(r"udp:(127\.0\.0\.1):(\d+)\n", emulators[-1].stdout.readline())
        addresses.append((named[1], int(named[2])))
    with serving(Relay(addresses[0])) as kept, serving(Relay(addresses[1])) as stopped:
        assert "document" in run("info", kept.device).out
        kept.down, kept.up = Faults(["lose"], 0.05, seed=1), Faults(["lose"], 0.05, seed=2)
        passed = count()

        def stop_midway(datagram):
            if len(datagram) > 1000 and next(passed) == 20:
                emulators[1].kill()
            return [datagram]

        stopped.down = stop_midway
        result = run(*FIND, "--device", stopped.device, "--device", kept.device, "--jobs", 2, "--stats", "stats.json")
    assert result.lines and result[:2] == run(*FIND)[:2]
    assert kept.down.count and kept.up.count
    assert result.err.splitlines() == [
        "cnnap: --jobs has no effect with a board or a waveform",
        f"cnnap: {stopped.device}: the board stopped answering for 5 s; its pages go to the other devices",
    ]
    assert json.loads(Path("stats.json").read_text())["cycles"] > 10_000


def test_a_missing_board_is_an_error_alone_and_a_note_in_an_array(run):
    missing = closed_port()
    alone = run(*FIND, "--device", missing)
    assert (alone.status, alone.out) == (1, "") and f"{missing}: nothing answers" in alone.err
    shared = run(*FIND, "--device", missing, "--device", "cpu")
    assert shared[:2] == run(*FIND)[:2] and f"going on without {missing}" in shared.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("emulate icebreaker --link ethernet", "has only serial"),
        ("build icebreaker --ip 10.0.0.2", "one board with Ethernet"),
        ("build ecpix5-85f --ip 10.0.0.256", "not an IPv4 address"),
        ("build ecpix5-85f --ip 10.0.0.255", "cannot be one machine's address"),
        ("find logos.cnnap scans --device sim --device cpu --core document", "needs --device sim"),
        ("find logos.cnnap scans --device sim --device sim --waveform a.vcd", "records one device"),
    ],
)
def test_a_wrong_call_is_refused(run, words, cause):
    result = run(*words.split())
    assert result.status == 2 and cause in result.err

"""No packet wedges the core, or spoils the commands after it."""

import numpy as np
import pytest

from cnnap.devices.driver.driver import Driver
from cnnap.spec import registers
from cnnap.spec.commands import COMMANDS, Opcode, Status
from cnnap.spec.core import ECP5, ICEBREAKER
from cnnap_sim.simulator import Simulator
from workloads import check_memory, check_recogniser

CONFIG, MEMORY = ECP5.recogniser, ECP5.memory
MESH, PYRAMID = CONFIG.mesh, CONFIG.pyramid


@pytest.fixture
def core():
    simulator = Simulator(ECP5)
    yield simulator
    simulator.close()


def status(core, *words):
    return int.from_bytes(core.exchange(np.array(words, "<u4").tobytes())[-4:], "little")


def use_every_command(core):
    driver = Driver(lambda _: core, "the core")
    check_memory(driver, np.random.default_rng(0))
    check_recogniser(driver, CONFIG, np.random.default_rng(0))


def test_every_command_cut_short_or_run_on(core):
    exchange, seen = core.exchange, set()

    def preceded_by_faults(command):
        seen.add(command[0])
        words = len(command) // 4
        lengths = range(1, words) if words < 200 else [*range(1, 24), words - 1]
        assert {exchange(command[: 4 * length])[-4] for length in lengths} == {Status.TOO_SHORT}
        assert exchange(command + bytes(4))[-4] == Status.TOO_LONG
        return exchange(command)

    core.exchange = preceded_by_faults
    use_every_command(core)
    assert seen == set(Opcode) - {Opcode.ECHO, Opcode.COLLECT, Opcode.LIST_WILLSHAW, Opcode.LIST_N_POINT}


def test_sizes_out_of_range(core):
    for words in [
        (Opcode.LOAD_WEIGHTS, MEMORY.rows + 1, 1),
        (Opcode.READ_WEIGHTS, 1, MEMORY.slices + 1),
        (Opcode.READ_WEIGHTS, 1 << 16, 1),
        (Opcode.SUMS, 1, 0),
        (Opcode.WILLSHAW, 1, 1, MEMORY.rows + 1),
        (Opcode.TRAIN, 1, 1, 1, MEMORY.rows),
        (Opcode.N_POINT, 1, 1, 1, 1 << 31),
        (Opcode.LOAD_FLOORS, 0),
        (Opcode.LOAD_FLOORS, PYRAMID.levels + 1),
        (Opcode.SCAN, 8, 0, 1),
        (Opcode.SCAN, 8, PYRAMID.levels + 1, 1),
        (Opcode.WORDS, 8, 1, 1, 0),
        (Opcode.WORDS, 8, 1, 1, (1 << 16) + 1),
        (Opcode.VOTES, 8, 2, 1, PYRAMID.max_width // 8, PYRAMID.max_width // 8),
        (Opcode.VERIFY, 0, 1),
        (Opcode.VERIFY, 1, MESH.max_side + 1),
        (Opcode.VERIFY, MESH.max_side, MESH.max_parts // MESH.max_side + 1),
    ]:
        assert status(core, *words, 0, 0) == Status.OUT_OF_RANGE, words
    assert core.read(registers.ERRORS.address) == 1 << Status.OUT_OF_RANGE
    use_every_command(core)


def test_random_packets(core):
    rng, statuses = np.random.default_rng(0), set()
    for _ in range(600):
        words = rng.integers(rng.choice([3, 9, 40]), size=rng.integers(60))
        statuses.add(status(core, rng.integers(Opcode.COLLECT), *words))
    assert statuses == set(Status) - {Status.DROPPED}
    use_every_command(core)


def test_widths_that_are_no_pyramid_still_end(core):
    rng = np.random.default_rng(0)
    for opcode in [Opcode.SCAN, Opcode.WORDS, Opcode.VOTES] * 4:
        height, beats = 8 * int(rng.integers(5)), rng.integers(1, 12, size=rng.integers(2, 5))
        pixels = rng.integers(1 << 32, size=height * -(-beats[0] * PYRAMID.page_bits // 4))
        assert status(core, opcode, height, len(beats), 0, *beats, *pixels) == Status.OK
    use_every_command(core)


def test_a_load_clears_its_own_tag_as_it_starts(core):
    tags = {command.overwrites for command in COMMANDS.values()} - {None}
    for opcode, command in COMMANDS.items():
        if opcode == Opcode.COLLECT:
            continue
        for tag in tags:
            core.write(tag.address, 7)
        status(core, opcode, *[1] * len(command.arguments))
        assert {tag for tag in tags if core.read(tag.address) != 7} == {command.overwrites} - {None}


def test_a_core_without_a_recogniser_does_not_know_its_commands():
    core = Simulator(ICEBREAKER)
    assert status(core, Opcode.VERIFY, 1, 1) == Status.UNKNOWN
    assert status(core, 0x100 | Opcode.ECHO) == Status.UNKNOWN
    assert status(core, Opcode.ECHO) == Status.OK
    core.close()


@pytest.mark.parametrize("cycles", [1, 4, 5, 6, 40])
def test_a_new_driver_recovers_from_an_exchange_that_was_cut_off(monkeypatch, cycles):
    core = Simulator(ICEBREAKER)
    call = core._bench.call

    def interrupted(*arguments):
        call(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("cnnap_sim.simulator.SLICE", cycles)
        patch.setattr(core._bench, "call", interrupted)
        status(core, Opcode.ECHO, *range(50))
    check_memory(Driver(lambda _: core, "the core"), np.random.default_rng(0))
    assert not core.read(registers.LEFTOVER.address)
    core.close()

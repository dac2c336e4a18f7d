"""What the driver makes of a core that is wrong, or that fails."""

import numpy as np
import pytest

from cnnap import Cmm, DeviceError
from cnnap.devices.driver.driver import Driver
from cnnap.spec import registers
from cnnap.spec.commands import Status
from cnnap.spec.core import ECP5, ICEBREAKER
from cnnap.spec.presets import DOCUMENT, PAPER


class ScriptedCore:
    """Has a core's registers, and answers commands from a list."""

    def __init__(self, core, answers=(), changed=None):
        self.registers = {register.address: value for register, value in (core.constants | (changed or {})).items()}
        self.answers, self.log = list(answers), []

    def read(self, address):
        return self.registers.get(address, 0)

    def write(self, address, value):
        self.log.append((address, value))
        self.registers[address] = value

    def exchange(self, command):
        self.log.append("command")
        if isinstance(answer := self.answers.pop(0), BaseException):
            raise answer
        return np.array(answer, "<u4").tobytes()

    def close(self):
        self.log.append("closed")


def driver_for(core):
    return Driver(lambda _: core, "the board")


@pytest.mark.parametrize(
    ("core", "cause"),
    [
        (ScriptedCore(ECP5, changed={registers.IDENTITY: 5}), "the board is not a cnnap core.*0x00000005"),
        (ScriptedCore(ECP5, changed={registers.VERSION: 99}), "version 99"),
        (ScriptedCore(ICEBREAKER), "only the general memory"),
        (ScriptedCore(ECP5), r"another recogniser \(document\) than this model's \(paper"),
    ],
)
def test_an_unsuitable_core_is_refused(core, cause):
    with pytest.raises(DeviceError, match=cause):
        driver_for(core).prepare(PAPER)
    assert "command" not in core.log


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([Status.TOO_SHORT], "refused the command LOAD_WEIGHTS: the packet ended"),
        ([0xBAD], "status 0xbad"),
        ([1, Status.OK], "with 1 words, not 0"),
        ([], "no status"),
    ],
)
def test_a_bad_answer_is_named_and_sets_no_tag(answer, cause):
    core = ScriptedCore(ICEBREAKER, [answer])
    with pytest.raises(DeviceError, match=cause):
        Cmm(1, 1, driver_for(core)).recall([1])
    assert core.read(registers.WEIGHTS_TAG.address) == 0


def test_an_interrupted_command_is_dropped_before_the_next():
    core = ScriptedCore(ICEBREAKER, [[Status.OK], KeyboardInterrupt(), [1, Status.OK]])
    memory = Cmm(1, 1, driver_for(core))
    with pytest.raises(KeyboardInterrupt):
        memory.recall([1])
    core.log.clear()
    assert memory.recall([1]).all()
    assert core.log == [(registers.CONTROL.address, registers.Control.SOFT_RESET), "command"]


def test_a_core_that_never_runs_out_of_leftovers_is_named():
    core = ScriptedCore(ICEBREAKER, [[Status.DROPPED]] * 9, changed={registers.LEFTOVER: 1})
    with pytest.raises(DeviceError, match="goes on answering"):
        driver_for(core).describe()


def test_a_board_is_described_and_closed_once():
    core = ScriptedCore(ECP5)
    with driver_for(core) as driver:
        assert driver.describe()["recogniser"] == "document"
        driver.prepare(DOCUMENT)
    assert core.log.count("closed") == 1
    with pytest.raises(DeviceError, match="closed"):
        driver.describe()

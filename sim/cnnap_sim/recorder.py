"""A simulated core that notes what crosses its streams."""

from cnnap.devices.driver.driver import Driver
from cnnap.spec.commands import COMMANDS
from cnnap.spec.core import CoreConfig
from cnnap_sim.simulator import Simulator

_TAGS = {command.overwrites.address for command in COMMANDS.values() if command.overwrites}


class Recorder(Simulator):
    """``exchanges`` lists each command with its answer. If it is ``forgetful``, each new device sends every load."""

    def __init__(self, core: CoreConfig, forgetful: bool = False) -> None:
        super().__init__(core)
        self.exchanges: list[tuple[bytes, bytes]] = []
        self._forgetful = forgetful

    def device(self) -> Driver:
        return Driver(lambda _: self, "sim")

    def write(self, address: int, value: int) -> None:
        if not (self._forgetful and address in _TAGS):
            super().write(address, value)

    def exchange(self, command: bytes) -> bytes:
        answer = super().exchange(command)
        self.exchanges.append((bytes(command), answer))
        return answer

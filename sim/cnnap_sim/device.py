"""The ``sim`` device: the driver, on a simulator of whichever core the model needs."""

from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path

from cnnap.devices.driver.driver import Driver
from cnnap.devices.interface import Device
from cnnap.errors import DeviceError
from cnnap.spec.config import Config
from cnnap.spec.core import CoreConfig, core_for, read_core
from cnnap.spec.settings import SettingsError
from cnnap_sim.engines import ENGINES
from cnnap_sim.simulator import Simulator


def open_sim(
    argument: str = "",
    core: str | PathLike[str] | CoreConfig | None = None,
    waveform: str | PathLike[str] | None = None,
) -> Device:
    """``argument`` names the engine. With no ``core``, it simulates the standard one for each model.

    A second core's waveform goes to NAME-2.vcd, and so on.
    """
    engine = argument or "cxxrtl"
    if engine not in ENGINES:
        raise DeviceError(f"there is no simulator {argument!r}; use sim or sim:verilator")
    ENGINES[engine].version()
    numbers = count(1)

    try:
        chosen = None if core is None else read_core(core)
    except SettingsError as error:
        raise DeviceError(str(error)) from None

    @cache
    def simulate(core: CoreConfig) -> Simulator:
        return Simulator(core, engine, _create(Path(waveform), next(numbers)) if waveform else None)

    def connect(config: Config | None) -> Simulator:
        if chosen and config:
            try:
                chosen.check_suits(config)
            except ValueError as error:
                raise DeviceError(str(error)) from None
        return simulate(chosen or core_for(config))

    return Driver(connect, f"sim:{argument}" if argument else "sim")


def _create(waveform: Path, number: int) -> Path:
    """Finds out whether the file can be written before minutes are spent on a build."""
    path = waveform if number == 1 else waveform.with_stem(f"{waveform.stem}-{number}")
    try:
        path.touch()
    except OSError as error:
        raise DeviceError(f"cannot write the waveform to {path}: {error.strerror}") from error
    return path

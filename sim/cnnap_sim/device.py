"""The ``sim`` device: the driver, on a simulator of whichever core the model needs."""

from dataclasses import replace
from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from cnnap.devices.driver.driver import Driver
from cnnap.devices.interface import Device
from cnnap.errors import DeviceError
from cnnap.spec.config import Config
from cnnap.spec.core import CoreConfig, core_for, read_core
from cnnap.spec.settings import SettingsError
from cnnap_sim.engines import ENGINES
from cnnap_sim.simulator import Simulator
from cnnap_sim.waveform import Waveform


def open_sim(
    argument: str = "",
    core: str | PathLike[str] | CoreConfig | None = None,
    waveform: str | PathLike[str] | None = None,
    waveform_cycles: tuple[int, int] | None = None,
    waveform_depth: int | None = None,
) -> Device:
    """``argument`` names the engine. With no ``core``, it simulates the standard one for each model.

    A second core's waveform goes to NAME-2.vcd, and so on.
    """
    engine = argument or "cxxrtl"
    if engine not in ENGINES:
        raise DeviceError(f"there is no simulator {argument!r}; use sim or sim:verilator")
    ENGINES[engine].version()
    recording, numbers = _waveform(waveform, waveform_cycles, waveform_depth), count(1)

    try:
        chosen = None if core is None else read_core(core)
    except SettingsError as error:
        raise DeviceError(str(error)) from None

    @cache
    def simulate(core: CoreConfig) -> Simulator:
        return Simulator(core, engine, _numbered(recording, next(numbers)) if recording else None)

    def connect(config: Config | None) -> Simulator:
        if chosen and config:
            try:
                chosen.check_suits(config)
            except ValueError as error:
                raise DeviceError(str(error)) from None
        return simulate(chosen or core_for(config))

    return Driver(connect, f"sim:{argument}" if argument else "sim")


def _waveform(path: str | PathLike[str] | None, cycles: tuple[int, int] | None, depth: int | None) -> Waveform | None:
    settings: dict[str, Any] = {"cycles": cycles, "depth": depth}
    given = {name: value for name, value in settings.items() if value is not None}
    if not path and given:
        raise DeviceError(f"waveform_{min(given)} needs waveform, the file to write")
    return Waveform(Path(path), **given) if path else None


def _numbered(waveform: Waveform, number: int) -> Waveform:
    path = waveform.path
    return replace(waveform, path=path if number == 1 else path.with_stem(f"{path.stem}-{number}"))

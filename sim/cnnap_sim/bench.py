"""A compiled design and its shim, loaded into this process."""

import ctypes
import json
import weakref
from pathlib import Path
from typing import Any

from cnnap.errors import DeviceError
from cnnap_sim.waveform import Waveform, WaveformFile


class Bench:
    """Calls into the shim release the GIL."""

    def __init__(self, library: Path, waveform: Waveform | None = None) -> None:
        try:
            self._library = ctypes.CDLL(str(library))
        except OSError as error:
            raise DeviceError(f"cannot load the simulator; delete {library} to have it rebuilt: {error}") from error
        self._file: WaveformFile | None = None
        self._library.create.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._library.create())
        self._destroy = weakref.finalize(self, self._library.destroy, self._handle)
        # Another thread may still be running the design when the interpreter exits.
        self._destroy.atexit = False
        if waveform:
            first, end = map(ctypes.c_uint64, waveform.cycles)
            states = self.call("start_waveform", ctypes.c_char_p, first, end, ctypes.c_uint(waveform.depth))
            self._file = WaveformFile(waveform, json.loads(states))

    def call(self, function: str, result: Any, *arguments: Any) -> Any:
        """Calls a function of the shim, whose return value has the ctypes type ``result``."""
        if not self._destroy.alive:
            raise DeviceError("the simulator is closed")
        entry = getattr(self._library, function)
        entry.restype = result
        value = entry(self._handle, *arguments)
        if self._file and function != "take_waveform":
            self._file.add(self.call("take_waveform", ctypes.c_char_p))
        return value

    @property
    def cycles(self) -> int:
        return int(self.call("cycles", ctypes.c_uint64))

    def close(self) -> None:
        if self._file and self._destroy.alive:
            self._file.close(self.cycles)
        self._destroy()

"""A compiled design and its shim, loaded into this process."""

import ctypes
import os
import weakref
from pathlib import Path
from typing import Any

from cnnap.errors import DeviceError


class Bench:
    """Calls into the shim release the GIL."""

    def __init__(self, library: Path, waveform: Path | None = None) -> None:
        try:
            self._library = ctypes.CDLL(str(library))
        except OSError as error:
            raise DeviceError(f"cannot load the simulator; delete {library} to have it rebuilt: {error}") from error
        self._waveform = waveform
        self._library.create.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._library.create(os.fsencode(waveform or "")))
        self._destroy = weakref.finalize(self, self._library.destroy, self._handle)
        # Another thread may still be running the design when the interpreter exits.
        self._destroy.atexit = False

    def call(self, function: str, result: Any, *arguments: Any) -> Any:
        """Calls a function of the shim, whose return value has the ctypes type ``result``."""
        if not self._destroy.alive:
            raise DeviceError("the simulator is closed")
        entry = getattr(self._library, function)
        entry.restype = result
        value = entry(self._handle, *arguments)
        if self._waveform and function != "flush_waveform" and not self.call("flush_waveform", ctypes.c_bool):
            raise DeviceError(f"cannot write the waveform to {self._waveform}")
        return value

    @property
    def cycles(self) -> int:
        return int(self.call("cycles", ctypes.c_uint64))

    def close(self) -> None:
        self._destroy()

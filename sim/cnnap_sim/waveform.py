"""A waveform's settings, and its file: the engine's VCD, with the states of state machines spelt out."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cnnap.errors import DeviceError

DEFAULT_DEPTH = 3
"""The bus, the core and its units. Every level would take gigabytes a page."""
MAX_DEPTH = 32
LAST_CYCLE = (1 << 60) - 1

_SIGNATURE = b"$comment Written by cnnap's simulator. $end\n"
_END_OF_HEADER = b"$enddefinitions $end\n"
_DECLARATION = re.compile(rb"\$scope \w+ (\S+) \$end|(\$upscope) \$end|\$var \w+ +\d+ (\S+) (\S+)[^\n]*\$end")


@dataclass(frozen=True)
class Waveform:
    path: Path
    cycles: tuple[int, int] = (0, LAST_CYCLE)
    """The first cycle recorded and the one after the last, counted from the simulator's start."""
    depth: int = DEFAULT_DEPTH
    """Levels of the hierarchy. 1 is the bus alone."""

    def __post_init__(self) -> None:
        match self.cycles:
            case (int(first), int(end)) if 0 <= first < end <= LAST_CYCLE:
                pass
            case _:
                raise DeviceError(f"a waveform's cycles are (first, end), with 0 <= first < end, not {self.cycles!r}")
        if not isinstance(self.depth, int) or not 1 <= self.depth <= MAX_DEPTH:
            raise DeviceError(f"a waveform's depth is a whole number from 1 to {MAX_DEPTH}, not {self.depth!r}")
        path = self.path
        with _writing(path):
            if path.is_dir() or (path.is_file() and path.stat().st_size and not is_waveform(path)):
                raise DeviceError(f"the waveform would overwrite {path}, which is not an earlier waveform")
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise DeviceError(f"cannot write the waveform to {path}: its folder is missing, or it is read-only")


def is_waveform(path: Path) -> bool:
    """Other simulations write VCD too. Ours is signed, or in release 0.1.0 has our names for the core's ports."""
    with path.open("rb") as file:
        head = file.read(1 << 20)
    has_ports = all(port in head for port in (b" svalid ", b" mlast ", b" araddr "))
    return head.startswith(_SIGNATURE) or (head.lstrip().startswith(b"$") and has_ports)


class WaveformFile:
    """Beside each signal in ``states``, which gives its values' names by its path, it adds a string NAME_name."""

    def __init__(self, waveform: Waveform, states: Mapping[str, Sequence[str]]) -> None:
        self._waveform, self._states = waveform, states
        self._names: dict[bytes, Sequence[str]] = {}
        self._changes: re.Pattern[bytes] | None = None
        self._unwritten = b""
        self._has_header = self._has_cycles = False
        with _writing(waveform.path):
            self._file = waveform.path.open("wb")
        self._write(_SIGNATURE)

    def add(self, text: bytes) -> None:
        text = self._unwritten + text
        if not self._has_header and _END_OF_HEADER in text:
            header, _, text = text.partition(_END_OF_HEADER)
            self._write(self._declare(header) + _END_OF_HEADER)
            self._has_header = True
        whole = text.rfind(b"\n") + 1 if self._has_header else 0
        lines, self._unwritten = text[:whole], text[whole:]
        self._has_cycles |= b"#" in lines
        self._write(self._changes.sub(self._with_name, lines) if self._changes else lines)

    def close(self, cycles: int) -> None:
        with _writing(self._waveform.path):
            self._file.close()
        if not self._has_cycles and (first := self._waveform.cycles[0]):
            message = f"{self._waveform.path} is empty: it was to start at cycle {first:,}, and only {cycles:,} ran"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def _declare(self, header: bytes) -> bytes:
        scopes: list[bytes] = []

        def follow(found: re.Match[bytes]) -> bytes:
            entered, left, code, name = found.groups()
            if entered:
                scopes.append(entered)
            elif left:
                scopes.pop()
            # The engines differ in the scopes that they put round the core.
            elif names := self._states.get(b".".join([*scopes, name]).decode().partition("core.")[2]):
                self._names[code] = names
                return found[0] + b"\n$var string 1 state:%b %b_name $end" % (code, name)
            return found[0]

        header = _DECLARATION.sub(follow, header)
        if self._names:
            codes = b"|".join(map(re.escape, self._names))
            self._changes = re.compile(rb"^(?:b([01]+) |([01]))(%b)$" % codes, re.MULTILINE)
        return header

    def _with_name(self, change: re.Match[bytes]) -> bytes:
        word, bit, code = change.groups()
        return change[0] + b"\ns%b state:%b" % (self._names[code][int(word or bit, 2)].encode(), code)

    def _write(self, text: bytes) -> None:
        with _writing(self._waveform.path):
            self._file.write(text)
            self._file.flush()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeviceError(f"cannot write the waveform to {path}: {error.strerror}") from error

"""Reads the TOML files that describe cores and boards."""

import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

STANDARD = Path(__file__).with_name("standard")
"""The cores and boards that have names."""

Keys = Mapping[str, "type | Keys"]
"""The type of each key that a table may have, or the keys of a table within it."""

_LARGEST_FILE = 1 << 16
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


class SettingsError(ValueError):
    """The message is one line that names the file and the cause."""


def locate(kind: str, given: str | os.PathLike[str], names: Collection[str], folder: Path = Path()) -> Path:
    """The file of the standard core or board that has this name, or else the file at this path from ``folder``."""
    if not isinstance(given, str | os.PathLike):
        raise SettingsError(f"a {kind} is a name or the path of a TOML file, not {given!r}")
    if given in names:
        return STANDARD / f"{kind}s" / f"{given}.toml"
    path = folder / given
    if path.suffix != ".toml" and not os.path.lexists(path):
        listed = ", ".join(names)
        raise SettingsError(f"there is no {kind} {str(given)!r}; the {kind}s are {listed}, or give a TOML file")
    return path


@contextmanager
def reading(path: Path, keys: Keys | None) -> Iterator[dict[str, Any]]:
    """The file's table, with its keys and their types checked. A ValueError in the block is blamed on the file."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise ValueError(f"not a file of settings: it has over {_LARGEST_FILE:,} bytes")
        table = tomllib.loads(content.decode("utf-8-sig"))
        if keys:
            _check(table, keys, "")
        yield table
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SettingsError(f"{path}: not TOML: {error}") from error
    except ValueError as error:
        raise SettingsError(f"{path}: {error}") from error


def has_key(path: Path, key: str) -> bool:
    with reading(path, None) as table:
        return key in table


def required(table: Mapping[str, Any], name: str) -> Any:
    """The value of a key such as ``serial.baud``."""
    value: Any = table
    for key in name.split("."):
        if key not in value:
            raise ValueError(f"{name} is missing")
        value = value[key]
    return value


def _check(table: Mapping[str, Any], keys: Keys, prefix: str) -> None:
    for key, value in table.items():
        if key not in keys:
            raise ValueError(f"there is no setting {prefix + key!r}; {_hint(key, keys, prefix)}")
        kind = keys[key]
        if isinstance(kind, type):
            if type(value) is not kind and (kind, type(value)) != (float, int):
                raise ValueError(f"{prefix}{key} is {value!r}, but must be {_KINDS[kind]}")
        elif isinstance(value, dict):
            _check(value, kind, f"{prefix}{key}.")
        else:
            raise ValueError(f"{prefix}{key} is {value!r}, but must be a table, headed [{prefix}{key}]")


def _hint(key: str, keys: Keys, prefix: str) -> str:
    for name, kind in keys.items():
        if not isinstance(kind, type) and key in kind:
            return f"it belongs under [{prefix}{name}]"
    if prefix:
        return f"[{prefix[:-1]}] takes {', '.join(keys)}, and keys of no table go above the first heading"
    return f"the settings are {', '.join(keys)}"

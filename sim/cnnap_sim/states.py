"""Carries the names of a design's states into its compiled simulator, which is all that a warm start has."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

_COMMENT = "# states: "


def with_state_names(rtlil: str, paths: Mapping[Any, tuple[str, ...]]) -> str:
    """Adds a comment that lists them, by each state register's path within the core."""
    states = {
        ".".join(path[2:]): list(_names(signal.decoder))
        for signal, path in paths.items()
        if signal.name.endswith("fsm_state") and signal.decoder
    }
    return f"{_COMMENT}{json.dumps(states)}\n{rtlil}"


def states_header(rtlil: str) -> str:
    """C++ that holds the same as JSON."""
    comment = re.match(f"{_COMMENT}(.*)", rtlil)
    return f'static const char STATE_NAMES[] = R"json({comment[1] if comment else "{}"})json";\n'


def _names(decoder: Any) -> Iterator[str]:
    """Amaranth's decoder gives NAME/NUMBER, and fails after the last state."""
    with suppress(KeyError):
        for number in count():
            yield "_".join(decoder(number).rpartition("/")[0].split())

"""Several devices as one."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from itertools import pairwise
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.flight import in_flight, waiting
from cnnap.devices.interface import (
    Bank,
    Device,
    Labelling,
    NPoint,
    PartTable,
    Peaks,
    Pixels,
    RowLists,
    Traits,
    Vocabulary,
    Willshaw,
    open_device,
)
from cnnap.errors import DeviceWarning, InputError, LinkError
from cnnap.spec.config import Config

_Result = TypeVar("_Result")


def _warn(message: str) -> None:
    warnings.warn(message, DeviceWarning, stacklevel=1)


def open_devices(names: Sequence[str], *, note: Callable[[str], None] = _warn, **options: Any) -> Device:
    """Opens devices that share the work, and give what any one of them would.

    A board that is missing, or fails later, is left out for as long as another device remains, and ``note`` is told.
    """
    if isinstance(names, str) or not isinstance(names, Sequence) or not names:
        raise InputError(f"devices are a list of one or more names, such as ['udp:a', 'udp:b'], not {names!r}")
    if len(names) == 1:
        return open_device(names[0], **options)
    members, failures = [], []
    with ExitStack() as stack:
        for name in names:
            try:
                members.append(stack.enter_context(open_device(name, **options)))
            except LinkError as error:
                failures.append(str(error))
        if not members:
            raise LinkError("; and ".join(failures))
        for failure in failures:
            note(f"going on without {failure}")
        stack.pop_all()
    array = Array(members, note)
    if failures:  # Or each worker process would seek the missing boards again.
        array.traits = replace(array.traits, exclusive=True)
    return array


class Array(Device):
    """Each call goes to the member that has least to do. No call depends on an earlier one, so any member will do."""

    def __init__(self, members: Sequence[Device], note: Callable[[str], None]) -> None:
        self._members, self._note = members, note
        self._calls = dict.fromkeys(members, 0)  # in progress, on each member that works; the latest chosen comes last
        self._counted: dict[Device, dict[str, int]] = {}
        self._lock = Lock()
        self.traits = Traits(
            on_host=all(member.traits.on_host for member in members),
            exclusive=any(member.traits.exclusive for member in members),
            in_flight=sum(member.traits.in_flight for member in members),
        )

    def scan(self, vocabulary: Vocabulary, banks: Sequence[Bank], tops: Sequence[Pixels]) -> list[Peaks]:
        def scan_share(share: Sequence[Pixels]) -> list[Peaks]:
            return self._on_any(lambda member: member.scan(vocabulary, banks, share))

        count = max(min(len(tops), len(self._calls)), 1)
        shares = (tops[first:end] for first, end in pairwise(len(tops) * n // count for n in range(count + 1)))
        return [peaks for share in in_flight(scan_share, shares, count) for peaks in share]

    def words(self, vocabulary: Vocabulary, top: Pixels, levels: int) -> list[NDArray[np.uint16]]:
        return self._on_any(lambda member: member.words(vocabulary, top, levels))

    def votes(self, vocabulary: Vocabulary, bank: Bank, top: Pixels) -> list[NDArray[np.uint16]]:
        return self._on_any(lambda member: member.votes(vocabulary, bank, top))

    def verify(self, vocabulary: Vocabulary, jobs: Sequence[tuple[PartTable, Pixels]]) -> list[Labelling]:
        return self._on_any(lambda member: member.verify(vocabulary, jobs))

    def train(self, weights: NDArray[np.uint8], inputs: RowLists, outputs: NDArray[np.uint8]) -> None:
        # Training only sets bits, so what a failed member had done can be done again.
        self._on_any(lambda member: member.train(weights, inputs, outputs))

    def sums(self, weights: NDArray[np.uint8], columns: int, inputs: RowLists) -> NDArray[np.uint16]:
        return self._on_any(lambda member: member.sums(weights, columns, inputs))

    def recall(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> NDArray[np.bool_]:
        return self._on_any(lambda member: member.recall(weights, columns, inputs, threshold))

    def recall_lists(
        self, weights: NDArray[np.uint8], columns: int, inputs: RowLists, threshold: Willshaw | NPoint
    ) -> RowLists:
        return self._on_any(lambda member: member.recall_lists(weights, columns, inputs, threshold))

    def strongest(self, weights: NDArray[np.uint8], inputs: RowLists, levels: NDArray[np.uint16]) -> NDArray[np.int32]:
        return self._on_any(lambda member: member.strongest(weights, inputs, levels))

    def describe(self) -> dict[str, str]:
        facts = self._on_each(lambda member: member.describe()).values()
        names = dict.fromkeys(name for own in facts for name in own)
        return {name: "; ".join(dict.fromkeys(own[name] for own in facts if name in own)) for name in names}

    def prepare(self, config: Config) -> None:
        self._on_each(lambda member: member.prepare(config))

    def counters(self) -> dict[str, int]:
        """A member that has failed counts for what it last said."""
        self._counted |= self._on_each(lambda member: member.counters())
        totals: Counter[str] = Counter()
        for counts in self._counted.values():
            totals.update(counts)
        return dict(totals)

    def close(self) -> None:
        self._note = lambda _: None  # Calls that are cut short now are no news.
        with ExitStack() as stack:
            for member in self._members:
                stack.callback(member.close)

    def _on_any(self, call: Callable[[Device], _Result]) -> _Result:
        while True:
            with self._lock:
                member = min(self._calls, key=lambda each: self._calls[each] / each.traits.in_flight)
                self._calls[member] = self._calls.pop(member) + 1
            try:
                with waiting() if member.traits.on_host else nullcontext():
                    return call(member)
            except LinkError as error:
                self._leave_out(member, error)
            finally:
                with self._lock:
                    if member in self._calls:
                        self._calls[member] -= 1

    def _on_each(self, call: Callable[[Device], _Result]) -> dict[Device, _Result]:
        results = {}
        for member in self._members:
            try:
                if member in self._calls:
                    results[member] = call(member)
            except LinkError as error:
                self._leave_out(member, error)
        return results

    def _leave_out(self, member: Device, error: LinkError) -> None:
        with self._lock:
            if member not in self._calls:
                return
            if len(self._calls) == 1:
                raise error
            del self._calls[member]
        self._note(f"{error}; its pages go to the other devices")

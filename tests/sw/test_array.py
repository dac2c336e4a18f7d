"""Several devices as one, and several pages in flight."""

import threading
import time
from itertools import count

import numpy as np
import pytest

import cnnap
from cnnap.devices.array import Array
from cnnap.devices.flight import MOST_PIXELS, batches, in_flight, waiting
from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Traits
from cnnap.errors import LinkError
from cnnap.pages import Page
from emulation import closed_port
from scenes import MARKS, letter, model


class Member(CpuDevice):
    """Fails with ``error`` once it has been called ``calls`` times."""

    traits = Traits(exclusive=True, in_flight=2)

    def __init__(self, calls=None, error=LinkError):
        self.calls, self.limit, self.error = 0, calls, error

    def scan(self, *job):
        self._use()
        return super().scan(*job)

    def verify(self, *job):
        self._use()
        return super().verify(*job)

    def _use(self):
        self.calls += 1
        if self.limit is not None and self.calls > self.limit:
            raise self.error("the member failed")


@pytest.fixture(scope="module")
def pages():
    return [Page(letter((ink, 200, 100), seed=seed)[0]) for seed, ink in enumerate(MARKS.values())]


@pytest.mark.parametrize("calls", [None, 0, 3])
def test_members_share_the_work_and_take_over_from_one_that_fails(pages, calls):
    members, notes = [Member(calls), Member()], []
    expected = model().find_pages(pages)
    assert all(expected) and model().find_pages(pages, device=Array(members, notes.append)) == expected
    assert all(member.calls for member in members)
    assert notes == ["the member failed; its pages go to the other devices"] * (calls is not None)


def test_the_last_failure_and_any_refusal_are_errors(pages):
    with pytest.raises(LinkError):
        model().find(pages, device=Array([Member(1), Member(2)], lambda _: None))
    with pytest.raises(cnnap.DeviceError):
        model().find(pages, device=Array([Member(0, cnnap.DeviceError), Member()], pytest.fail))


def test_a_missing_board_is_left_out_with_a_warning_but_a_bad_name_is_refused():
    missing = closed_port()
    with pytest.warns(cnnap.DeviceWarning, match=f"going on without {missing}"):
        device = cnnap.open_devices([missing, "cpu"])
    memory = cnnap.Cmm(3, 3, device)
    memory.train([1, 0, 0], [0, 1, 0])
    np.testing.assert_equal(memory.recall([1, 0, 0]), [0, 1, 0])
    with pytest.raises(cnnap.DeviceError, match=r"nothing answers.*; and .*nothing answers"):
        cnnap.open_devices([missing, missing])
    with pytest.raises(cnnap.DeviceError, match="not of the form"):
        cnnap.open_devices(["cpu", "udp:"])
    for names in ("cpu", [], None):
        with pytest.raises(cnnap.InputError, match="list of one or more names"):
            cnnap.open_devices(names)


def test_waits_overlap_while_work_takes_turns_and_keeps_its_order():
    together, working = threading.Barrier(3, timeout=30), []

    def work(number):
        with waiting():
            together.wait()
            time.sleep((2 - number % 3) / 200)
        working.append(number)
        time.sleep(0.002)
        return working.pop(), len(working)

    assert list(in_flight(work, range(12), threads=3)) == [(number, 0) for number in range(12)]


def test_a_batch_ends_early_once_its_pages_are_large():
    sizes = [1, 2, 3, 4, MOST_PIXELS, 5]
    assert list(batches(sizes, 3, lambda size: size)) == [[1, 2, 3], [4, MOST_PIXELS], [5]]


@pytest.mark.parametrize(("pixels", "most_ahead"), [(0, 8), (MOST_PIXELS // 2, 3)])
def test_only_a_few_items_are_taken_ahead(pixels, most_ahead):
    items = count()
    results = in_flight(lambda number: time.sleep(0.05 * (number == 0)), items, 4, lambda _: pixels)
    next(results)
    assert next(items) <= most_ahead
    results.close()

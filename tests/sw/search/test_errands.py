from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Traits
from cnnap.pages import Page
from scenes import MARKS, letter, model


class Counting(CpuDevice):
    def __init__(self, traits):
        self.traits, self.calls = traits, []

    def verify(self, vocabulary, jobs):
        self.calls.append(len(jobs))
        return super().verify(vocabulary, jobs)


def test_pages_on_a_link_share_their_waits_and_give_what_each_would_alone():
    marks = list(MARKS.values())
    pages = [Page(letter(*((marks[n], 100 + 350 * n, 60) for n in range(count)))[0]) for count in (1, 0, 4, 2)]
    alone, linked = Counting(Traits()), Counting(Traits(in_flight=2))
    found = model().find_pages(pages, device=linked)

    assert [len(own) for own in found] == [1, 0, 4, 2]
    assert found == model().find_pages(pages, device=alone)
    assert sum(linked.calls) == len(alone.calls) and linked.calls[0] >= 3


class Cramped(CpuDevice):
    traits = Traits(in_flight=2)

    def scan(self, vocabulary, banks, tops):
        if len(tops) > 1:
            raise MemoryError
        return super().scan(vocabulary, banks, tops)


def test_pages_that_do_not_fit_in_memory_together_are_searched_one_by_one():
    pages = [Page(letter((mark, 100, 60))[0]) for mark in list(MARKS.values())[:3]]
    assert model().find(pages, device=Cramped()) == model().find(pages) != []

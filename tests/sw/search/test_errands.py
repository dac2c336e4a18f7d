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

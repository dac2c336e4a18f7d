"""Runs several pages' checks in step, so that their jobs go to a device together.

Which job a page needs next depends on its last answer. To wait for each one alone costs the host more than the job.
"""

from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from cnnap.devices.interface import Device, Labelling, PartTable, Pixels, Vocabulary

_Result = TypeVar("_Result")

Errand = Generator[tuple[PartTable, Pixels], Labelling, _Result]
"""Yields each job for the mesh, and is sent its labelling."""


def run_errands(device: Device, vocabulary: Vocabulary, errands: Sequence[Errand[_Result]]) -> list[_Result]:
    results: dict[Errand[_Result], _Result] = {}
    answers: dict[Errand[_Result], Any] = dict.fromkeys(errands)
    while answers:
        jobs = {}
        for errand, answer in answers.items():
            try:
                jobs[errand] = errand.send(answer)
            except StopIteration as end:
                results[errand] = end.value
        answers = dict(zip(jobs, device.verify(vocabulary, list(jobs.values())), strict=True)) if jobs else {}
    return [results[errand] for errand in errands]

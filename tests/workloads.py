"""Jobs small enough for the slowest simulator, which use every command and check it against the golden model."""

import numpy as np
from numpy.testing import assert_array_equal

from cnnap import Cmm, NPoint, open_device
from cores import random_bank, random_pixels, random_vocabulary
from mesh_jobs import job_for


def assert_all_equal(found, expected):
    assert len(found) == len(expected)
    for one, other in zip(found, expected, strict=True):
        assert_array_equal(one, other, strict=True)


def assert_same_labellings(found, expected):
    assert [labelling.rounds for labelling in found] == [labelling.rounds for labelling in expected]
    assert_all_equal([labelling.parts for labelling in found], [labelling.parts for labelling in expected])


def check_memory(device, rng):
    inputs, outputs = rng.random((3, 12)) < 0.3, rng.random((3, 40)) < 0.2
    results = []
    for memory in (Cmm(12, 40, device), Cmm(12, 40)):
        memory.train(inputs, outputs)
        results.append(
            [memory.weights, memory.sums(inputs), memory.recall(inputs), memory.recall(inputs[0], NPoint(5))]
        )
    assert all(result.any() for result in results[1])
    assert_all_equal(*results)


def check_recogniser(device, config, rng):
    cpu, vocabulary, bank = open_device("cpu"), random_vocabulary(config, rng), random_bank(config, rng, 2)
    top, job = random_pixels((17, 24), config.pyramid.page_bits, rng), job_for(vocabulary, (3, 3), rng)
    for method, arguments in (("words", (top, 2)), ("votes", (bank, top[:9])), ("scan", ([bank], [top]))):
        expected = getattr(cpu, method)(vocabulary, *arguments)
        assert expected[0].view(np.uint8).any()
        assert_all_equal(getattr(device, method)(vocabulary, *arguments), expected)
    assert_same_labellings(device.verify(vocabulary, [job]), cpu.verify(vocabulary, [job]))

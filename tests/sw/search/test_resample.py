import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cnnap.search.resample import resample

ratios = st.floats(0.3, 12) | st.sampled_from([1.0, 2.0, 80.0])


def shares(length, ratio):
    """[output, input]: how much of each output each input covers."""
    starts, inputs = np.arange(max(round(length / ratio), 1))[:, None] * ratio, np.arange(length)
    return (np.minimum(starts + ratio, inputs + 1) - np.maximum(starts, inputs)).clip(0) / ratio


@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 400), ratios, ratios, st.sampled_from([1, 255]))
def test_each_output_is_the_mean_of_what_it_covers(seed, height, width, along, down, full):
    ink = np.random.default_rng(seed).integers(0, full + 1, (height, width)).astype(np.uint8)
    expected = shares(height, down) @ (ink * (255 / full)) @ shares(width, along).T
    np.testing.assert_allclose(resample(ink, full, (along, down)), expected, atol=6)

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cnnap.marks.recipe import Despeckling
from cnnap.search.speckle import clear_specks


@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 12), st.sampled_from([1, 2, 4]), st.floats(0, 0.05))
def test_a_square_is_cleared_only_if_there_is_little_ink_round_it(seed, height, beats, bits, density):
    rng, shape, settings = np.random.default_rng(seed), (height, 8 * beats), Despeckling()
    pixels = (rng.integers(1, 2**bits, shape) * (rng.random(shape) < density)).astype(np.uint8)
    pixels[: rng.integers(height), : rng.integers(12)] = 2**bits - 1
    squares = np.pad(pixels, ((0, -height % 8), (0, 0))).reshape(-1, 8, beats, 8).sum((1, 3), np.float32)
    around = cv2.boxFilter(np.pad(squares, 1), -1, (3, 3), normalize=False)[1:-1, 1:-1]
    expected = pixels * (around > settings.speck * (2**bits - 1)).repeat(8, 0).repeat(8, 1)[:height]

    clear_specks(pixels, bits, settings)
    np.testing.assert_array_equal(pixels, expected)

import json
import subprocess
import sys
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import cnnap
import oracles
from cnnap import Adam, Cmm, InputError, ModelError, NPoint, Willshaw


def n_point_patterns(rng, count, bits, points):
    return rng.permuted(np.tile(np.arange(bits) < points, (count, 1)), axis=1)


@given(st.integers(1, 70), st.integers(1, 600), st.integers(0, 6), st.integers(0, 2**32))
def test_cmm_equals_the_dense_definition(inputs, outputs, count, seed):
    rng = np.random.default_rng(seed)
    x, y, cues = (rng.random((count, bits)) < 0.3 for bits in (inputs, outputs, inputs))
    memory = Cmm(inputs, outputs)
    memory.train(x, y)

    weights = x.T @ y
    sums, points = cues.astype(int) @ weights, int(rng.integers(1, outputs + 1))
    strongest = np.zeros(sums.shape, bool)
    np.put_along_axis(strongest, oracles.strongest(sums, points), True, -1)
    assert_array_equal(memory.weights, weights)
    assert memory.fill == pytest.approx(weights.mean())
    assert_array_equal(memory.sums(cues), sums)
    assert_array_equal(memory.recall(cues), sums >= np.maximum(cues.sum(1, keepdims=True), 1))
    assert_array_equal(memory.recall(cues, Willshaw(2)), sums >= 2)
    assert_array_equal(memory.recall(cues, NPoint(points)), strongest)


@pytest.mark.parametrize("pairs", [3000, 5000])
def test_fill_and_errors_follow_willshaw(pairs):
    bits, points, rng = 1024, 12, np.random.default_rng(pairs)
    x, y = (n_point_patterns(rng, pairs, bits, points) for _ in range(2))
    memory = Cmm(bits, bits)
    memory.train(x, y)
    assert memory.fill == pytest.approx(1 - (1 - (points / bits) ** 2) ** pairs, rel=0.01)

    # Half a cue makes errors common enough to count. A column that k pairs use has a fill of its own.
    cue_points, used = points // 2, points / bits
    cues = x & (x.cumsum(1) <= cue_points)
    recalled = memory.recall(cues)
    assert recalled[y].all()
    error_rate = recalled[~y].mean()
    by_column = sum(
        comb(pairs, k) * used**k * (1 - used) ** (pairs - k) * (1 - (1 - used) ** k) ** cue_points for k in range(120)
    )
    assert error_rate == pytest.approx(by_column, rel=0.1)
    assert 1 < error_rate / memory.fill**cue_points < 1.5


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_a_single_pattern_of_any_type(dtype):
    memory = Cmm(4, 3)
    memory.train(np.array([1, 0, 1, 0], dtype), [0, 1, 1])
    assert memory.recall(np.array([1, 0, 0, 0], dtype)).tolist() == [False, True, True]
    assert memory.sums(np.array([[1, 1], [0, 0], [1, 0], [0, 1]], dtype).T).tolist() == [[0, 2, 2], [0, 1, 1]]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda memory: memory.train([1, 0], [1, 0]), r"input patterns must have the shape \(3,\)"),
        (lambda memory: memory.train([[1, 0, 1]] * 2, [[1, 0]]), "2 input patterns but 1 output"),
        (lambda memory: memory.train([1, 0, 1], [255, 0]), "output patterns must hold only zeros and ones"),
        (lambda memory: memory.train([[1, 0, 1], [1]], [1, 0]), "differ in length"),
        (lambda memory: memory.recall([1, np.nan, 0]), "only zeros and ones"),
        (lambda memory: memory.recall(np.array([2, 0, 0], np.uint8)), "only zeros and ones"),
        (lambda memory: memory.recall(["1", "0", "0"]), "only zeros and ones"),
        (lambda memory: memory.recall([1, 0, 0], NPoint(3)), "points of a threshold must be .* 1 to 2"),
        (lambda memory: memory.recall([1, 0, 0], Willshaw(-1)), "level of a threshold"),
        (lambda memory: memory.recall([1, 0, 0], 2), "a Willshaw or an NPoint"),
        (lambda _: Cmm(0, 4), "inputs must be a whole number"),
        (lambda _: Cmm(4, 2.5), "outputs must be a whole number"),
        (lambda _: Cmm(4, 4, 0), "open_device"),
        (lambda _: Cmm(70_000, 1).sums(np.ones(70_000)), "70000 bits set"),
        (lambda _: Adam(8, 8, code_bits=4, points=5), "points must be"),
        (lambda _: Adam(8, 8, tuple_bits=40), "tuple_bits must be"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, cause):
    memory = Cmm(3, 2)
    with pytest.raises(InputError, match=cause):
        call(memory)
    assert memory.fill == 0


def test_adam_restores_noisy_images():
    rng = np.random.default_rng(0)
    images = rng.random((40, 255)) < 0.5
    memory = Adam(255, 255)
    memory.train(images, images)
    assert_array_equal(memory.recall(images ^ (rng.random(images.shape) < 0.1)), images)
    assert_array_equal(memory.recall(images[3]), images[3])


def test_adam_learns_the_same_in_any_order_and_nothing_from_repeats():
    rng = np.random.default_rng(1)
    x, y = rng.random((10, 64)) < 0.5, rng.random((10, 20)) < 0.5
    together, singly, reseeded = Adam(64, 20), Adam(64, 20), Adam(64, 20, seed=1)
    together.train(x, y)
    reseeded.train(x, y)
    for n in [*range(9, -1, -1), 4]:
        singly.train(x[n], y[n])
    assert_array_equal(singly.first.weights, together.first.weights)
    assert_array_equal(singly.second.weights, together.second.weights)
    assert (reseeded.first.weights != together.first.weights).any()


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array, sparse.coo_array, sparse.lil_matrix])
@pytest.mark.parametrize("element", [bool, np.int8, float])
def test_sparse_patterns_give_the_same_results_sparsely(form, element, monkeypatch):
    monkeypatch.setattr("cnnap.memories.cmm._PIECE_BYTES", 300)
    monkeypatch.setattr("cnnap.devices.interface._DENSE_CELLS", 300)
    rng = np.random.default_rng(0)
    x, y, cues = (rng.random((9, bits)) < 0.2 for bits in (30, 70, 30))
    cues[[0, 4, 8]] = False
    dense, memory = Cmm(30, 70), Cmm(30, 70)
    dense.train(x, y)
    memory.train(form(x.astype(element)), form(y.astype(element)))
    assert_array_equal(memory.weights, dense.weights)
    for batch in (cues, cues[:0], cues[:1]):
        given = form(batch.astype(element))
        pairs = [(memory.sums(given), dense.sums(batch))]
        pairs += [(memory.recall(given, each), dense.recall(batch, each)) for each in (None, Willshaw(0), NPoint(4))]
        for found, expected in pairs:
            assert found.format == "csr" and sparse.isspmatrix(found) == sparse.isspmatrix(given)
            assert_array_equal(found.toarray(), expected, strict=True)


def test_one_sparse_pattern_stored_zeros_and_repeats():
    memory = Cmm(4, 3)
    memory.train(sparse.coo_array(np.array([0, 1, 1, 0])), [1, 0, 1])
    assert memory.recall(sparse.coo_array(np.array([0, 1, 0, 0]))).toarray().tolist() == [True, False, True]
    with_a_zero = sparse.csr_array(([0, 1], [3, 1], [0, 2]), (1, 4))
    assert memory.recall(with_a_zero).nnz == 2
    assert with_a_zero.indices.tolist() == [3, 1]
    with pytest.raises(InputError, match="only zeros and ones"):
        memory.recall(sparse.csr_array(([1, 1], [1, 1], [0, 2]), (1, 4)))
    with pytest.raises(InputError, match=r"shape \(4,\)"):
        memory.recall(sparse.csr_array((2, 5)))
    adam, images = Adam(16, 16), sparse.csr_array(np.tri(16)[::5])
    adam.train(images, images)
    assert (adam.recall(images) != images).nnz == 0


def test_dense_patterns_need_no_scipy():
    script = "import sys, cnnap; sys.modules['scipy'] = None; m = cnnap.Cmm(1, 1); m.train([1], [1]); m.recall([1])"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


@pytest.mark.parametrize("kind", [Cmm, Adam])
def test_a_saved_memory_recalls_and_learns_the_same(kind, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "memory"
    x, y = rng.random((8, 37)) < 0.3, rng.random((8, 21)) < 0.3
    memory = Cmm(37, 21) if kind is Cmm else Adam(37, 21, tuple_bits=3, code_bits=99, points=3, seed=5)
    memory.train(x[:4], y[:4])
    memory.save(path)
    with cnnap.open_device("cpu") as device:
        loaded = kind.load(path, device)
        assert (loaded if kind is Cmm else loaded.second).device is device
        for each in (memory, loaded):
            each.train(x[4:], y[4:])
        assert loaded.fill == memory.fill
        assert_array_equal(loaded.recall(x), memory.recall(x))
    with pytest.raises(ModelError, match=f"saved by {kind.__name__}"):
        (Adam if kind is Cmm else Cmm).load(path)
    with pytest.raises(ModelError, match="cannot write the memory"):
        memory.save(tmp_path / "absent" / "memory")

    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole.replace(b"NUMPY", b"")[40:]):
        path.write_bytes(content)
        with pytest.raises(ModelError, match="damaged"):
            kind.load(path)


@pytest.mark.parametrize(
    ("header", "weights", "cause"),
    [
        ({"format": 2}, np.zeros((2, 1), np.uint8), "upgrade cnnap"),
        ({}, np.array([[None], [None]]), "damaged"),
        ({}, np.zeros((1, 1), np.uint8), "does not suit"),
        ({}, np.full((2, 1), 8, np.uint8), "beyond the last column"),
        ({"sizes": {"inputs": -1, "outputs": 3}}, np.zeros((2, 1), np.uint8), "damaged.*inputs"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(header, weights, cause, tmp_path):
    header = {"format": 1, "kind": "Cmm", "sizes": {"inputs": 2, "outputs": 3}} | header
    np.savez(tmp_path / "a.npz", memory=json.dumps(header).encode(), weights=weights)
    with pytest.raises(ModelError, match=cause):
        Cmm.load(tmp_path / "a.npz")


def test_a_file_cannot_choose_its_device(tmp_path):
    Adam(8, 4).save(tmp_path / "adam.npz")
    arrays = dict(np.load(tmp_path / "adam.npz"))
    header = json.loads(arrays["memory"].item())
    header["sizes"]["device"] = "nosuchkind"
    np.savez(tmp_path / "adam.npz", **{**arrays, "memory": json.dumps(header).encode()})
    with pytest.raises(ModelError, match="damaged"):
        Adam.load(tmp_path / "adam.npz")


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    Cmm(2, 3).save(tmp_path / "memory")

    def interrupted(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez_compressed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Cmm(4, 5).save(tmp_path / "memory")
    assert Cmm.load(tmp_path / "memory").outputs == 3 and len(list(tmp_path.iterdir())) == 1

"""Every size, layout and dtype gives the same answer, and no call strays from its arrays."""

import inspect
import itertools
import sys

import numpy as np
import pytest

import linclass as lc
from buffers import LAYOUTS, Fenced
from hard_inputs import small_integers
from routes import assert_same, both_calls

FLOATS = [np.float32, np.float64]
NARROW_TYPES = ["bool", "int8", "uint8", "int16", "uint16", "float16", "float32"]
WIDE_TYPES = ["int32", "uint32", "int64", "uint64", "float64"]


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


def expectations(X, weights, bias):
    """For small integers, which float64 scores without rounding."""
    weights = weights.astype(np.float64)
    scores = X.astype(np.float64) @ weights.T + bias
    return {
        "scores": scores,
        "predict": scores.argmax(axis=-1) if weights.ndim == 2 else np.where(scores < 0, -1, 1),
        "distance": scores / np.linalg.norm(weights, axis=-1),
    }


def check(X, weights, bias, make_out=lambda like: None):
    for name, expected in expectations(X, weights, bias).items():
        for caller, call in both_calls(name, weights, bias).items():
            context = name, caller, X.shape, X.strides, X.dtype, weights.shape, weights.strides
            result = call(X)
            if (out := make_out(result)) is not None:
                result = call(X, out=out)
            if name == "distance":
                assert result.shape == expected.shape, context
                assert (abs(result - expected) <= 1e-6 * abs(expected)).all(), context
            else:
                assert_same(result, expected, context)


def check_shape(rows, features, classes, dtype, place=lambda *arrays: arrays, **options):
    """One class stands for a binary model."""
    X, weights, bias = place(*small_integers(rows, features, classes, dtype))
    check(X, *((weights[0], bias[0]) if classes == 1 else (weights, bias)), **options)


RAGGED = {
    "rows": [
        (rows, features, classes)
        for rows in [*range(1, 35), *around(48, 64, 96, 192)]
        for features, classes in [(3, 1), (40, 3), (5, 7), (26, 100)]
    ],
    "features": [
        (rows, features, classes)
        for features in [*range(1, 35), *around(64, 128, 256, 512, 1024, 2048)]
        for rows, classes in [(1, 3), (19, 1), (19, 5), (7, 35)]
    ],
    "classes": [
        (rows, features, classes)
        for classes in [*range(1, 35), *around(48, 64, 96, 128, 256, 400, 448)]
        for rows, features in [(1, 33), (5, 3), (37, 9), (35, 70)]
    ],
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("axis", RAGGED)
def test_ragged_sizes_against_guard_pages(isa, dtype, axis):
    *fences, out_fence = (Fenced() for _ in range(4))
    # Seven placements for four shapes a size, so that each shape meets each placement.
    placements = itertools.cycle(
        [(True, "C"), (True, "F")] * 2 + [(False, "C"), (False, "F"), (True, "C")]
    )
    for shape, (at_end, order) in zip(RAGGED[axis], placements, strict=False):

        def place(*arrays, at_end=at_end, order=order):
            return [f.copy(array, at_end, order) for f, array in zip(fences, arrays, strict=True)]

        def make_out(like, at_end=at_end):
            return out_fence.copy(np.full_like(like, 77), at_end)

        check_shape(*shape, dtype, place, make_out=make_out)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
def test_ragged_columns_are_not_read_past_the_last(isa, dtype):
    fence = Fenced()
    # Just past whole blocks of features, so that little follows the block before the last.
    for rows, features, classes in itertools.product([3, 9, 67, 259], [17, 81, 257], [1, 3, 9]):
        X, weights, bias = small_integers(rows, features, classes, np.float32)
        X = fence.copy(abs(X).astype(dtype), at_end=True, order="F")
        check(X, *((weights[0], bias[0]) if classes == 1 else (weights, bias)))


@pytest.mark.parametrize("seed", range(3))
def test_random_shapes_layouts_and_types(isa, threads, seed):
    rng = np.random.default_rng([seed, threads, lc.available_isas().index(isa)])
    layouts = list(LAYOUTS.values())
    types = ["float32"] * 4 + ["float64"] * 3 + ["float16", "int8", "int64"]
    for _ in range(25):
        shape = np.exp(rng.uniform(0, np.log([3000, 3000, 600]))).astype(int)
        while shape.prod() > 3e6:
            shape[rng.choice(np.flatnonzero(shape > 1))] //= 2

        def place(*arrays):
            return [rng.choice(layouts)(array.astype(rng.choice(types))) for array in arrays]

        check_shape(*shape, np.int8, place)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(isa, layout):
    move = LAYOUTS[layout]
    for dtype in FLOATS:
        X, weights = np.array([[1, 2], [3, 4]], dtype), np.array([1, 10], dtype)
        assert_same(lc.scores(move(X), move(weights)), [21, 43])
        for shape in [(70, 37, 1), (70, 5, 6), (3, 37, 20), (50, 37, 120)]:
            check_shape(*shape, dtype, lambda *arrays: map(move, arrays))


def test_rows_that_share_memory(isa):
    line, weights, bias = small_integers(1, 200, 5, np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(line[0], 20)
    repeated = [
        np.broadcast_to(part, (50, 20)) for part in (windows[0], windows[:50, :1], line[0, 0])
    ]
    for X in (windows, windows[::3], *repeated):
        check(X, weights[:, :20], bias)


def test_a_memory_mapped_file(tmp_path):
    X, weights, bias = small_integers(100, 9, 4, np.float32)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    check(mapped, weights, bias)
    assert type(lc.scores(mapped, weights)) is np.ndarray


@pytest.mark.parametrize("x_type", NARROW_TYPES + WIDE_TYPES)
def test_the_type_of_scores(x_type):
    X, weights, bias = small_integers(20, 9, 4, np.float64)
    X = abs(X).astype(x_type)
    for weight_type in ("float16", "float32", "float64", "int8", "int64"):
        typed = weights.astype(weight_type)
        check(X, typed, bias)
        narrow = x_type in NARROW_TYPES and weight_type in ("float16", "float32")
        for name in ("scores", "distance", "predict"):
            expected = np.int64 if name == "predict" else np.float32 if narrow else np.float64
            assert all(call(X).dtype == expected for call in both_calls(name, typed, bias).values())


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "float16"]
)
def test_extreme_values_are_read_exactly(isa, dtype):
    if dtype == "float16":
        values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        values = values[np.isfinite(values)]
    else:
        values = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 1] * 11, dtype)
    for form in (values, LAYOUTS["byte-swapped"](values)):
        assert_same(lc.scores(form[:, None], np.ones(1, np.float32)), values.astype(np.float64))


def test_any_nonzero_byte_is_true():
    X = np.array([[0, 2], [255, 1]], np.uint8).view(bool)
    assert_same(lc.scores(X, [1, 10]), [10, 11])


def test_plain_lists_are_read_as_numpy_reads_them():
    weights = np.float32([[1, -1, 0], [0, 0, 1]])
    model = lc.MulticlassClassifier(weights)
    rows = [[2**53, 2**53 - 1, 0], (0.5, -3, 1e300), [-(2**53), 0.0, 7], [True, 0, np.float32(2)]]
    for X in (*rows, rows[:3], tuple(rows[:2]), rows, rows[:3] * 2000):
        expected = np.array(X, np.float64) @ weights.T
        for scores in (model.decision_function(X), lc.scores(X, weights)):
            assert scores.dtype == np.float64
            assert_same(scores, expected)
    assert lc.BinaryClassifier([1, -1], -0.5).predict([2**53 + 1, 2**53]) == 1


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[1.0, 2.0], [3.0]], ValueError, "not a rectangular"),
        ([[1.0, 2.0], 3.0], ValueError, "not a rectangular"),
        ([[1.0] * 10**6] + [[0.0]] * 10**6, ValueError, "not a rectangular"),
        ([1.0, [2.0]], ValueError, "not a rectangular"),
        ([[[1.0, 2.0]]], ValueError, "3-D"),
        ([1.0, 2.0, 3.0], ValueError, r"\(3,\)"),
        ([1.0, None], TypeError, "real numbers"),
        ([1, 2**70], TypeError, "real numbers"),
        ([[1.0, 2.0], [float("nan"), 1]], ValueError, "row 1"),
    ],
)
def test_lists_that_are_not_rows_of_numbers(X, error, message):
    with pytest.raises(error, match=message):
        lc.BinaryClassifier([1, 2]).predict(X)


@pytest.mark.parametrize(
    "name", ["predict", "decision_function", "depth", "predict_proba", "predict_log_proba"]
)
def test_arguments_by_name(name):
    call = getattr(lc.BinaryClassifier([1, 2], link="logistic"), name)
    X = np.eye(2)
    out = np.zeros_like(call(X))
    assert call(out=out, X=X) is out
    assert_same(out, call(X, None))
    assert str(inspect.signature(call)) == "(X, out=None)"
    for arguments, keywords in [((), {}), ((X,), {"X": X}), ((X,), {"k": 1})]:
        with pytest.raises(TypeError, match=rf"^{name}\(\) takes X"):
            call(*arguments, **keywords)


def test_lists_and_tuples():
    assert_same(lc.scores([[1, 2], [3, 4]], [1, 10]), [21, 43])
    assert_same(lc.scores(([1.0, 2], (3, 4)), [[1, 10], [0, 1]], [1, 2]), [[22, 4], [44, 6]])
    assert_same(lc.scores([1, 2], [[1, 10], [0, 1]], 1), [22, 3])
    assert lc.MulticlassClassifier([[1, 0], [0, 1]]).predict([1, 2]) == 1


@pytest.mark.parametrize("classes", [1, 3, 200])
def test_one_object_and_no_objects(isa, classes):
    X, weights, bias = small_integers(2, 30, classes, np.float32)
    weights, bias = (weights[0], bias[0]) if classes == 1 else (weights, bias)
    check(X[0], weights, bias)
    check(X[:0], weights, bias)
    for call in both_calls("predict", weights, bias).values():
        assert type(call(X[0])) is np.int64

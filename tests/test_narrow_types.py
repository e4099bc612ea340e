"""Every integer type, bool, float16 and bfloat16, which are widened as they are read."""

import sys

import numpy as np
import pytest

import exact
import linclass as lc
from buffers import Fenced
from scoring_calls import assert_scores_like, peak_bytes

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
}


def dtype_named(name):
    return np.dtype(pytest.importorskip("ml_dtypes").bfloat16 if name == "bfloat16" else name)


@pytest.mark.parametrize("name", [*INTEGERS, "bool", "float16", "bfloat16"])
def test_every_call(isa, name):
    X = np.random.default_rng(0).integers(0, 4, (37, 21)).astype(dtype_named(name))
    wide = np.float32 if X.itemsize <= 2 else np.float64
    assert_scores_like(X, X.astype(wide), np.float32)
    assert_scores_like(X[0], X[0].astype(wide), np.float32)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("name", INTEGERS)
@pytest.mark.parametrize("shape", [(35, 3, 2), (19, 70, 10), (9, 300, 70)])
def test_labels_over_the_whole_range(isa, name, layout, shape):
    """The first two features nearly cancel, so the last digit of each counts."""
    rows, features, classes = shape
    rng, info = np.random.default_rng(shape), np.iinfo(name)
    X = rng.integers(info.min, info.max, (rows, features), name, endpoint=True)
    X[:2] = np.array([[info.min], [info.max]], name)
    X[::2, 1] = X[::2, 0] ^ np.array(1, name)
    X[::2, 2:] = 0
    weights = rng.normal(size=(classes, features)).astype(np.float32)
    weights[:, 1] = -weights[:, 0]
    labels = exact.labels(X, weights)
    assert (lc.MulticlassClassifier(weights).predict(layout(X)) == labels).all()
    assert (lc.predict(layout(X), weights) == labels).all()
    assert (lc.predict(layout(X), weights[0]) == exact.sides(X, weights[0])).all()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_every_16_bit_float(isa, name, order):
    values = np.arange(1 << 16, dtype=np.uint16).view(dtype_named(name))
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(values.astype(np.float32))
    X = np.asarray(values[finite].reshape(-1, 32), order=order)
    assert (lc.scores(X, np.eye(32, dtype=np.float32)) == X.astype(np.float32)).all()

    model = lc.BinaryClassifier(np.zeros(32, np.float32))
    for value in values[~finite][::31]:
        X[17, 5] = value
        with pytest.raises(ValueError, match="NaN or infinity in row 17"):
            model.predict(X[:40])


def test_any_byte_but_zero_is_true(isa):
    X = np.tile(np.uint8([0, 1, 2, 255]), (40, 16)).view(bool)
    assert (lc.scores(X, np.ones(64)) == 48).all()


@pytest.mark.parametrize("name", ["uint8", "int64", "float16", "bfloat16"])
def test_no_widened_copy(name):
    X = np.ones((20_000, 100), dtype_named(name))
    model = lc.MulticlassClassifier(np.eye(3, 100))
    assert peak_bytes(lambda: model.predict(X)) < X.size // 4


def test_8_bit_floats_are_refused():
    X = np.ones(2, pytest.importorskip("ml_dtypes").float8_e5m2)
    with pytest.raises(TypeError, match="float8_e5m2"):
        lc.predict(X, [1, 2])


# Rows that are widened in registers, or read as several streams, against the weights' type.
READ_AS_STORED = [("u1", "f4"), ("f2", "f4"), ("f4", "f8"), ("f4", "f4"), ("f8", "f8")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("types", READ_AS_STORED, ids="-".join)
def test_few_classes_against_guard_pages(isa, types, order):
    """The longest rows end in a block of fewer features than a vector holds."""
    fence, rng = Fenced(5 << 20), np.random.default_rng(0)
    shapes = [(rows, 41) for rows in (16, 33, 35, 97, 128, 130, 3203)]
    shapes += [(67, features) for features in (*range(3, 36), 4097, 8195)]
    for turn, shape in enumerate(shapes):
        for classes in (1, 2 + turn % 5):
            X = rng.integers(0 if types[0] == "u1" else -255, 256, shape).astype(types[0])
            weights = rng.integers(-3, 4, (classes, shape[1])).astype(types[1])
            scores = X.astype(np.float64) @ weights.T + 0.5
            placed = fence.copy(X, turn % 3 > 0, order)
            model = lc.MultilabelClassifier(weights, 0.5)
            assert (model.decision_function(placed) == scores).all(), (shape, classes)
            assert (lc.predict(placed, weights) == scores.argmax(axis=1)).all(), (shape, classes)


@pytest.mark.parametrize("classes", range(1, 6))
@pytest.mark.parametrize("types", READ_AS_STORED, ids="-".join)
def test_a_batch_has_the_bits_of_its_widened_rows(isa, types, classes):
    rng = np.random.default_rng(classes)
    for features in (29, 203):
        X = rng.uniform(0, 255, (77, features)).astype(types[0])
        weights = rng.normal(size=(classes, features)).astype(types[1])
        score = lc.MultilabelClassifier(weights).decision_function
        assert (score(X) == [score(row) for row in X.astype(types[1])]).all()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("types", READ_AS_STORED, ids="-".join)
def test_rounding_decides_no_label_of_a_batch(isa, types, order):
    """Large products cancel in pairs and leave a tiny one, which rounded sums lose."""
    rng = np.random.default_rng(0)
    half = rng.integers(1, 256, (131, 37))
    X = np.asarray(np.c_[half, rng.integers(0, 3, 131), half], types[0], order)
    large = rng.normal(size=(3, 37))
    weights = np.c_[large, [1e-20, -1e-20, 2e-20], -large].astype(types[1])
    assert (lc.predict(X, weights) == np.where(X[:, 37] > 0, 2, 0)).all()
    assert (lc.predict(X, weights[1]) == np.where(X[:, 37] > 0, -1, 1)).all()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("types", READ_AS_STORED[1:], ids="-".join)
def test_the_first_bad_row_of_a_batch_is_named(isa, types, order):
    for row, feature in [(0, 0), (32, 44), (33, 20), (99, 44), (130, 0)]:
        X = np.ones((131, 45), types[0], order)
        X[row, feature], X[130, 7] = np.inf, np.nan
        for weights in (np.zeros(45, types[1]), np.eye(4, 45, dtype=types[1])):
            with pytest.raises(ValueError, match=rf"row {row}$"):
                lc.predict(X, weights)

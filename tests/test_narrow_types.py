"""Every integer type, bool, float16 and bfloat16, which are widened as they are read."""

import numpy as np
import pytest

import exact
import linclass as lc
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

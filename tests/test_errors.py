"""Bad input gets an error that names the cause."""

import numpy as np
import pytest

import linclass as lc
from buffers import read_only, unaligned
from hard_inputs import small_integers
from routes import assert_same, both_calls

NAMES = ["scores", "predict", "distance"]
NOT_FINITE = [np.nan, np.inf, -np.inf]
WEIGHTS = np.array([[1.0, 0, 2], [0, 1, 2]])


def every_call(weights, bias=None):
    """Functions and models, for all the rows of weights and for the first alone."""
    forms = [(weights, bias), (weights[0], None if bias is None else bias[0])]
    return [call for name in NAMES for form in forms for call in both_calls(name, *form).values()]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(1, 2, 2), (40, 3, 3), (40, 37, 5), (5, 37, 20), (20, 1030, 110)]
)
def test_a_value_that_is_not_finite_behind_zero_weights(isa, dtype, shape):
    X, weights, bias = small_integers(*shape, dtype)
    weights[:, 1:] = 0
    calls = every_call(weights, bias)
    rng = np.random.default_rng(shape)
    for bad, order in zip(NOT_FINITE * 2, "CF" * 3, strict=True):
        row, column = rng.integers(len(X)), rng.choice([1, shape[1] - 1])
        spoilt = X.copy(order)
        spoilt[row, column] = bad
        for call in calls:
            with pytest.raises(ValueError, match=f"NaN or infinity in row {row}$"):
                call(spoilt)


@pytest.mark.parametrize("shape", [(30_000, 8, 3), (3000, 200, 10), (600, 60, 120), (100, 30, 700)])
@pytest.mark.parametrize("order", "CF")
def test_the_lowest_bad_row_is_named(isa, threads, shape, order):
    X, weights, bias = small_integers(*shape, np.float32)
    X = X.copy(order)
    if len(X) > len(weights):
        X[3] = np.finfo(np.float32).max  # It overflows, but it is finite.
    calls = every_call(weights, bias)
    for row in (len(X) - 1, len(X) // 2 - 1, 4):
        X[row, -1] = np.nan
        X[row + 1 :, 0] = np.inf
        for call in calls:
            with pytest.raises(ValueError, match=f"row {row}$"):
                call(X)


@pytest.mark.parametrize("bad", NOT_FINITE)
def test_bad_rows_that_could_not_change_a_label(bad):
    X = np.array([[0, 0], [bad, 0]], np.float16)
    for weights, bias in [([0, 0], 1), ([1, 1], -np.inf), ([[1, 1]], 0), ([[0, 0]] * 3, 0)]:
        for call in both_calls("predict", weights, bias).values():
            with pytest.raises(ValueError, match=r"row 1$"):
                call(X)


@pytest.mark.parametrize("bad", NOT_FINITE)
@pytest.mark.parametrize("rows", [0, 1, 3, 50])
def test_weights_that_are_not_finite(isa, bad, rows):
    _, weights, bias = small_integers(1, 19, 20, np.float32)
    weights[[7, 12], -1] = bad
    bias[7] = -np.inf
    for call in (lc.scores, lc.predict, lc.distance):
        with pytest.raises(ValueError, match=r"weights have NaN or infinity in row 7$"):
            call(np.zeros((rows, 19), np.float32), weights, bias)
    with pytest.raises(ValueError, match=r"weights have NaN or infinity in row 7$"):
        lc.MulticlassClassifier(weights)
    with pytest.raises(ValueError, match="weights have NaN or infinity"):
        lc.BinaryClassifier(weights[7])


@pytest.mark.parametrize(
    ("weights", "bias", "error", "cause"),
    [
        (WEIGHTS, [0, np.nan], ValueError, "bias 1 is NaN"),
        (WEIGHTS, np.array([np.inf, 0]), ValueError, r"bias 0 is NaN or \+inf"),
        (WEIGHTS, [-np.inf] * 2, ValueError, "no class can win"),
        (WEIGHTS, np.zeros(3), ValueError, r"bias has shape \(3,\).*\(2,\)"),
        (WEIGHTS, np.zeros((2, 1)), ValueError, r"bias has shape \(2, 1\)"),
        (WEIGHTS, [1j, 0], TypeError, "bias.*complex"),
        (WEIGHTS[0], np.nan, ValueError, "bias 0 is NaN"),
        (WEIGHTS[0], [1, 2], ValueError, r"bias has shape \(2,\)"),
        (WEIGHTS[:0], None, ValueError, "no classes"),
        (WEIGHTS[:, :0], None, ValueError, "no features"),
        (WEIGHTS[0, :0], None, ValueError, "no features"),
        (WEIGHTS[None], None, ValueError, r"weights.*\(1, 2, 3\)"),
        (WEIGHTS + 0j, None, TypeError, "weights.*complex"),
        (np.ma.array(WEIGHTS), None, TypeError, "weights is a masked"),
    ],
)
def test_bad_parameters(weights, bias, error, cause):
    for rows in (1, 5):
        with pytest.raises(error, match=cause):
            lc.predict(np.ones((rows, weights.shape[-1])), weights, bias)
    with pytest.raises(error, match=cause):
        (lc.BinaryClassifier if weights.ndim == 1 else lc.MulticlassClassifier)(weights, bias)


@pytest.mark.parametrize(
    ("X", "error", "cause"),
    [
        (np.ones((5, 4)), ValueError, r"\(5, 4\).*3,?\)"),
        (np.ones((0, 4)), ValueError, r"\(0, 4\).*3,?\)"),
        (np.ones((5, 0)), ValueError, r"\(5, 0\)"),
        ([1, 2], ValueError, "1-D X is one object"),
        (np.ones((2, 2, 3)), ValueError, r"3-D.*\(2, 2, 3\)"),
        (1.0, ValueError, "0-D"),
        ([[1, 2, 3], [1]], ValueError, "not a rectangular"),
        (np.ones(3, complex), TypeError, "complex128"),
        (["1", "2", "3"], TypeError, "text"),
        (np.array([1, 2, None]), TypeError, "objects"),
        ([2**70, 1, 1], TypeError, "at most 64 bits"),
        (np.ones(3, np.longdouble), TypeError, "at most 64 bits"),
        (np.ones(3, "datetime64[s]"), TypeError, "datetime64"),
        (None, TypeError, "NoneType"),
        (np.ma.ones((2, 3)), TypeError, "masked"),
        ([np.ma.ones(3)], TypeError, "masked"),
    ],
)
def test_bad_rows(X, error, cause):
    for call in every_call(WEIGHTS):
        with pytest.raises(error, match=cause):
            call(X)


@pytest.mark.parametrize("rows", [1, 5])
def test_zero_weights_have_labels_but_no_distance(rows):
    X = np.ones((rows, 2))
    assert_same(lc.predict(X, [0, 0]), np.ones(rows))
    for weights, row in [([0, -0.0], 0), ([[1, 0], [0, 0], [0, 0]], 1)]:
        for call in both_calls("distance", weights, 1.0).values():
            with pytest.raises(ValueError, match=f"all zero in row {row}.*no hyperplane"):
                call(X)


CALLS_WITH_OUT = [*every_call(WEIGHTS), lc.argmax, lc.sign]


@pytest.mark.parametrize("call", CALLS_WITH_OUT)
def test_out_is_filled_and_returned(call):
    X = np.arange(12.0).reshape(4, 3) - 5
    for rows in (X, X.tolist(), X[0], X[:0]):
        expected = call(rows)
        out = np.full_like(expected, 77)
        assert call(rows, out=out) is out
        assert_same(out, expected)


@pytest.mark.parametrize("call", CALLS_WITH_OUT)
def test_a_bad_out_is_refused_untouched(call):
    X = np.ones((4, 3))
    good = np.full_like(call(X), 77)
    for out, error, cause in [
        (good.tolist(), TypeError, "NumPy array, got list"),
        (good.astype(np.float32), TypeError, f"float32.*{good.dtype}"),
        (good.astype(good.dtype.newbyteorder()), TypeError, "dtype"),
        (good[:3], ValueError, r"shape \(3,.*shape \(4,"),
        (good[None], ValueError, "shape"),
        (read_only(good), ValueError, "read-only"),
        (good.repeat(2, axis=0)[::2], ValueError, "contiguous"),
        (unaligned(good), ValueError, "aligned"),
    ]:
        with pytest.raises(error, match=cause):
            call(X, out=out)
        assert (np.asarray(out) == 77).all()


@pytest.mark.parametrize("call", CALLS_WITH_OUT)
def test_out_may_touch_the_rows_but_not_overlap_them(call):
    memory = np.ones(24)
    X = memory[:12].reshape(4, 3)[::-1]
    expected = call(X)

    def out_from(start):
        return memory[start : start + expected.size].view(expected.dtype).reshape(expected.shape)

    for start in (0, 11):
        with pytest.raises(ValueError, match="overlaps"):
            call(X, out=out_from(start))
    assert_same(call(X, out=out_from(12)), expected)


def test_out_may_not_overlap_the_parameters():
    X, weights, bias = np.ones((2, 2)), np.ones((2, 2)), np.ones(2)
    with pytest.raises(ValueError, match="overlaps"):
        lc.scores(X, weights, out=weights)
    with pytest.raises(ValueError, match="overlaps"):
        lc.scores(X[0], weights, bias, out=bias)

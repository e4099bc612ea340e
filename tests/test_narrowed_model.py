"""A float64 model of few classes labels float32 rows by a float32 copy, and stays exact."""

import numpy as np
import pytest

import exact
import linclass as lc
from hard_inputs import FAMILIES, problem
from routes import assert_same, in_pieces
from screening import gaussian_problem, rows_screened_by, screen_forbidden

pytestmark = pytest.mark.usefixtures("isa")

# Features and classes, where one class means a binary model.
every_shape = pytest.mark.parametrize(
    "shape", [(3, 1), (21, 1), (150, 1), (4, 3), (150, 4), (90, 9)], ids=str
)


def model_and_labels(X, weights, bias):
    if len(weights) == 1:
        return lc.BinaryClassifier(weights[0], bias[0]), exact.sides(X, weights[0], bias[0])
    return lc.MulticlassClassifier(weights, bias), exact.labels(X, weights, bias)


def assert_exact(X, weights, bias):
    """In one batch, in pieces and row by row. Returns how many rows of the batch were screened."""
    for rows in (1, 7):
        model, expected = model_and_labels(X, weights, bias)
        assert_same(in_pieces(model.predict, X, rows), expected, rows)
    assert_same(model_and_labels(X, weights, bias)[0].predict(X), expected)
    return rows_screened_by(model_and_labels(X, weights, bias)[0].predict, X)


@every_shape
def test_it_settles_every_type_that_float32_holds(threads, shape):
    X, weights, bias = gaussian_problem(np.float64, 9001, *shape)
    X = np.abs(np.round(X * 20))
    model, expected = model_and_labels(X, weights, bias)
    for dtype in ("f4", ">f4", "f2", "u1", "i2"):
        for order in "CF":
            form = np.asarray(X, dtype, order)
            assert rows_screened_by(model.predict, form) > 0.99 * len(X)
            assert_same(model.predict(form), expected)
    with screen_forbidden():
        assert_same(model.predict(form), expected)


@pytest.mark.parametrize("shape", [(21, 1), (4, 3), (150, 4)], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_hard_rows_among_ordinary_ones(family, shape):
    hard, weights, bias = problem(family, (3, *shape), (np.float32, np.float64))
    X = gaussian_problem(np.float32, 70, *shape).X
    X[[0, 31, 69]] = hard
    assert_exact(X, weights, bias)


@every_shape
def test_digits_that_narrowing_drops_still_decide(shape):
    """In rows 5 and 40, float32 weights give class 0 a lead that their lost digits overturn."""
    X, weights, bias = gaussian_problem(np.float64, 100, *shape)
    weights[:, :2], bias[:] = 0, 0
    weights[0, :2] = 1 + 0.51 * 2**-23, -1 - 0.49 * 2**-23
    bias[0] = -(2.0**-24)
    X[[5, 40]] = np.arange(shape[0]) < 2
    X = X.astype(np.float32)
    _, expected = model_and_labels(X, weights, bias)
    _, rounded = model_and_labels(X, weights.astype(np.float32), bias)
    assert expected[5] != rounded[5]
    assert assert_exact(X, weights, bias) == 98


@pytest.mark.parametrize("weight", [1e-46, 1.3e-45, 1e39])
def test_weights_beyond_the_range_of_float32(weight):
    feature = np.float32(1e37 if weight < 1 else 1e-37)
    weights, X = np.zeros((1, 40)), np.zeros((100, 40), np.float32)
    weights[0, :2] = weight, -weight * float(feature)
    X[:, 0], X[:, 1] = feature, np.linspace(0.9, 1.1, 100)
    assert assert_exact(X, weights, np.zeros(1)) == 0


def test_a_threshold_and_named_classes():
    X, (weights,), _ = gaussian_problem(np.float64, 500, 40, 1)
    X = X.astype(np.float32)
    model = lc.BinaryClassifier(weights, 3.0, classes=["no", "yes"], score_threshold=2.0)
    assert rows_screened_by(model.predict, X) > 490
    assert (model.predict(X) == np.where(exact.sides(X, weights, 1.0) > 0, "yes", "no")).all()


@every_shape
def test_it_lets_no_bad_row_through(shape):
    X, weights, bias = gaussian_problem(np.float64, 300, *shape)
    weights[:, -1] = 0
    model, _ = model_and_labels(X[:1], weights, bias)
    X[[170, 299], -1] = np.inf, np.nan
    for order in "CF":
        with pytest.raises(ValueError, match=r"row 170$"):
            model.predict(np.asarray(X, np.float32, order))


def test_it_gives_way_to_ties_and_comes_back():
    X, (weights,), _ = gaussian_problem(np.float64, 5000, 40, 1)
    X = X.astype(np.float32)
    model = lc.BinaryClassifier(weights)
    assert rows_screened_by(model.predict, 0 * X) == 0
    assert (model.predict(0 * X) == 1).all()
    expected = exact.sides(X, weights)
    for _ in range(40):
        assert_same(model.predict(X), expected)
    assert rows_screened_by(model.predict, X) > 0.99 * len(X)

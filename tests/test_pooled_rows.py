"""One class on short rows, where neighbouring rows share a bound."""

import sys

import numpy as np
import pytest

import exact
import hard_inputs as hard
import linclass as lc
from buffers import Fenced
from routes import assert_same, row_by_row

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
]

# Turned into columns, and one to five vectors of every target.
WIDTHS = [2, 4, 7, 10, 19, 40, 80]
ROWS = 300
# The first pool, the second, and the last group, which overlaps the one before it.
PLACES = [0, 141, ROWS - 1]


def gaussian(dtype, *shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


@pytest.mark.parametrize("family", hard.FAMILIES)
def test_one_hard_row_among_ordinary_ones(dtype, family):
    for features in (3, 10, 19):
        rows, weights, bias = hard.problem(family, (len(PLACES), features, 1), (dtype, dtype))
        model = lc.BinaryClassifier(weights, bias)
        for row, place in zip(rows, PLACES, strict=True):
            X = gaussian(dtype, ROWS, features)
            X[place] = row
            signs = exact.signs(X, weights[0], bias)
            for form in (X, np.asfortranarray(X)):
                assert_same(model.predict(form), np.where(signs < 0, -1, 1), features)
                assert_same(np.sign(model.decision_function(form)), signs, features)
                if weights.any():
                    assert_same(np.sign(model.distance(form)), signs, features)


@pytest.mark.parametrize("features", WIDTHS)
def test_a_cancelled_score_is_not_believed(dtype, features):
    """Rounding loses the 1, which would leave the sign of the bias."""
    features = max(features, 3)
    big = 8 / np.finfo(dtype).eps
    model = lc.BinaryClassifier(np.ones(features, dtype), -0.5)
    for place in PLACES:
        X = np.full((ROWS, features), big, dtype)
        X[place] = 0
        X[place, :3] = big, 1, -big
        for form in (X, np.asfortranarray(X)):
            assert_same(model.predict(form), np.ones(ROWS))
            assert model.decision_function(form)[place] == 0.5


@pytest.mark.parametrize("features", WIDTHS)
def test_every_result_is_that_of_the_row_alone(dtype, features):
    X, weights = gaussian(dtype, ROWS, features), gaussian(dtype, features)
    model = lc.BinaryClassifier(weights, 0.25, link="logistic", score_threshold=-0.5)
    for call in (model.predict, model.decision_function, model.distance, model.depth):
        assert_same(call(X), row_by_row(call, X), call)
    for call in (model.predict_proba, model.predict_log_proba):
        np.testing.assert_allclose(call(X), row_by_row(call, X), rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
def test_no_bad_row_passes(dtype, bad):
    for features in WIDTHS:
        weights = gaussian(dtype, features)
        weights[-1] = 0
        model = lc.BinaryClassifier(weights, link="logistic")
        for place in PLACES:
            X = gaussian(dtype, ROWS, features)
            X[place, -1] = bad
            for form in (X, np.asfortranarray(X)):
                for call in (model.predict, model.distance, model.predict_proba):
                    with pytest.raises(ValueError, match=rf"row {place}$"):
                        call(form)
                with pytest.raises(ValueError, match=rf"weights.* {place}\b"):
                    lc.predict(weights, form)


@pytest.mark.parametrize("features", [2, 10])
def test_overflow_on_the_way_is_mended(dtype, features):
    """The other rows are large enough to pass the bound that they share with this one."""
    large = 2.0 ** (np.finfo(dtype).maxexp - 3)
    weights = np.zeros(features, dtype)
    weights[:2] = 16, -15
    X = np.zeros((ROWS, features), dtype)
    X[:, 0] = large / 16
    X[141, :2] = large
    assert_same(lc.scores(X, weights), np.full(ROWS, large))


@pytest.mark.parametrize("features", [2, 10])
def test_a_distance_whose_norm_is_subnormal(dtype, features):
    weights = np.zeros(features, dtype)
    weights[0] = np.finfo(dtype).smallest_normal / 4
    distances = lc.distance(np.zeros((ROWS, features), dtype), weights, 2.0**-20)
    assert_same(distances, np.full(ROWS, 2.0**-20 / float(weights[0])))


@pytest.mark.parametrize("family", hard.FAMILIES)
def test_one_row_against_many_plain_weights(dtype, family):
    """Here the roles are swapped, and classes share a bound."""
    for features in (3, 10):
        X, weights, bias = hard.problem(family, (4, features, ROWS), (dtype, dtype))
        expected = exact.labels(X, weights, bias)
        for form in (weights, np.asfortranarray(weights)):
            assert_same([lc.predict(row, form, bias) for row in X], expected, features)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("order", "CF")
def test_nothing_is_touched_beyond_the_arrays(dtype, order):
    fence, out_fence = Fenced(), Fenced()
    for features in WIDTHS:
        for rows in (17, 65, 129):
            X, weights, bias = hard.small_integers(rows, features, 1, dtype)
            model = lc.BinaryClassifier(weights, bias + 0.5)
            expected = X @ weights[0] + bias + 0.5
            for at_end in (True, False):
                out = out_fence.copy(np.zeros(rows, dtype), at_end)
                model.decision_function(fence.copy(X, at_end, order), out=out)
                assert_same(out, expected, (rows, features))

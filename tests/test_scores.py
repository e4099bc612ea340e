"""Scores and distances: within the usual bound, repeatable, and right at the ends of the range."""

import functools
import itertools

import numpy as np
import pytest

import exact
import hard_inputs as hard
import linclass as lc
from buffers import LAYOUTS
from routes import assert_every_route, assert_same, every_route, in_pieces, row_by_row

FLOATS = [np.float32, np.float64]
FAMILIES = [
    hard.boundary,
    hard.cancellation,
    hard.feature_scales,
    hard.class_scales,
    hard.offset,
    hard.underflow,
    hard.subnormal_rows,
]


@functools.cache
def exact_scores(*key):
    return exact.scores(*hard.problem(*key)).astype(np.float64)


@pytest.mark.parametrize("family", FAMILIES)
def test_within_the_dot_product_bound(isa, family):
    shapes = [(33, 3, 1), (20, 70, 3), (9, 12, 37), (3, 1100, 5)]
    for key in itertools.product([family], shapes, hard.TYPE_PAIRS):
        X, weights, bias = hard.problem(*key)
        info = np.finfo(np.result_type(X, weights))
        wide = weights.astype(np.float64)
        sizes = abs(X) @ abs(wide).T + abs(bias)
        bound = (X.shape[1] + 4) * (float(info.eps) / 2 * sizes + float(info.smallest_subnormal))
        for route, scores in every_route("scores", X, weights, bias):
            assert (abs(scores - exact_scores(*key)) <= bound).all(), (route, key)
        largest = abs(wide).max(axis=1)
        norms = largest * np.linalg.norm(wide / largest[:, None], axis=1)
        limit = 2 * bound / norms + info.smallest_subnormal
        for route, distances in every_route("distance", X, weights, bias):
            assert (abs(distances - exact_scores(*key) / norms) <= limit).all(), (route, key)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [1, 2, 3, 10, 17, 40, 130, 403])
def test_a_row_has_the_same_bits_in_any_batch(isa, dtype, classes):
    for features in (1, 3, 8, 17, 64, 130, 300, 1100):
        X, weights, bias = hard.problem(hard.boundary, (70, features, classes), (dtype, dtype))
        if classes == 1:
            model = lc.BinaryClassifier(weights, bias)
            calls = [model.decision_function, model.distance]
        else:
            calls = [lc.MulticlassClassifier(weights, bias).decision_function]
        for call in calls:
            whole = call(X)
            assert_same(row_by_row(call, X[:9]), whole[:9], features)
            for rows in (2, 5, 9, 33):
                assert_same(in_pieces(call, X, rows), whole, (features, rows))
            for layout in ("rows reversed", "every third column", "unaligned", "byte-swapped"):
                assert_same(call(LAYOUTS[layout](X)), whole, (features, layout))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [2, 4, 5, 8, 9, 12, 16, 21, 24, 32, 48])
def test_one_long_row_has_the_bits_of_a_batch(isa, dtype, classes):
    """The lengths end within a run of features, with it, and in a later block."""
    for features in (257, 384, 600, 1024, 1801, 9000):
        rng = np.random.default_rng(features)
        weights = rng.standard_normal((classes, features)).astype(dtype)
        X = rng.standard_normal((20, features))
        # Ever nearer to the first hyperplane, so that some signs are in doubt.
        nearness = np.geomspace(0.1, np.finfo(dtype).eps, len(X))
        X -= np.outer((1 - nearness) * (X @ weights[0]), weights[0]) / (weights[0] @ weights[0])
        X = X.astype(dtype)
        for kind in (lc.MulticlassClassifier, lc.MultilabelClassifier):
            call = kind(weights, np.arange(classes)).decision_function
            assert_same(row_by_row(call, X), call(X), (kind, features))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("features", [5, 8, 12, 20, 50])
def test_binary_scores_do_not_depend_on_the_size_of_other_rows(isa, dtype, features):
    """Rows share a size until one is in doubt, so they come ever nearer to the boundary."""
    rng = np.random.default_rng(features)
    X, weights = rng.standard_normal((640, features)), rng.standard_normal(features).astype(dtype)
    nearness = np.geomspace(1, np.finfo(dtype).eps, len(X))
    X -= np.outer((1 - nearness) * (X @ weights), weights) / (weights @ weights)
    X = X.astype(dtype)
    X[5::96] *= 1000
    X[40] *= np.finfo(dtype).max / 100
    model = lc.BinaryClassifier(weights)
    for call in (model.decision_function, model.distance):
        assert_same(in_pieces(call, X, 32), row_by_row(call, X))


@pytest.mark.parametrize(("features", "classes"), [(5, 3), (100, 1), (100, 7), (40, 90)])
def test_threads_change_no_bit(isa, threads, features, classes):
    X, weights, bias = hard.problem(hard.boundary, (101, features, classes), hard.TYPE_PAIRS[0])
    model = lc.MultilabelClassifier(weights, bias)
    copies = 5000 // classes // 5
    for call in (model.decision_function, model.distance):
        assert_same(call(np.tile(X, (copies, 1))), np.tile(call(X), (copies, 1)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_score_is_not_a_distance(isa, dtype):
    X, weights = np.array([[3, 4]] * 3, dtype), np.array([3, 4], dtype)
    for scale in (1, 2):
        assert_every_route("scores", X, scale * weights, scale * -5.0, [scale * 20] * 3)
        assert_every_route("distance", X, scale * weights, scale * -5.0, [4] * 3)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("order", "CF")
def test_distances_to_many_hyperplanes(isa, dtype, order):
    for features in (2, 9, 37):
        X, weights, bias = hard.small_integers(3, features, 531, dtype)
        weights[:, -1] = 1
        expected = (X @ weights.T + bias) / np.linalg.norm(weights, axis=1)
        distances = lc.distance(X, np.asarray(weights, order=order), bias)
        np.testing.assert_allclose(distances, expected, rtol=4 * np.finfo(dtype).eps)
        weights[530] = 0
        with pytest.raises(ValueError, match="530"):
            lc.distance(X, np.asarray(weights, order=order), bias)


def test_the_norms_of_long_column_major_weights(isa):
    weights = np.full((16, 100_000), 0.1, np.float32, order="F")
    x = np.eye(1, 100_000, dtype=np.float32)[0]
    np.testing.assert_allclose(lc.distance(x, weights), 100_000**-0.5, rtol=1e-5)


@pytest.mark.parametrize("dtype", FLOATS)
def test_distances_where_the_inverse_of_a_norm_is_subnormal(isa, dtype):
    lengths = np.finfo(dtype).max * np.linspace(0.3, 0.99, 20, dtype=dtype)
    weights = np.column_stack([lengths, np.zeros_like(lengths)])
    X = np.full((30, 2), 2.0**-20, dtype)
    assert_every_route("distance", X, weights, 0.0, np.full((30, 20), 2.0**-20))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_distance_does_not_depend_on_the_scale_of_the_weights(isa, dtype):
    info = np.finfo(dtype)
    X = np.array([[3, 4], [-3, -4], [4, -3]], dtype)
    for exponent in (info.minexp - info.nmant, info.minexp, info.minexp // 2 - 9, info.maxexp - 3):
        weights = np.ldexp(np.array([3, 4], dtype), exponent)
        assert_every_route("distance", X, weights, 0.0, [5, -5, 0])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [1, 3, 40, 403])
def test_overflow_on_the_way_is_mended(isa, dtype, classes):
    huge = np.finfo(dtype).max
    X = np.array([[huge, huge, 7], [1, 2, 3], [huge, 0, 0], [0, huge, 0]] * 5, dtype)
    weights = np.array([[10, -10, 1]] * classes, dtype)
    expected = np.array([[8], [-6], [np.inf], [-np.inf]] * 5).repeat(classes, axis=1)
    assert_every_route("scores", X, weights, 1.0, expected)
    assert_every_route("scores", X, weights[0], 1.0, expected[:, 0])


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_class_that_cannot_win_scores_minus_infinity(isa, dtype):
    X = np.array([[1], [np.finfo(dtype).max]] * 9, dtype)
    weights, bias = np.array([[4], [1], [-4]], dtype), np.array([-np.inf, 0, -np.inf])
    expected = np.where(np.isfinite(bias), X, -np.inf)
    for name in ("scores", "distance"):
        assert_every_route(name, X, weights, bias, expected)


def test_a_threshold_moves_labels_and_distances_but_no_score():
    model = lc.BinaryClassifier([3, 4], -5, score_threshold=10)
    X = [[3, 4], [1, 1]]
    assert_same(model.decision_function(X), [20, 2])
    assert_same(model.distance(X), [2, -1.6])
    assert_same(model.predict(X), [1, -1])


def test_a_bias_beyond_the_type_of_the_scores(isa):
    X = np.array([[2.0**127], [1]] * 9, np.float32)
    weights, bias = np.ones((3, 1), np.float32), np.array([-(2.0**128), -1e300, 1e300])
    expected = [[-(2.0**127), -np.inf, np.inf], [-np.inf, -np.inf, np.inf]] * 9
    assert_every_route("scores", X, weights, bias, expected)

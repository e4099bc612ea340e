"""Labels are what real arithmetic gives, on every instruction set and by every route."""

import functools
import itertools

import numpy as np
import pytest

import exact
import linclass as lc
from hard_inputs import FAMILIES, TYPE_PAIRS, boundary, counts, problem
from routes import assert_every_route, assert_same, row_by_row

# (rows, features, classes): lanes along the rows, the features and the classes, and long rows.
SHAPES = [(50, 5, 3), (35, 150, 4), (37, 19, 21), (9, 40, 70), (4, 6, 270), (5, 2100, 3)]
BINARY_SHAPES = [(50, 3, 1), (35, 70, 1), (5, 2100, 1)]
FLOATS = [np.float32, np.float64]


@functools.cache
def exact_labels(*key, ties="first"):
    return exact.labels(*problem(*key), ties)


@functools.cache
def exact_signs(*key):
    return exact.signs(*problem(*key))


@pytest.mark.parametrize("family", FAMILIES)
def test_multiclass_labels(isa, family):
    for key in itertools.product([family], SHAPES, TYPE_PAIRS):
        X, weights, bias = problem(*key)
        assert_every_route("predict", X, weights, bias, exact_labels(*key))
        last = lc.MulticlassClassifier(weights, bias, ties="last")
        assert_same(last.predict(X), exact_labels(*key, ties="last"), key)


@pytest.mark.parametrize("shape", [(6, 16_384, 4), (6, 1024, 64)])
def test_the_largest_models_that_label_a_row_in_registers(isa, shape):
    for key in itertools.product([boundary], [shape], TYPE_PAIRS):
        X, weights, bias = problem(*key)
        model = lc.MulticlassClassifier(weights, bias)
        assert_same(row_by_row(model.predict, X), exact_labels(*key), key)


@pytest.mark.parametrize("family", FAMILIES)
def test_binary_labels(isa, family):
    for key in itertools.product([family], BINARY_SHAPES, TYPE_PAIRS):
        X, (weights,), (bias,) = problem(*key)
        signs = exact_signs(*key)[:, 0]
        assert_every_route("predict", X, weights, bias, np.where(signs >= 0, 1, -1))
        negative = lc.BinaryClassifier(weights, bias, ties="negative")
        assert_same(negative.predict(X), np.where(signs > 0, 1, -1), key)


@pytest.mark.parametrize("family", FAMILIES)
def test_binary_scores_and_distances_have_the_exact_sign(isa, family):
    for key in itertools.product([family], BINARY_SHAPES, TYPE_PAIRS[:2]):
        X, (weights,), (bias,) = problem(*key)
        for name in ("scores", "distance") if weights.any() else ("scores",):
            assert_every_route(name, X, weights, bias, exact_signs(*key)[:, 0], np.sign)


@pytest.mark.parametrize("family", FAMILIES)
def test_distances_to_many_hyperplanes_have_the_exact_sign(isa, family):
    for key in itertools.product([family], [(20, 40, 3), (20, 40, 19)], TYPE_PAIRS[:2]):
        assert_every_route("distance", *problem(*key), exact_signs(*key), np.sign)


@pytest.mark.parametrize("types", TYPE_PAIRS[:2])
def test_the_problems_are_hard(types):
    X, weights, bias = problem(boundary, SHAPES[1], types)
    rounded = (X @ weights.T + bias.astype(X.dtype)).argmax(axis=1)
    assert (rounded != exact_labels(boundary, SHAPES[1], types)).any()
    key = counts, SHAPES[2], types
    assert (exact_labels(*key) != exact_labels(*key, ties="last")).any()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [2, 40])
def test_every_addition_rounds_the_wrong_way(isa, dtype, classes):
    """The worst case of the error bound: each lane starts at 1 and gains half a last place."""
    half_place = np.finfo(dtype).eps / 2
    for features, lanes in itertools.product([32, 64, 128, 256, 512, 1024], [1, 2, 4, 8, 16]):
        weights = np.zeros((classes, features), dtype)
        weights[0] = half_place * (1 - 2.0**-14)  # always rounded away
        weights[1] = half_place * (1 + 2.0**-14)  # always doubled
        weights[:2, :lanes] = 1
        weights[1, -1] = 0
        X = np.ones((41, features), dtype)
        assert exact.labels(X[:1], weights[:2]) == [0]
        assert_every_route("predict", X, weights, None, np.zeros(len(X)))
        bias = -lanes - float(half_place) * (features - lanes) / 2
        side = exact.sides(X[:1], weights[0], bias)
        assert_every_route("predict", X, weights[0], bias, side.repeat(len(X)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_weights_too_large_to_pack(isa, dtype):
    X, weights, bias = problem(boundary, (40, 20_000, 30), (dtype, dtype))
    expected = exact_labels(boundary, (40, 20_000, 30), (dtype, dtype))
    assert_same(lc.predict(X, weights, bias), expected)
    assert_same(lc.predict(X, np.asfortranarray(weights), bias), expected)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
@pytest.mark.parametrize("weight_type", FLOATS)
def test_64_bit_integers_are_not_rounded(isa, dtype, weight_type):
    rng = np.random.default_rng(0)
    info = np.iinfo(dtype)
    starts = np.array([info.min, info.max - 3, 2**53 - 1, 2**60, 0] * 8, dtype)
    X = starts[:, None] + rng.integers(0, 4, (40, 6)).astype(dtype)
    weights = np.array([rng.permutation([1, -1, 0.5, -0.5, 3, -3]) for _ in range(20)], weight_type)
    for chosen in (weights, weights[:3]):
        assert_every_route("predict", X, chosen, None, exact.labels(X, chosen))
    assert_every_route("predict", X, weights[0], 0.5, exact.sides(X, weights[0], 0.5))
    assert_every_route("scores", X, weights[0], 0.5, exact.signs(X, weights[0], 0.5), np.sign)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("ties", ["positive", "negative"])
def test_a_threshold_is_subtracted_exactly(isa, dtype, ties):
    X = np.array([[-1e-30], [0], [1e-30], [-0.1], [0.1], [1], [-1]] * 5, dtype)
    weights = np.ones(1, dtype)
    for bias, threshold in [(0.1, 0.1), (1e-30, 1), (0.3, 0.2), (1e308, -1e308), (1e300, 1e300)]:
        model = lc.BinaryClassifier(weights, bias, score_threshold=threshold, ties=ties)
        assert_same(model.predict(X), exact.sides(X, weights, bias, threshold, ties))
        assert_same(np.sign(model.distance(X)), exact.signs(X, weights, bias, threshold))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_tie_across_vector_lanes(isa, dtype):
    weights = np.zeros((17, 1), dtype)
    weights[[3, 8, 16]] = 5
    X = np.ones((20, 1), dtype)
    assert_every_route("predict", X, weights, None, np.full(20, 3))
    assert lc.MulticlassClassifier(weights, ties="last").predict(X[0]) == 16


@pytest.mark.parametrize(
    ("x", "weights", "bias", "label"),
    [
        pytest.param([2.0, 2.0], [1.0, -1.0], 0.0, 1, id="sign of zero"),
        pytest.param([-0.0], [1.0], -0.0, 1, id="negative zero"),
        pytest.param([1e308, 1e308], [10.0, -10.0], 0.0, 1, id="overflow"),
        pytest.param([16777217.0, 16777216.0], [1.0, -1.0], -0.5, 1, id="narrowing"),
        pytest.param([1.0], [1.0], -1.0000000000000002, -1, id="last bit of the bias"),
        pytest.param([5.0], [0.0], -1.0, -1, id="no hyperplane"),
        pytest.param([1e308], [1e30], -np.inf, -1, id="cannot win"),
    ],
)
@pytest.mark.parametrize("weight_type", FLOATS)
def test_known_binary_labels(isa, weight_type, x, weights, bias, label):
    X = np.array([x] * 19)
    assert_every_route("predict", X, np.array(weights, weight_type), bias, np.full(19, label))


def test_cancellation_in_any_order_anywhere_in_a_batch(isa):
    weights = np.ones(3, np.float32)
    for row, place in itertools.product(itertools.permutations([1e8, 1, -1e8]), range(35)):
        X = np.zeros((35, 3), np.float32)
        X[place] = row
        assert_every_route("predict", X, weights, -0.5, np.where(np.arange(35) == place, 1, -1))


def test_a_class_that_cannot_win_loses_to_any_finite_score(isa):
    weights = np.array([[3e38], [-3e38], [3e38]], np.float32)
    X = np.full((20, 1), 3e38, np.float32)
    assert_every_route("predict", X, weights, np.array([-np.inf, -1e300, -np.inf]), np.ones(20))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("ratio", [1e3, 1e6, 1e12])
def test_biases_that_dwarf_the_weights(isa, dtype, ratio):
    """Rows near the origin, on a boundary of classes whose biases round in the score type."""
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(5, 20)).astype(dtype)
    bias = ratio + rng.normal(size=5) * ratio * np.finfo(dtype).eps
    X = (rng.normal(size=(60, 20)) * ratio * np.finfo(dtype).eps / 4).astype(dtype)
    assert_every_route("predict", X, weights, bias, exact.labels(X, weights, bias))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("features", [7, 15, 29, 61])
def test_a_hard_row_among_rows_that_share_a_size(isa, dtype, features):
    """At each place of a vector: it is far larger than the others, and near the boundary."""
    hard, weights, bias = problem(boundary, (40, features, 1), (dtype, dtype))
    rows = np.random.default_rng(0).normal(size=(40, features)).astype(dtype) * dtype(1e-6)
    model = lc.BinaryClassifier(weights[0], bias[0], classes=[-1, 1])
    for place, row in enumerate(hard):
        X = rows.copy()
        X[place] = row
        assert_same(model.predict(X), exact.sides(X, weights[0], bias[0]), place)
        X[place, -1] = np.nan
        with pytest.raises(ValueError, match=rf"row {place}$"):
            model.predict(X)

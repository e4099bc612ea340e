"""The int8 screen: it runs where it should, and never changes an answer."""

import functools

import numpy as np
import pytest

import exact
import linclass as lc
from hard_inputs import FAMILIES, Problem, boundary, problem
from linclass import _linclass
from routes import assert_same, in_pieces
from screening import WITH_A_SCREEN, gaussian_problem, rows_screened_by, screen_forbidden

CLASSES = 260
FEATURES = 384
SHAPE = (30, FEATURES - 3, CLASSES - 3)

if not WITH_A_SCREEN:
    pytest.skip("this CPU has no screen", allow_module_level=True)

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.parametrize("isa", WITH_A_SCREEN, indirect=True),
    pytest.mark.parametrize("dtype", [np.float32, np.float64]),
]


def gaussian(dtype, rows=SHAPE[0], features=SHAPE[1], classes=SHAPE[2]):
    return gaussian_problem(dtype, rows, features, classes)


def reference_depths(X, weights, bias, labels):
    """From exact scores, for weights and gaps within the range of float64."""
    depths = []
    for scores, label in zip(exact.scores(X, weights, bias), labels, strict=True):
        lengths = np.linalg.norm(weights.astype(np.float64) - weights[label], axis=1)
        gaps = (scores[label] - scores).astype(np.float64)
        depths.append((gaps[lengths > 0] / lengths[lengths > 0]).min())
    return np.array(depths)


def answers(X, weights, bias, k, rows, ties="first"):
    """Each call gets a new model, since one that has seen its screen fail stops trying."""

    def ask(call):
        model = lc.MulticlassClassifier(weights, bias, ties=ties)
        return in_pieces(functools.partial(call, model), X, rows)

    return {
        "labels": ask(lambda model, X: model.predict(X)),
        "order": ask(lambda model, X: model.top_k(X, k)[0]),
        "depths": ask(lambda model, X: model.depth(X)),
    }


def assert_exact(case, order, depths=None, ties="first"):
    """In one batch and row by row. Returns the share of rows that the screen settled."""
    before = _linclass.screened_rows()
    for rows in (len(case.X), 1):
        found = answers(*case, order.shape[1], rows, ties)
        assert_same(found["labels"], order[:, 0], rows)
        assert_same(found["order"], order, rows)
        assert (found["depths"] >= 0).all()
        if depths is not None:
            np.testing.assert_allclose(found["depths"][: len(depths)], depths, rtol=1e-5)
    return (_linclass.screened_rows() - before) / (6 * len(case.X))


def one_outlying_class(dtype):
    X, weights, bias = gaussian(dtype)
    weights[7] *= 1e4
    return X, weights, bias


def one_outlying_feature(dtype):
    X, weights, bias = gaussian(dtype)
    X[:, 5] *= 1e5
    weights[:, 5] /= 1e5
    return X, weights, bias


def shared_weights(dtype):
    X, weights, bias = gaussian(dtype)
    return X, weights + 100 * weights[0], bias


def sparse_counts(dtype):
    X, weights, bias = gaussian(dtype)
    return np.random.default_rng(0).poisson(0.03, X.shape).astype(dtype), weights, bias


def on_boundaries(dtype):
    return problem(boundary, SHAPE, (dtype, dtype))


def duplicate_classes(dtype):
    X, weights, _ = gaussian(dtype)
    weights[1::2] = weights[:-1:2]
    weights[1::4, 3] = np.nextafter(weights[1::4, 3], dtype(9))
    return X, weights, None


def some_classes_dead(dtype):
    X, weights, bias = gaussian(dtype)
    bias[::3] = -np.inf
    return X, weights, bias


def _blocks(rng, block_of):
    """Classes that each use a quarter of the features, so that no median or gain moves them.

    Classes 0 and 1 are opposites. Class 2 comes third, and the rest lag far behind.
    """
    weights = np.zeros((CLASSES, 4, FEATURES // 4))
    for c in range(CLASSES):
        weights[c, c % 4] = block_of(rng.choice([-1.0, 1.0], FEATURES // 4))
    weights = weights.reshape(CLASSES, FEATURES)
    weights[1] = -weights[0]
    return weights, -10 * np.abs(weights[0]).sum() * (2 + np.arange(CLASSES))


def rows_lose_the_most(dtype):
    """All that decides a row rounds to zero, and points along the weights of class 0."""
    weights, bias = _blocks(np.random.default_rng(0), lambda signs: signs)
    X = np.linspace(0.395, 0.42, 12)[:, None] * weights[0]
    X = np.concatenate([X, X])
    X[:, -1] = np.repeat([127, 63], 12)  # One step is 1, with 8 bits for a row or with 7.
    bias[:2] = np.array([-0.4, 0.4]) * (FEATURES // 4)
    return X.astype(dtype), weights.astype(dtype), bias


def weights_lose_the_most(dtype):
    """The rounded weights are orthogonal to the rows; what they lose points along them."""
    # Small enough that the largest weight sets the step, even where sums of eight must fit 16 bits.
    whole = np.resize([30.0, -30.0], FEATURES // 4 - 16)
    steps = np.concatenate([[127, -127], np.zeros(14), whole + 0.49])
    weights, bias = _blocks(np.random.default_rng(0), lambda signs: signs * steps)
    direction = np.sign(weights[0]) * np.resize([1, -1], FEATURES)
    bias[:2] = np.array([-0.49, 0.49]) * len(whole)
    X = np.linspace(0.99, 1.05, 24)[:, None] * direction
    return X.astype(dtype), weights.astype(dtype), bias


@functools.cache
def solved(make, dtype):
    case = Problem(*make(dtype))
    order = exact.order(*case, k=3)
    return case, order, reference_depths(case.X[:6], *case[1:], order[:6, 0])


@pytest.mark.parametrize(
    "make",
    [
        gaussian,
        on_boundaries,
        duplicate_classes,
        one_outlying_class,
        one_outlying_feature,
        shared_weights,
        sparse_counts,
        some_classes_dead,
    ],
)
def test_it_settles_ordinary_data_exactly(dtype, make):
    assert assert_exact(*solved(make, dtype)) > 0.3


@pytest.mark.parametrize("make", [rows_lose_the_most, weights_lose_the_most])
def test_errors_near_the_bound(dtype, make):
    """The bytes favour class 1 by nearly twice the bound, yet class 0 wins most rows."""
    case, order, depths = solved(make, dtype)
    assert set(order[:, 0]) == {0, 1}
    assert assert_exact(case, order, depths) == 1
    assert assert_exact(case, order[:, :1]) == 1


@functools.cache
def hard_order(family, dtype, ties):
    return exact.order(*problem(family, (6, *SHAPE[1:]), (dtype, dtype)), k=2, ties=ties)


@pytest.mark.parametrize("family", FAMILIES)
def test_hard_inputs(dtype, family):
    ties = "last" if FAMILIES.index(family) % 2 else "first"
    case = problem(family, (6, *SHAPE[1:]), (dtype, dtype))
    assert_exact(case, hard_order(family, dtype, ties), ties=ties)


def scores_near_a_power_of_two(dtype):
    X, weights, _ = gaussian(np.float64, rows=200)
    X += weights[0]
    X -= np.outer(X @ weights[0] - 128, weights[0]) / (weights[0] @ weights[0])
    return X.astype(dtype), weights.astype(dtype), None


def gaps_of_every_size(dtype):
    X, weights, _ = gaussian(np.float64, rows=600)
    X += weights[0] + weights[1]
    normal = weights[0] - weights[1]
    X -= np.outer(X @ normal - np.logspace(-9, 0, len(X)), normal) / (normal @ normal)
    return X.astype(dtype), weights.astype(dtype), None


@pytest.mark.parametrize(
    "make", [gaussian, on_boundaries, sparse_counts, scores_near_a_power_of_two, gaps_of_every_size]
)
def test_the_same_bits_without_it(dtype, make):
    X, weights, bias = make(dtype)
    model = lc.MulticlassClassifier(weights, bias)

    def everything():
        return model.predict(X), *model.top_k(X, 3), model.depth(X)

    assert rows_screened_by(everything) > 0
    screened = everything()
    with screen_forbidden():
        for with_it, without in zip(screened, everything(), strict=True):
            assert_same(with_it, without)


def test_small_scores_keep_their_digits(dtype):
    X, weights, _ = gaussian(dtype)
    model = lc.MulticlassClassifier(weights)
    scale = np.finfo(dtype).smallest_normal * 2**30
    expected = model.top_k(X, 3)[1] * scale
    np.testing.assert_allclose(model.top_k(X * scale, 3)[1], expected, rtol=4 * np.finfo(dtype).eps)


def test_masked_classes_keep_their_order_and_their_scores(dtype):
    X, weights, bias = gaussian(dtype, rows=4)
    bias[2:] = np.finfo(dtype).min
    bias[::7] = -np.inf
    order, scores = lc.MulticlassClassifier(weights, bias).top_k(X, 4)
    assert_same(order, exact.order(X, weights, bias, 4))
    assert (scores[:, 1:] == np.finfo(dtype).min).all()


def test_rows_long_enough_to_overflow_32_bits(dtype):
    weights = np.zeros((100, 140_000), dtype)
    for c in range(100):
        weights[c, c::100] = 1
    weights[:2] = [[1], [-1]]
    model = lc.MulticlassClassifier(weights)
    assert_same(model.predict(weights[[0, 1, 1, 0]]), [0, 1, 1, 0])


@pytest.mark.parametrize("run", [2, 3, 8, 16, FEATURES // 4])
def test_partial_sums_do_not_overflow_16_bits(dtype, run):
    """Each row has its largest bytes on runs of the largest weights of one class."""
    rng = np.random.default_rng(run)
    weights, _ = _blocks(rng, lambda signs: np.repeat(signs, run)[: len(signs)])
    weights[2:] *= 0.9 ** np.arange(1, CLASSES - 1)[:, None]
    X = np.sign(weights[[0, 1, 2, 3, 1, 0]]).astype(dtype)
    model = lc.MulticlassClassifier(weights.astype(dtype))
    assert rows_screened_by(model.predict, X) == len(X)
    assert_same(model.predict(X), [0, 1, 2, 3, 1, 0])


def test_it_gives_way_to_data_that_defeats_it_and_comes_back(dtype):
    X, weights, _ = gaussian(dtype, rows=2000)
    weights[:, 0] = 1
    model = lc.MulticlassClassifier(weights)
    drowned = X.copy()
    drowned[:, 0] = 1e6  # It adds the same to every class, and leaves the rest no bits.
    expected = exact.labels(X, weights)
    before = _linclass.screened_rows()
    assert_same(model.predict(drowned), expected)
    assert _linclass.screened_rows() - before < len(X) / 10
    for _ in range(10):
        assert_same(model.predict(X), expected)
    assert rows_screened_by(model.predict, X) == len(X)


def test_layouts_types_and_threads(dtype, threads):
    X, weights, bias = gaussian(dtype, rows=1000)
    X = np.round(X * 20)
    expected = exact.labels(X, weights, bias)
    model = lc.MulticlassClassifier(weights, bias)
    for form in (X, np.asfortranarray(X), X.astype(np.int8), X.astype(">f8"), X.astype(np.int64)):
        before = _linclass.screened_rows()
        assert_same(model.predict(form), expected)
        assert _linclass.screened_rows() - before == len(X)


def test_the_plain_function_screens_a_long_batch(dtype):
    X, weights, bias = gaussian(dtype, rows=10_000)
    before = _linclass.screened_rows()
    assert_same(lc.predict(X, weights, bias), exact.labels(X, weights, bias))
    assert _linclass.screened_rows() > before


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_it_lets_no_bad_row_through(dtype, bad):
    X, weights, bias = gaussian(dtype)
    weights[:, -1] = 0
    X[[17, 25], -1] = bad
    for name, arguments in [("predict", ()), ("top_k", (3,)), ("depth", ())]:
        with pytest.raises(ValueError, match=r"row 17$"):
            getattr(lc.MulticlassClassifier(weights, bias), name)(X, *arguments)


def test_it_adds_at_most_30_percent_to_a_model(dtype):
    X, weights, bias = gaussian(dtype, 1, 384, 150)
    model = lc.MulticlassClassifier(weights, bias)
    assert rows_screened_by(model.predict, X) == 1
    unscreened = lc.MultilabelClassifier(weights, bias)._engine.nbytes()
    assert unscreened < model._engine.nbytes() <= 1.3 * unscreened

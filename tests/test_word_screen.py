"""The int16 screen: it runs where it should, and never changes a label."""

import functools

import numpy as np
import pytest

import exact
import linclass as lc
from hard_inputs import FAMILIES, problem
from linclass import _linclass
from routes import assert_same, in_pieces
from screening import WITH_A_SCREEN, gaussian_problem, rows_screened_by, screen_forbidden

# On AVX-512 without dot products, words are faster than float64 alone.
WITH_WORDS = [
    (isa, dtype)
    for isa in WITH_A_SCREEN
    for dtype in (np.float32, np.float64)
    if isa.startswith("avx") and (isa != "avx512" or dtype is np.float64)
]
if not WITH_WORDS:
    pytest.skip("this CPU has no word screen", allow_module_level=True)

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.parametrize(("isa", "dtype"), WITH_WORDS, indirect=["isa"]),
]

# Features and classes: rounded by columns or by rows, with lanes along the classes for a few rows,
# and with sums kept for a second scoring.
SHAPES = [(3, 9), (8, 70), (21, 130), (36, 23), (77, 25)]
every_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def screened_share(X, weights, bias, expected, ties="first"):
    """Checks the labels in one batch and in ragged pieces. The share is that of the batch."""
    model = lc.MulticlassClassifier(weights, bias, ties=ties)
    before = _linclass.screened_rows()
    assert_same(model.predict(X), expected)
    share = (_linclass.screened_rows() - before) / len(X)
    for rows in (5, 19):
        model = lc.MulticlassClassifier(weights, bias, ties=ties)
        assert_same(in_pieces(model.predict, X, rows), expected, rows)
    return share


def plain(X, weights, bias):
    return X, weights, bias


def without_a_bias(X, weights, _):
    return X, weights, None


def one_outlying_feature(X, weights, bias):
    X[:, 1] *= 1e5
    weights[:, 1] /= 1e5
    return X, weights, bias


def shared_weights_and_bias(X, weights, bias):
    return X, weights + 100 * weights[0], bias + 1000


def rows_of_every_length(X, weights, _):
    return X * np.logspace(-15, 15, len(X), dtype=X.dtype)[:, None], weights, None


def pixels(X, weights, _):
    return np.round(128 + 40 * X), weights / 40, -128 / 40 * weights.sum(axis=1)


def dead_and_masked_classes(X, weights, bias):
    bias[::4] = -np.inf
    bias[1::4] = np.finfo(bias.dtype).min
    return X, weights, bias


@every_shape
@pytest.mark.parametrize(
    "change",
    [
        plain,
        without_a_bias,
        one_outlying_feature,
        shared_weights_and_bias,
        rows_of_every_length,
        pixels,
        dead_and_masked_classes,
    ],
)
def test_it_settles_ordinary_data_exactly(dtype, shape, change):
    case = change(*gaussian_problem(dtype, 150, *shape))
    assert screened_share(*case, exact.labels(*case)) > 0.8


@functools.cache
def among_ordinary_rows(family, shape, dtype, ties):
    """Few enough hard rows that the screen does not give their tile away."""
    hard, weights, bias = problem(family, (4, *shape), (dtype, dtype))
    X = gaussian_problem(dtype, 60, *shape).X
    X[[0, 15, 16, 59]] = hard
    return X, weights, bias, exact.labels(X, weights, bias, ties)


@pytest.mark.parametrize("shape", [(8, 70), (36, 23), (77, 25)], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_hard_inputs(dtype, shape, family):
    ties = "last" if FAMILIES.index(family) % 2 else "first"
    screened_share(*among_ordinary_rows(family, shape, dtype, ties), ties)


def rows_lose_the_most(features):
    """Each row loses 0.49 of a step in every feature, along the difference of classes 0 and 1."""
    own = np.resize([1.0, -1.0], features)
    own[0] = 0
    common = np.eye(features)[0]
    weights = np.zeros((20, features))
    weights[:4] = common + own, common - own, -common + own, -common - own
    row = own * (0.49 - (np.arange(features) <= 0.48 * (features - 1)))
    row[0] = 32_000  # One step is 1.
    return row, weights


def weights_lose_the_most(features):
    """Classes 0 and 1 lose 0.49 of a step in every feature, along the row and against it."""
    weights = np.zeros((20, features))
    weights[0, 1:] = 10.49 - (np.arange(1, features) <= 0.95 * (features - 1))
    weights[1, 1:] = 9.51
    weights[2, 0] = 32_700  # One step is 1.
    weights[3:6] = -weights[:3]
    return 1 - np.eye(features)[0], weights


@pytest.mark.parametrize("features", [36, 100])
@pytest.mark.parametrize("make", [rows_lose_the_most, weights_lose_the_most])
def test_errors_near_the_bound(dtype, make, features):
    """The words favour class 1 by nine tenths of the margin, yet class 0 wins."""
    row, weights = make(features)
    X = np.tile(weights[2], (64, 1))
    X[[3, 40]] = row
    X, weights = X.astype(dtype), weights.astype(dtype)
    expected = exact.labels(X, weights)
    assert expected[3] == 0
    assert screened_share(X, weights, None, expected) >= 62 / 64


def test_the_longest_rows_do_not_overflow_32_bits(dtype):
    """Rows that point along a class give the largest sum."""
    weights = np.zeros((20, 4096), dtype)
    weights[[4, 9]] = [[1], [-1]]
    assert screened_share(weights[[4, 9] * 16], weights, None, [4, 9] * 16) == 1


@pytest.mark.parametrize("features", [301, 2048])
def test_long_rows_go_in_blocks(dtype, features):
    """The halves of 2,048 features overlap. Each class wins by a feature of its own."""
    _, weights, bias = gaussian_problem(dtype, 1, features, 60)
    decisive = np.linspace(0, features - 1, 60).astype(int)
    weights[np.arange(60), decisive] += 20 * weights.std()
    X = np.eye(features, dtype=dtype)[np.r_[decisive, features // 2 - 40 : features // 2 + 40]]
    X = np.vstack([X, gaussian_problem(dtype, 100, features, 60).X]) / weights.std()
    expected = exact.labels(X, weights, bias)
    for form in (X, np.asfortranarray(X)):
        assert screened_share(form, weights, bias, expected) > 0.9


def test_the_most_classes_fit_a_key(dtype):
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    weights = np.zeros((65_536, 2), dtype)
    winners = np.array([0, 32_768, 65_535])
    weights[winners] = [[1, 0], [-1, 1], [0, -1]]
    X = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(dtype)
    expected = winners[exact.labels(X, weights[winners])]
    assert rows_screened_by(lc.MulticlassClassifier(weights).predict, X) > 0
    assert_same(lc.MulticlassClassifier(weights).predict(X), expected)


@every_shape
def test_layouts_types_and_threads(dtype, threads, shape):
    X, weights, bias = gaussian_problem(dtype, 3001, *shape)
    X = np.round(X * 20)
    expected = exact.labels(X, weights, bias)
    model = lc.MulticlassClassifier(weights, bias)
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for form in (np.asfortranarray(X), strided, X.astype(np.int8), X.astype(">f8"), X.astype("f2")):
        assert rows_screened_by(model.predict, form) > 0.9 * len(X)
        assert_same(model.predict(form), expected)
    with screen_forbidden():
        assert_same(model.predict(X), expected)


def test_the_plain_function_screens_a_long_batch(dtype):
    case = gaussian_problem(dtype, 5000, 21, 30)
    assert rows_screened_by(lc.predict, *case) > 4900
    assert_same(lc.predict(*case), exact.labels(*case))


@every_shape
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_it_lets_no_bad_row_through(dtype, shape, bad):
    for feature in (0, shape[0] // 2, -1):
        X, weights, bias = gaussian_problem(dtype, 70, *shape)
        weights[:, feature] = 0
        X[[17, 69], feature] = bad
        for form in (X, np.asfortranarray(X)):
            with pytest.raises(ValueError, match=r"row 17$"):
                lc.MulticlassClassifier(weights, bias).predict(form)


def test_it_gives_way_to_data_that_defeats_it_and_comes_back(dtype):
    X, weights, _ = gaussian_problem(dtype, 4000, 21, 30)
    weights[:, 0] = 1
    model = lc.MulticlassClassifier(weights)
    drowned = X.copy()
    drowned[:, 0] = 1e6  # It adds the same to every class, and leaves the rest no bits.
    expected = exact.labels(X, weights)
    assert rows_screened_by(model.predict, drowned) == 0
    assert_same(model.predict(drowned), expected)
    for _ in range(10):
        assert_same(model.predict(X), expected)
    assert rows_screened_by(model.predict, X) > 0.98 * len(X)


@pytest.mark.parametrize("shape", [(20, 500), (784, 20), (200, 33)], ids=str)
def test_it_adds_at_most_30_percent_to_a_model(dtype, shape):
    X, weights, bias = gaussian_problem(dtype, 64, *shape)
    model = lc.MulticlassClassifier(weights, bias)
    assert rows_screened_by(model.predict, X) > 0
    unscreened = lc.MultilabelClassifier(weights, bias)._engine.nbytes()
    assert unscreened < model._engine.nbytes() <= 1.3 * unscreened

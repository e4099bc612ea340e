"""Scores, distances and probabilities from the generated C."""

import numpy as np
import pytest

import linclass as lc
from firmware.cases import (
    KINDS,
    TYPE_PAIRS,
    build,
    gaussian_model,
    hard_rows,
    rational,
    rational_scores,
)
from firmware.host import UNTOUCHED, Exported

F32, F64 = np.float32, np.float64
LINKS = [
    *(("multiclass", link) for link in ["softmax", "ovr", "modified_huber"]),
    *((kind, link) for kind in KINDS[1:] for link in ["logistic", "modified_huber"]),
]


@pytest.mark.parametrize(("kind", "link"), LINKS)
@pytest.mark.parametrize("dtype", [F32, F64])
def test_values_match_the_library(tmp_path, kind, link, dtype):
    rng = np.random.default_rng(1)
    bias = [0.5, -1, -np.inf, 0.25]
    weights = rng.normal(size=(4, 7)).astype(dtype)
    model = build(kind, weights, bias, link=link, thresholds=[0.3, 0, 1, -2])
    exported = Exported(model, tmp_path)
    X = (rng.normal(size=(200, 7)) * rng.choice([0.2, 1, 4], (200, 1))).astype(dtype)
    distance = model.depth(X) if kind == "multiclass" else model.distance(X)
    close = {"rtol": 0, "atol": 200 * np.finfo(dtype).eps}
    np.testing.assert_allclose(exported.scores(X), model.decision_function(X), **close)
    np.testing.assert_allclose(exported.distance(X), distance, **close)
    np.testing.assert_allclose(exported.predict_proba(X), model.predict_proba(X), **close)


@pytest.mark.parametrize(("weight_type", "dtype"), TYPE_PAIRS)
def test_scores_have_the_exact_sign_and_a_bounded_error(tmp_path, weight_type, dtype):
    rng = np.random.default_rng(2)
    model = gaussian_model("multilabel", weight_type, rng, shape=(2, 5))
    X = hard_rows(model, dtype, rng, 15)
    exported, info = Exported(model, tmp_path, dtype=dtype), np.finfo(dtype)
    scores, exact = exported.scores(X), rational_scores(model, X)
    np.testing.assert_array_equal(np.sign(scores), np.sign(exact).astype(float))
    np.testing.assert_array_equal(np.sign(exported.distance(X)), np.sign(scores))

    sizes = rational_scores(lc.MultilabelClassifier(abs(model.weights), abs(model.bias)), abs(X))
    for score, truth, size in zip(scores.flat, exact.flat, sizes.flat, strict=True):
        if np.isinf(score):
            assert abs(truth) > rational(info.max)
        else:
            assert abs(rational(score) - truth) <= 7 * rational(info.eps) * size


@pytest.mark.parametrize(
    ("weights", "bias", "x", "score", "distance"),
    [
        ([3, 4], -5, [3, 4], 20, 4),
        ([6, 8], -10, [3, 4], 40, 4),
        ([10, -10], 0, [1e308, 1e308], 0, 0),
        ([3e300, 4e300], 0, [-3e100, -4e100], -np.inf, -5e100),
        ([3e-300, 4e-300], 0, [3e-100, 4e-100], 5e-324, 5e-100),
        ([1e-300], 0, [1e-20], 1e-320, 1e-20),
        ([1], -1.7e9, [1700000001], 1, 1),
        ([1], -np.inf, [1], -np.inf, -np.inf),
    ],
)
def test_known_scores_and_distances(tmp_path, weights, bias, x, score, distance):
    exported = Exported(lc.BinaryClassifier(weights, bias), tmp_path)
    assert exported.scores([x]).tolist() == [score]
    np.testing.assert_allclose(exported.distance([x]), [distance], rtol=1e-15)


def test_zero_weights_have_no_distance(tmp_path):
    exported = Exported(lc.MultilabelClassifier([[1, 0], [0, 0]]), tmp_path)
    statuses, output = exported.call("distance", [[1, 2]])
    assert statuses.tolist() == [2]
    assert (output == UNTOUCHED).all()


@pytest.mark.parametrize(
    ("weights", "bias", "x", "depth"),
    [
        ([[0, 0], [0.1, 0], [0, 100]], [0, -1, -10], [0, 0], 0.1),
        ([[1, 0], [1, 0], [0, 0]], [0, -1e-9, 0], [2, 0], 2),
        ([[1, 0], [1, 0]], [0, 1], [2, 0], np.inf),
        ([[1.5e308, 0], [-1.5e308, 0]], [0, 0], [7, 0], 7),
        ([[3e-320, 0], [0, 0]], [0, 0], [7, 0], 7),
        ([[1] * 900, [0] * 900], [0, 0], [1] * 900, 30),
    ],
    ids=["not-the-runner-up", "parallel", "no-boundary", "huge", "subnormal", "wide"],
)
def test_known_depths(tmp_path, weights, bias, x, depth):
    exported = Exported(lc.MulticlassClassifier(weights, bias), tmp_path)
    np.testing.assert_allclose(exported.distance([x]), [depth], rtol=1e-15)


@pytest.mark.parametrize(
    ("link", "z", "expected"),
    [
        ("softmax", [2, 1, 0], [0.665241, 0.244728, 0.090031]),
        ("ovr", [2, 1, 0], [0.417073, 0.346169, 0.236759]),
        ("ovr", [-1000, -1001, -1002], [0.665241, 0.244728, 0.090031]),
        ("modified_huber", [-2, -3, -4], [1 / 3] * 3),
    ],
)
def test_known_probabilities(tmp_path, link, z, expected):
    exported = Exported(lc.MulticlassClassifier(np.eye(3, dtype=F32), link=link), tmp_path)
    np.testing.assert_allclose(exported.predict_proba([z]), [expected], atol=1e-6)


@pytest.mark.parametrize("dtype", [F32, F64])
def test_softmax_of_large_and_overflowing_scores(tmp_path, dtype):
    exported = Exported(
        lc.MulticlassClassifier(np.eye(2, dtype=dtype) * 4, link="softmax"), tmp_path
    )
    top = np.finfo(dtype).max
    probabilities = exported.predict_proba([[25, 0], [top, top], [top / 2, top], [-top, top]])
    assert probabilities[0, 0] == 1
    assert probabilities[1:].tolist() == [[0.5, 0.5], [0, 1], [0, 1]]


@pytest.mark.parametrize("dtype", [F32, F64])
def test_logistic_tails_keep_their_precision(tmp_path, dtype):
    info = np.finfo(dtype)
    z = np.linspace(-1, 1, 4001).astype(dtype) * dtype(np.log(info.max) + 50)
    exported = Exported(lc.BinaryClassifier(np.ones(1, dtype), link="logistic"), tmp_path)
    wide = np.stack([-z, z], axis=1).astype(F64)
    expected = np.exp(np.minimum(wide, 0)) / (1 + np.exp(-np.abs(wide)))
    np.testing.assert_allclose(
        exported.predict_proba(z[:, None]),
        expected,
        rtol=4 * info.eps,
        atol=2 * float(info.smallest_subnormal),
    )

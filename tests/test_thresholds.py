"""A threshold moves labels, boundaries and distances, and never scores or probabilities."""

import math

import numpy as np
import pytest

import exact
import linclass as lc


def test_what_a_threshold_moves(isa):
    plain = lc.BinaryClassifier([3, 4], -5, link="logistic")
    moved = lc.BinaryClassifier([3, 4], -5, link="logistic", score_threshold=10)
    X = [[3, 4], [1, 3], [1, 1]]
    assert plain.predict(X).tolist() == [1, 1, 1]
    assert moved.predict(X).tolist() == [1, 1, -1]
    np.testing.assert_allclose(moved.distance(X), [2, 0, -1.6])
    np.testing.assert_allclose(moved.depth(X), [2, 0, 1.6])
    np.testing.assert_allclose(moved.nearest_boundary(X)[2] @ [3, 4], 15)
    assert (moved.boundary().offset, moved.region(-1).b.tolist()) == (-15, [15])
    np.testing.assert_array_equal(moved.decision_function(X), plain.decision_function(X))
    np.testing.assert_array_equal(moved.predict_proba(X), plain.predict_proba(X))
    assert (moved.threshold, moved.score_threshold, moved.probability_threshold) == (10, 10, None)


@pytest.mark.parametrize("ties", ["positive", "negative"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("bias", "threshold"), [(0.3, 0.1), (1.0, 1e-30), (1e17, 1e17), (0, -3)])
def test_every_form_is_exact_at_the_threshold(isa, bias, threshold, dtype, ties):
    weights = np.array([1, -2, 0.5], dtype)
    model = lc.BinaryClassifier(weights, bias, ties=ties, score_threshold=threshold)
    plane = model.boundary()
    X = plane.project(np.random.default_rng(0).normal(size=(200, 3)).astype(dtype))
    X[0] = [threshold - bias, 0, 0]
    expected = exact.sides(X, weights, bias, threshold, ties)
    assert set(expected) == {-1, 1}
    for labels in (model.predict(X), model.to_multiclass().predict(X), plane.side(X)):
        np.testing.assert_array_equal(labels, expected)
    for label in (-1, 1):
        np.testing.assert_array_equal(model.region(label).contains(X), expected == label)
    signs = exact.signs(X, weights, bias, threshold)
    np.testing.assert_array_equal(np.sign(model.distance(X)), signs)
    np.testing.assert_array_equal(np.sign(plane.distance(X)), signs)
    rival, distance, _ = model.nearest_boundary(X)
    np.testing.assert_array_equal(rival, -expected)
    np.testing.assert_array_equal(distance == 0, signs == 0)


@pytest.mark.parametrize(("link", "score"), [("logistic", math.log(4)), ("modified_huber", 0.6)])
def test_a_probability_threshold_is_not_a_score(isa, link, score):
    model = lc.BinaryClassifier([1.0], link=link, probability_threshold=0.8)
    assert model.threshold == pytest.approx(score, rel=1e-15)
    assert model.predict([[score - 0.01], [score + 0.01]]).tolist() == [-1, 1]
    assert model.predict_proba(model.boundary().project([7.0]))[1] == pytest.approx(0.8)


def test_a_threshold_survives_conversion_and_the_link_does_not():
    model = lc.BinaryClassifier([1.0], 2.0, link="logistic", score_threshold=5).to_multiclass()
    X = [[2.5], [3.0], [3.5]]
    assert model.predict(X).tolist() == model.to_binary().predict(X).tolist() == [-1, 1, 1]
    assert model.link is None  # A softmax would put one half at the threshold.


def test_bias_less_threshold_may_overflow(isa):
    model = lc.BinaryClassifier([1e308], -1e308, score_threshold=1e308)
    plane = model.boundary()
    assert -plane.offset / plane.normal[0] == 2
    assert plane.side([[1.5], [2], [3]]).tolist() == [-1, 1, 1]
    np.testing.assert_allclose(plane.distance([[1.5], [2], [3]]), [-0.5, 0, 1])
    np.testing.assert_allclose(plane.project([7]), [2])


def test_each_label_has_its_own_threshold(isa):
    model = lc.MultilabelClassifier([[3, 4], [0, 2]], classes=["a", "b"], score_threshold=[5, -2])
    assert model.predict([0, 0]).tolist() == [False, True]
    assert model.distance([0, 0]).tolist() == [-1, 1]
    assert [model.boundary(label).distance([0, 0]) for label in "ab"] == [-1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score_threshold": np.nan}, "not finite"),
        ({"score_threshold": -np.inf}, "not finite"),
        ({"score_threshold": [1, 2]}, r"shape \(2,\)"),
        ({"probability_threshold": 0.5}, "needs a link"),
        ({"probability_threshold": 1, "link": "logistic"}, "below 1"),
        ({"probability_threshold": 0.5, "score_threshold": 0, "link": "logistic"}, "not both"),
    ],
)
def test_bad_thresholds(options, message):
    with pytest.raises(ValueError, match=message):
        lc.BinaryClassifier([1.0], **options)

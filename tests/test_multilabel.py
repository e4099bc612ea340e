"""Independent decisions, with a threshold for each label."""

import numpy as np
import pytest

import exact
import hard_inputs
import linclass as lc


@pytest.mark.parametrize("family", hard_inputs.FAMILIES)
@pytest.mark.parametrize("types", hard_inputs.TYPE_PAIRS[:2], ids=["float32", "float64"])
def test_decisions_are_exact(isa, family, types):
    """The first label's boundary is the one that the rows crowd around."""
    X, first, first_bias = hard_inputs.problem(family, (20, 24, 1), types)
    _, others, other_bias = hard_inputs.problem(family, (20, 24, 18), types)
    weights, bias = np.vstack([first, others]), np.concatenate([first_bias, other_bias])
    for ties in ("positive", "negative"):
        model = lc.MultilabelClassifier(weights, bias, ties=ties)
        expected = exact.sides(X, weights, bias, ties=ties) > 0
        for rows in (X, np.asfortranarray(X)):
            assert (model.predict(rows) == expected).all()
        assert (model.predict(X[3]) == expected[3]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("labels", [1, 3, 16, 17, 130])
def test_thresholds_at_and_beside_a_score(isa, threads, dtype, labels):
    X, weights, bias = hard_inputs.small_integers(200, 7, labels, dtype)
    scores = (X @ weights.T + bias).astype(np.float64)
    for threshold in (scores[0], np.nextafter(scores[0], 99), np.nextafter(scores[0], -99)):
        for ties, compare in (("positive", np.greater_equal), ("negative", np.greater)):
            model = lc.MultilabelClassifier(weights, bias, score_threshold=threshold, ties=ties)
            decisions = model.predict(X)
            assert decisions.dtype == bool
            assert np.array_equal(decisions, compare(scores, threshold))
            assert (model.decision_function(X) == scores).all()


def test_a_threshold_is_not_rounded_into_the_bias(isa):
    model = lc.MultilabelClassifier(np.ones((2, 1)), 1.0, score_threshold=[1e-30, -1e-30])
    assert model.predict([-1.0]).tolist() == [False, True]


def test_probability_thresholds(isa):
    X, limits = np.linspace(-3, 3, 50)[:, None], [0.1, 0.5, 0.8]
    model = lc.MultilabelClassifier(np.ones((3, 1)), link="logistic", probability_threshold=limits)
    probabilities = np.tile(1 / (1 + np.exp(-X)), 3)
    np.testing.assert_allclose(model.predict_proba(X), probabilities, rtol=1e-15)
    assert (model.predict(X) == (probabilities >= limits)).all()


@pytest.mark.parametrize("link", ["logistic", "modified_huber"])
def test_each_label_is_a_binary_model(isa, link):
    X, weights, bias = hard_inputs.small_integers(50, 6, 20, np.float64)
    weights, thresholds = weights / 8, np.linspace(-1, 1, 20)
    model = lc.MultilabelClassifier(weights, bias, link=link, score_threshold=thresholds)
    for c in range(20):
        one = lc.BinaryClassifier(weights[c], bias[c], link=link, score_threshold=thresholds[c])
        assert (model.predict(X)[:, c] == (one.predict(X) > 0)).all()
        assert (model.predict_proba(X)[:, c] == one.predict_proba(X)[:, 1]).all()
        assert (model.predict_log_proba(X)[:, c] == one.predict_log_proba(X)[:, 1]).all()
        np.testing.assert_allclose(model.distance(X)[:, c], one.distance(X), rtol=1e-14)
        np.testing.assert_allclose(model.depth(X)[:, c], one.depth(X), rtol=1e-14)


def test_a_label_that_cannot_win(isa):
    model = lc.MultilabelClassifier(np.eye(2), [-np.inf, 0], link="logistic")
    assert model.predict([1e300, 1]).tolist() == [False, True]
    assert model.predict_proba([1e300, 0]).tolist() == [0, 0.5]


def test_against_scikit_learn():
    pytest.importorskip("sklearn")
    from sklearn.datasets import make_multilabel_classification
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    X, y = make_multilabel_classification(200, random_state=0)
    theirs = OneVsRestClassifier(LogisticRegression(max_iter=999)).fit(X, y)
    weights = np.vstack([each.coef_ for each in theirs.estimators_])
    bias = np.concatenate([each.intercept_ for each in theirs.estimators_])
    model = lc.MultilabelClassifier(weights, bias, link="logistic")
    assert (model.predict(X) == theirs.predict(X)).all()
    np.testing.assert_allclose(model.predict_proba(X), theirs.predict_proba(X), rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score_threshold": [0, 1]}, r"shape \(2,\), but the weights need shape \(3,\)"),
        ({"score_threshold": [0, np.nan, 0]}, "threshold 1 is not finite"),
        ({"probability_threshold": 0.5}, "needs a link"),
        ({"probability_threshold": [0.5, 1, 0.5], "link": "logistic"}, "below 1"),
        ({"link": "softmax"}, "link must be one of"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        lc.MultilabelClassifier(np.eye(3), **options)

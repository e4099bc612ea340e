"""Probabilities and their logarithms, and thresholds on them."""

import math

import numpy as np
import pytest

import linclass as lc
import link_errors

FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
MULTICLASS_LINKS = pytest.mark.parametrize("link", ["softmax", "ovr", "modified_huber"])


def of_scores(link, classes, dtype=np.float64, bias=None):
    """A model whose scores are its input."""
    return lc.MulticlassClassifier(np.eye(classes, dtype=dtype), bias, link=link)


@FLOATS
@pytest.mark.parametrize("case", link_errors.CASES)
@pytest.mark.parametrize(("rows", "classes"), [(300, 3), (60, 17), (12, 100)])
def test_the_documented_error(isa, dtype, case, rows, classes):
    scores, plain, log = link_errors.errors(case, dtype, rows, classes)
    limit = log_limit = np.full(plain.shape, 6.0)
    if case in ("softmax", "ovr"):
        gaps = scores.max(axis=1, keepdims=True) - scores
        limit = limit + gaps
        # The best class's logarithm is about minus the probability of the second.
        log_limit = log_limit + np.where(gaps == 0, np.sort(gaps)[:, [1]], 0)
    assert (plain <= limit).all()
    assert (log <= log_limit).all()


@FLOATS
@pytest.mark.parametrize(
    ("link", "scores", "expected"),
    [
        ("softmax", [2, 1, 0], [0.665241, 0.244728, 0.090031]),
        ("softmax", [1e6 + 2, 1e6 + 1, 1e6], [0.665241, 0.244728, 0.090031]),
        ("ovr", [2, 1, 0], [0.417073, 0.346169, 0.236759]),
        ("ovr", [-1000, -1001, -1002], [0.665241, 0.244728, 0.090031]),
        ("modified_huber", [2, 0, -3], [2 / 3, 1 / 3, 0]),
        ("modified_huber", [-1, -2, -3], [1 / 3] * 3),
    ],
)
def test_known_values(isa, dtype, link, scores, expected):
    model, scores = of_scores(link, 3, dtype), np.array(scores, dtype)
    for X in (scores, np.tile(scores, (37, 1)), np.tile(scores, (37, 1)).copy("F")):
        assert np.abs(model.predict_proba(X) - expected).max() < 1e-6
        assert np.abs(np.exp(model.predict_log_proba(X)) - expected).max() < 1e-6


@FLOATS
def test_both_tails_of_the_logistic_link(isa, dtype):
    model = lc.BinaryClassifier(np.ones(1, dtype), link="logistic")
    X, tail = np.array([[40], [-40], [1e30]], dtype), 4.248354e-18
    np.testing.assert_allclose(model.predict_proba(X), [[tail, 1], [1, tail], [0, 1]], rtol=1e-6)
    logs = [[-40, -tail], [-tail, -40], [-1e30, 0]]
    np.testing.assert_allclose(model.predict_log_proba(X), logs, rtol=1e-6)


@FLOATS
@MULTICLASS_LINKS
@pytest.mark.parametrize("classes", [2, 9, 40])
def test_no_probability_is_past_one(isa, dtype, link, classes):
    rng, model = np.random.default_rng(0), of_scores(link, classes, dtype)
    X = (rng.normal(size=(3000, classes)) * 10 ** rng.uniform(-2, 4, (3000, 1))).astype(dtype)
    X[0] = [100] + [-100] * (classes - 1)
    probabilities = model.predict_proba(X)
    assert probabilities[0, 0] == probabilities.max() == 1
    assert probabilities.min() >= 0
    assert model.predict_log_proba(X).max() <= 0
    assert np.abs(probabilities.sum(axis=1, dtype=float) - 1).max() < 8 * np.finfo(dtype).eps


@FLOATS
def test_a_certain_class_has_probability_one(isa, dtype):
    assert of_scores("softmax", 2, dtype).predict_proba(np.array([100, 0], dtype))[0] == 1


@FLOATS
def test_scores_that_overflow(isa, dtype):
    weights = np.array([[8, 1], [8, 0], [-8, 0]], dtype)
    X = np.array([np.finfo(dtype).max / 2, 1], dtype)
    logistic_of_one = 1 / (1 + math.exp(-1))
    for link, sign, expected in [
        ("softmax", 1, [logistic_of_one, 1 - logistic_of_one, 0]),
        ("ovr", 1, [0.5, 0.5, 0]),
        ("ovr", -1, [1 - logistic_of_one, logistic_of_one]),
        ("modified_huber", 1, [0.5, 0.5, 0]),
    ]:
        model = lc.MulticlassClassifier(weights[: len(expected)], link=link)
        np.testing.assert_allclose(model.predict_proba(sign * X), expected, rtol=1e-5)
    cancelling = lc.BinaryClassifier(np.array([8, -8], dtype), link="logistic")
    assert cancelling.predict_proba(X[[0, 0]]).tolist() == [0.5, 0.5]


@MULTICLASS_LINKS
def test_a_class_that_cannot_win(isa, link):
    model = of_scores(link, 3, bias=[0, -np.inf, 0])
    np.testing.assert_allclose(model.predict_proba([-5, 9, -5]), [0.5, 0, 0.5], rtol=1e-15)
    assert model.predict_log_proba([-5, 9, -5])[1] == -np.inf


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("loss", [None, "log_loss", "modified_huber"])
def test_against_scikit_learn(isa, classes, loss):
    linear_model = pytest.importorskip("sklearn.linear_model")
    X = np.random.default_rng(0).normal(size=(150, 6))
    theirs = linear_model.LogisticRegression()
    if loss is not None:
        theirs = linear_model.SGDClassifier(loss, alpha=0.05, random_state=0)
    theirs.fit(X, X[:, :classes].argmax(axis=1))
    kind = lc.BinaryClassifier if classes == 2 else lc.MulticlassClassifier
    links = {None: "softmax", "log_loss": "ovr"} if classes > 2 else {}
    link = loss if loss == "modified_huber" else links.get(loss, "logistic")
    model = kind(theirs.coef_, theirs.intercept_, link=link)
    np.testing.assert_allclose(model.predict_proba(X), theirs.predict_proba(X), atol=1e-14)


@pytest.mark.parametrize("method", ["predict_proba", "predict_log_proba"])
def test_a_model_without_a_link_says_how_to_give_one(method):
    for kind in (lc.BinaryClassifier, lc.MulticlassClassifier, lc.MultilabelClassifier):
        model = kind(np.ones((1 if kind is lc.BinaryClassifier else 2, 2)))
        with pytest.raises(ValueError, match=r'no link.*link="softmax".*link="logistic"'):
            getattr(model, method)([1, 2])


@pytest.mark.parametrize(
    ("link", "score"), [("logistic", math.log(4)), ("modified_huber", 0.6)], ids=lambda x: str(x)
)
def test_a_probability_threshold_is_not_a_score_threshold(isa, link, score):
    model = lc.BinaryClassifier([1.0], link=link, probability_threshold=0.8)
    assert model.threshold == pytest.approx(score, rel=1e-15)
    X = [[score - 0.1], [np.nextafter(model.threshold, 0)], [model.threshold], [score + 0.1]]
    assert model.predict(X).tolist() == [-1, -1, 1, 1]
    assert model.distance([score + 2]) == pytest.approx(2)

    unmoved = lc.BinaryClassifier([1.0], link=link)
    assert (model.predict_proba(X) == unmoved.predict_proba(X)).all()
    assert (model.decision_function(X) == unmoved.decision_function(X)).all()


@pytest.mark.parametrize("probability", [1e-300, 0.5, 0.8, 1 - 2**-53])
def test_the_threshold_has_the_probability_that_was_asked_for(probability):
    model = lc.BinaryClassifier([1.0], link="logistic", probability_threshold=probability)
    expected = [1 - probability, probability]
    np.testing.assert_allclose(model.predict_proba([model.threshold]), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"probability_threshold": 0.8}, "needs a link"),
        *(({"link": "logistic", "probability_threshold": p}, "above 0") for p in (0, 1, np.nan)),
        ({"link": "logistic", "probability_threshold": 0.8, "score_threshold": 1}, "not both"),
    ],
)
def test_bad_thresholds(options, message):
    with pytest.raises(ValueError, match=message):
        lc.BinaryClassifier([1.0], **options)

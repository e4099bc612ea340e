"""Models, inputs that are hard for them, and their labels in rational arithmetic."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import linclass as lc

KINDS = ["multiclass", "binary", "multilabel"]
TYPE_PAIRS = list(itertools.product([np.float32, np.float64], repeat=2))


def rational(value):
    return Fraction(float(value)) if np.isfinite(value) else float(value)


def rational_scores(model, X):
    weights = [[rational(w) for w in row] for row in np.atleast_2d(model.weights)]
    biases = [rational(b) for b in np.atleast_1d(model.bias)]
    scores = []
    for x in X:
        x = [rational(value) for value in x]
        dots = [sum(w * value for w, value in zip(row, x, strict=True)) for row in weights]
        scores.append([b if b == -np.inf else b + d for b, d in zip(biases, dots, strict=True)])
    return np.array(scores, object)


def rational_decisions(model, X):
    """What NAME_predict must write."""
    scores = rational_scores(model, X)
    if isinstance(model, lc.MulticlassClassifier):
        pick = 0 if model.ties == "first" else -1
        return np.array([np.flatnonzero(row == max(row))[pick] for row in scores])
    thresholds = np.array([rational(t) for t in np.atleast_1d(model.threshold)], object)
    positive = scores >= thresholds if model.ties == "positive" else scores > thresholds
    return (positive[:, 0] if isinstance(model, lc.BinaryClassifier) else positive).astype(int)


def library_decisions(model, X):
    """The library's labels in the same form. The classes must be sorted."""
    labels = model.predict(X)
    if isinstance(model, lc.MultilabelClassifier):
        return labels.astype(int)
    return np.searchsorted(model.classes, labels)


def build(kind, weights, bias, *, later_wins=False, thresholds=None, **options):
    """A model of that kind from (C, D) weights. A binary one takes the first row."""
    if kind == "multiclass":
        ties = "last" if later_wins else "first"
        return lc.MulticlassClassifier(weights, bias, ties=ties, **options)
    options["ties"] = "positive" if later_wins else "negative"
    if kind == "multilabel":
        return lc.MultilabelClassifier(weights, bias, score_threshold=thresholds, **options)
    threshold = None if thresholds is None else float(thresholds[0])
    return lc.BinaryClassifier(weights[0], bias[0], score_threshold=threshold, **options)


def gaussian_model(kind, dtype, rng, shape=(4, 7), **options):
    weights, bias = rng.normal(size=shape).astype(dtype), rng.normal(size=shape[0]).astype(dtype)
    return build(kind, weights, bias, **options)


def any_finite(rng, shape, dtype):
    """Random signs and mantissas, with exponents from the whole range and often from its ends."""
    info = np.finfo(dtype)
    least = info.minexp - info.nmant
    exponents = rng.integers(least - 200, info.maxexp + 200, shape).clip(least + 1, info.maxexp)
    subnormal = rng.integers(least + 1, info.minexp + 2, shape)
    exponents = np.where(rng.random(shape) < 0.15, subnormal, exponents)
    mantissas = rng.uniform(0.5, 0.999, shape) * rng.choice([-1, 0, 1], shape, p=[0.4, 0.2, 0.4])
    return np.ldexp(mantissas, exponents).astype(dtype)


def onto_boundaries(model, X):
    """Each row with one feature changed, to put it within rounding of a deciding boundary."""
    X = X.copy()
    weights = np.atleast_2d(model.weights)
    for i, scores in enumerate(rational_scores(model, X)):
        d, row = i % X.shape[1], i % len(scores)
        if isinstance(model, lc.MulticlassClassifier):
            rival, row = np.argsort(scores)[-2:]
            target, slope = scores[rival], rational(weights[row, d]) - rational(weights[rival, d])
        else:
            target = rational(np.broadcast_to(model.threshold, len(scores))[row])
            slope = rational(weights[row, d])
        if slope != 0 and -np.inf not in (target, scores[row]):
            value = rational(X[i, d]) + (target - scores[row]) / slope
            if abs(value) < rational(np.finfo(X.dtype).max):
                X[i, d] = float(value)
    return X


def hard_rows(model, dtype, rng, count=40):
    """Plain, whole, tiny, huge and wild rows, the same on boundaries, and next to those."""
    shape, info = (count, model.n_features), np.finfo(dtype)
    plain = rng.uniform(-1, 1, shape).astype(dtype)
    X = np.concatenate(
        [
            np.zeros_like(plain[:1]),
            plain,
            rng.integers(-1, 2, shape).astype(dtype),
            plain * info.smallest_normal * 4,
            plain * info.max,
            np.sign(plain) * info.max,
            any_finite(rng, shape, dtype),
        ]
    )
    near = onto_boundaries(model, X)
    return np.concatenate([X, near, np.nextafter(near, np.zeros_like(near))])


def digits(dtype):
    """A logistic regression on the UCI digits that scikit-learn ships, as (estimator, model, X)."""
    X, y = pytest.importorskip("sklearn.datasets").load_digits(return_X_y=True)
    linear_model = pytest.importorskip("sklearn.linear_model")
    fitted = linear_model.LogisticRegression(solver="newton-cg", tol=1e-2).fit(X, y)
    weights, bias = fitted.coef_.astype(dtype), fitted.intercept_.astype(dtype)
    return fitted, lc.MulticlassClassifier(weights, bias, link="softmax"), X.astype(dtype)

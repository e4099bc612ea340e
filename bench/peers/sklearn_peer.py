"""scikit-learn: a logistic regression given the weights, with its optional checks off."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from bench.problem import Problem
from bench.timing import Variant

unchecked = partial(config_context, assume_finite=True, skip_parameter_validation=True)

METHODS = {
    "label": "predict",
    "sign": "predict",
    "scores": "decision_function",
    "distance": "decision_function",
    "proba": "predict_proba",
    "log_proba": "predict_log_proba",
}


def estimator_for(problem: Problem) -> Any:
    spec, (weights, bias) = problem.spec, problem.prepared
    estimator = LogisticRegression()
    # It multiplies by coef_.T, which this makes contiguous.
    estimator.coef_, estimator.intercept_ = np.asfortranarray(weights), bias
    estimator.classes_ = np.array([-1, 1]) if spec.binary else np.arange(spec.classes)
    estimator.n_features_in_ = spec.features
    return estimator


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    spec, X = problem.spec, problem.X
    # With two classes it expects one row of weights, and takes another path for probabilities.
    two_row_link = spec.classes == 2 and spec.result in ("proba", "log_proba")
    if spec.has_weights and spec.result in METHODS and not two_row_link:
        method = getattr(estimator_for(problem), METHODS[spec.result])
        yield Variant(METHODS[spec.result], lambda: method(X), unchecked)

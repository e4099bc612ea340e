"""The scikit-learn classifiers that hold weights of their own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from linclass.importers.affine import Affine
from linclass.importers.rule import Kind, Rule
from linclass.importers.sklearn.step import Step

_SGD_LINKS = {"log_loss": ("logistic", "ovr"), "modified_huber": ("modified_huber",) * 2}


def _by_score(
    step: Step, upstream: Affine | None, links: tuple[str | None, ...] = (None, None)
) -> Rule:
    """`score > 0` for two classes and the first maximum for more, with a link for each case."""
    estimator = step.estimator
    weights = estimator.coef_  # computed on every access by SVC
    scores = step.project(upstream, weights).plus(estimator.intercept_)
    is_binary = scores.width == 1 and len(estimator.classes_) == 2
    kind: Kind = "binary" if is_binary else "multiclass"
    link = links[0] if is_binary else links[1]
    return Rule(kind, scores, estimator.classes_, link, is_float32=weights.dtype == np.float32)


def _logistic(step: Step, upstream: Affine | None) -> Rule:
    return _by_score(step, upstream, ("logistic", "softmax"))


def _sgd(step: Step, upstream: Affine | None) -> Rule:
    return _by_score(step, upstream, _SGD_LINKS.get(step.estimator.loss, (None, None)))


def _ridge(step: Step, upstream: Affine | None) -> Rule:
    rule = _by_score(step, upstream)
    is_multilabel = step.estimator._label_binarizer.y_type_.startswith("multilabel")
    return replace(rule, kind="multilabel") if is_multilabel else rule


def _libsvm(step: Step, upstream: Affine | None) -> Rule:
    if step.estimator.kernel != "linear":
        raise step.refusal(f"the kernel {step.estimator.kernel!r} is not linear")
    if len(step.estimator.classes_) > 2:
        raise step.refusal(
            "with more than two classes it votes one against one, which no set of weights "
            "reproduces; LinearSVC or OneVsRestClassifier(SVC) is linear"
        )
    return replace(_by_score(step, upstream), later_class_wins_ties=True)


def _naive_bayes(step: Step, upstream: Affine | None, weights: Any, bias: Any) -> Rule:
    scores = step.project(upstream, weights).plus(bias)
    is_float32 = weights.dtype == np.float32
    return Rule("multiclass", scores, step.estimator.classes_, "softmax", is_float32=is_float32)


def _multinomial_bayes(step: Step, upstream: Affine | None) -> Rule:
    bayes = step.estimator
    return _naive_bayes(step, upstream, bayes.feature_log_prob_, bayes.class_log_prior_)


def _complement_bayes(step: Step, upstream: Affine | None) -> Rule:
    return _naive_bayes(step, upstream, step.estimator.feature_log_prob_, 0)  # it ignores its prior


def _bernoulli_bayes(step: Step, upstream: Affine | None) -> Rule:
    """The rule on input that is binarised already."""
    present = step.estimator.feature_log_prob_
    absent = np.log(1 - np.exp(present))
    bias = step.estimator.class_log_prior_ + absent.sum(axis=1)
    return _naive_bayes(step, upstream, present - absent, bias)


LINEAR_CLASSIFIERS: dict[str | None, Callable[[Step, Affine | None], Rule]] = {
    "LogisticRegression": _logistic,
    "LogisticRegressionCV": _logistic,
    "LinearDiscriminantAnalysis": _logistic,
    "SGDClassifier": _sgd,
    "Perceptron": _by_score,
    "LinearSVC": _by_score,
    "SVC": _libsvm,
    "NuSVC": _libsvm,
    "RidgeClassifier": _ridge,
    "RidgeClassifierCV": _ridge,
    "MultinomialNB": _multinomial_bayes,
    "ComplementNB": _complement_bayes,
    "BernoulliNB": _bernoulli_bayes,
}

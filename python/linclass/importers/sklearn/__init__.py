"""scikit-learn's linear classifiers, with the pipelines and wrappers around them."""

from typing import Any

from linclass.importers.sklearn.classifiers import Reader
from linclass.importers.sklearn.step import Step
from linclass.models import LinearModel


def from_sklearn(estimator: Any) -> LinearModel:
    """Return a model with the labels and probabilities of a fitted scikit-learn classifier.

    A pipeline's scalers, projections and selectors are folded into float64 weights, so the model
    takes the pipeline's raw input and measures distances in its units. What is unfitted or not
    linear is a `ValueError` that names the step. `accelerate` also takes pipelines with steps
    that do not fold.
    """
    return Reader().build(Step.root(estimator))

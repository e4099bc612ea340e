"""A scikit-learn classifier that fits as before and predicts with linclass."""

# mypy: disable-error-code="import-untyped"

import contextlib
import copy
from collections.abc import Callable
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from linclass.importers.sklearn.classifiers import Reader, check_supported
from linclass.importers.sklearn.step import Step

__all__ = ["AcceleratedClassifier", "accelerate"]


def accelerate(estimator: Any) -> AcceleratedClassifier:
    """Wrap a scikit-learn classifier or pipeline so that it predicts with linclass.

    If `estimator` is fitted, the result is ready to predict, from a copy of it. Otherwise fit the
    result as you would have fitted `estimator`.
    """
    accelerated = AcceleratedClassifier(estimator)
    if Step.root(estimator).is_fitted():
        # A pipeline counts as fitted when its last step is, whatever comes before.
        with contextlib.suppress(NotFittedError):
            accelerated._adopt(copy.deepcopy(estimator))
    return accelerated


def _wrapped_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(vars(self).get("estimator_", self.estimator), method)


def _is_table(X: Any) -> bool:
    """scikit-learn takes only tables, where linclass would read a vector or a dict as one row."""
    if isinstance(X, list):
        return bool(X) and isinstance(X[0], list | tuple)
    return len(getattr(X, "shape", ())) == 2


class AcceleratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """The estimator that `accelerate` returns.

    Parameters
    ----------
    estimator : a scikit-learn classifier or pipeline
        `fit` fits a clone of it. In a search its parameters are named `estimator__C` and so on.
    random_state : int or None
        Seeds every step of that clone whose own `random_state` is None.

    Attributes
    ----------
    estimator_ : the fitted estimator, whose own attributes, such as `classes_`, show through.
    front_ : the transformers that do not fold, and so run before the model.
    model_ : the linclass model, which takes the output of `front_`.
    """

    def __init__(self, estimator: Any, *, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit a clone of the estimator, passing `params` on, and import the result."""
        check_supported(Step.root(self.estimator))
        return self._adopt(self._clone().fit(X, y, **params))

    @available_if(_wrapped_has("partial_fit"))  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, **params: Any) -> Self:
        """Train the estimator on one more batch, and import it again."""
        estimator = self.estimator_ if self.__sklearn_is_fitted__() else self._clone()
        return self._adopt(estimator.partial_fit(X, y, classes=classes, **params))

    def predict(self, X: Any) -> Any:
        """Return the label of each row."""
        return self._answer("predict", X)

    @available_if(_wrapped_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """Return the scores of each row."""
        return self._answer("decision_function", X)

    @available_if(_wrapped_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Return the probability of each class for each row."""
        return self._answer("predict_proba", X)

    @available_if(_wrapped_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Any:
        """Return the logarithm of the probability of each class for each row."""
        return self._answer("predict_log_proba", X)

    def _clone(self) -> Any:
        estimator = clone(self.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, self.random_state))

    def _adopt(self, fitted: Any) -> Self:
        reader = Reader(keep_front=True)
        self.model_ = reader.build(Step.root(fitted))
        self.estimator_ = fitted
        self.front_ = reader.front
        self._unmatched = reader.unmatched
        self._to_indicator = reader.to_indicator
        return self

    def _answer(self, method: str, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if method in self._unmatched:
            return getattr(self.estimator_, method)(X)
        features = X
        for transformer in self.front_:
            features = transformer.transform(features)
        if _is_table(features):
            try:
                result = getattr(self.model_, method)(features)
            except TypeError, ValueError:
                pass
            else:
                convert = self._to_indicator if method == "predict" else None
                return result if convert is None else convert(result)
        # Input that linclass refuses gets scikit-learn's own error, or its answer: a column that
        # the pipeline drops may hold NaN.
        return getattr(self.estimator_, method)(X)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and self.__sklearn_is_fitted__():
            return getattr(self.estimator_, name)
        # Raises the proper error, which for a method says that the estimator lacks it.
        return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "estimator_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = copy.deepcopy(get_tags(self.estimator))
        tags.estimator_type = "classifier"
        tags.classifier_tags = tags.classifier_tags or super().__sklearn_tags__().classifier_tags
        tags.transformer_tags = None
        tags.array_api_support = False
        return tags

    def get_metadata_routing(self) -> Any:
        """Route metadata, such as `sample_weight`, to the estimator that asks for it."""
        mapping = MethodMapping()
        for method in ("fit", "partial_fit"):
            mapping.add(caller=method, callee=method)
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=mapping)

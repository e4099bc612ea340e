"""The classifiers."""

# Otherwise `inspect.signature` would look for the names that only type checkers import.
from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _parameters
from ._arrays import Array
from ._base import LinearModel
from ._linclass import Kind

if TYPE_CHECKING:
    from .geometry import ConvexRegion, Hyperplane

__all__ = ["BinaryClassifier", "LinearModel", "MulticlassClassifier", "MultilabelClassifier"]


def _weight_matrix(weights: object) -> Array:
    array = _parameters.weights_array(weights)
    if array.ndim != 2:
        raise ValueError(
            f"weights must have shape (classes, features), got {array.shape}; "
            "for one row of weights, use BinaryClassifier"
        )
    return array


class MulticlassClassifier(LinearModel):
    """Predicts the class c with the highest score `bias[c] + weights[c] @ x`.

    `ties` is "first" or "last". `link` is "softmax", "ovr", "modified_huber" or None.
    """

    __slots__ = ()
    _KIND = Kind.multiclass
    _TIES = ("first", "last")
    _LINKS = ("softmax", "ovr", "modified_huber")

    def __init__(
        self,
        weights: object,
        bias: object = None,
        *,
        classes: object = None,
        ties: str = "first",
        link: str | None = None,
        feature_names: object = None,
    ) -> None:
        matrix = _weight_matrix(weights)
        labels = None if classes is None else _parameters.label_array(classes)
        if len(matrix) == 1 and (labels is None or labels.size != 1):
            raise ValueError(
                f"weights of shape {matrix.shape} are nearly always a binary model: use "
                "BinaryClassifier, or pass one label as classes for a constant model"
            )
        super().__init__(matrix, bias, labels, ties, link, feature_names)

    def top_k(self, X: object, k: int, probabilities: bool = False) -> tuple[Any, Any]:
        """The labels of the `k` best classes in exact order, and their scores or probabilities."""
        k = operator.index(k)
        if not 1 <= k <= len(self._classes):
            raise ValueError(f"k must be from 1 to the {self.n_classes} classes, got {k}")
        op = "top_k_probabilities" if probabilities else "top_k"
        labels, values = self._score(op, X, None, k)
        return labels, values

    def reduced(self) -> MulticlassClassifier:
        """The float64 model with the score of the last class that can win taken from all scores."""
        from .geometry.forms import reduced

        return reduced(self)

    def reduced_parameters(self) -> tuple[Array, Array]:
        """The weights (C - 1, D) and bias (C - 1,) of the reduced form, without its zero class."""
        from .geometry.forms import reduced_parameters

        return reduced_parameters(self)

    @classmethod
    def from_reduced(cls, weights: object, bias: object = None, **keywords: Any) -> Self:
        """A model from C - 1 scores and a last one of zero. `classes` names all C."""
        from .geometry.forms import with_zero_class

        return cls(*with_zero_class(weights, bias), **keywords)

    def to_binary(self, positive: object = ...) -> BinaryClassifier:
        """The float64 difference of two classes. The second is positive unless one is named."""
        from .geometry.forms import to_binary

        return to_binary(self, positive)

    def boundary(self, label_i: object, label_j: object) -> Hyperplane:
        """Where two classes score the same. It is positive on the side of the first."""
        from .geometry.hyperplane import between

        return between(self, label_i, label_j)

    def region(self, label: object) -> ConvexRegion:
        """The polyhedron in which `label` is predicted."""
        from .geometry import ConvexRegion

        return ConvexRegion(self, label)

    def nearest_boundary(self, X: object) -> tuple[Any, Any, Any]:
        """For each row: the class across its nearest boundary, its depth, and the nearest point.

        A row without a rival gets its own label, an infinite distance and a point of NaN.
        """
        from .geometry.nearest import nearest_boundary

        return nearest_boundary(self, X)


class _ThresholdModel(LinearModel):
    """Each row of weights decides alone, by the sign of its score less a threshold."""

    __slots__ = ("_probability_threshold", "_score_threshold", "_threshold")
    _TIES = ("negative", "positive")
    _LINKS = ("logistic", "modified_huber")

    def _set_thresholds(
        self, rows: int, score: object, probability: object, link: str | None
    ) -> Array | None:
        """Return the thresholds on the score, if any were given."""
        self._refuse_rebuilding()
        if score is not None and probability is not None:
            raise ValueError("give score_threshold or probability_threshold, not both")
        self._score_threshold = self._probability_threshold = None
        threshold = None
        if score is not None:
            threshold = _parameters.frozen(_parameters.per_row(score, "score_threshold", rows))
            self._score_threshold = threshold
        elif probability is not None:
            given = _parameters.per_row(probability, "probability_threshold", rows)
            threshold = _parameters.score_for_probability(given, link)
            self._probability_threshold = _parameters.frozen(given)
        self._threshold = _parameters.frozen(np.zeros(rows) if threshold is None else threshold)
        return threshold

    def _public(self, per_row: Array | None) -> Any:
        return per_row

    @property
    def score_threshold(self) -> Any:
        """As it was given, or None."""
        return self._public(self._score_threshold)

    @property
    def probability_threshold(self) -> Any:
        """As it was given, or None."""
        return self._public(self._probability_threshold)

    @property
    def threshold(self) -> Any:
        """The threshold in force, on the score."""
        return self._public(self._threshold)

    def distance(self, X: object, out: Array | None = None) -> Any:
        """The signed distance to the boundary, `(score - threshold) / ||weights||`."""
        return self._score("distance", X, out)


class BinaryClassifier(_ThresholdModel):
    """Predicts `classes[1]` where `bias + weights @ x` is above the threshold, else `classes[0]`.

    `ties` is "positive" or "negative". `link` is "logistic", "modified_huber" or None.
    """

    __slots__ = ()
    _KIND = Kind.binary

    def __init__(
        self,
        weights: object,
        bias: object = 0.0,
        *,
        classes: object = (-1, 1),
        ties: str = "positive",
        link: str | None = None,
        feature_names: object = None,
        score_threshold: object = None,
        probability_threshold: object = None,
    ) -> None:
        row = _parameters.weights_array(weights)
        if row.ndim == 2 and len(row) != 1:
            raise ValueError(
                f"weights must have shape (features,) or (1, features), got {row.shape}; "
                "for one row a class, use MulticlassClassifier"
            )
        threshold = self._set_thresholds(1, score_threshold, probability_threshold, link)
        classes = (-1, 1) if classes is None else classes
        super().__init__(row, bias, classes, ties, link, feature_names, threshold)

    def _public(self, per_row: Array | None) -> Any:
        return None if per_row is None else float(per_row[0])

    @property
    def bias(self) -> Any:
        """A scalar: in the type of the weights if that holds it exactly, else in float64."""
        return self._bias[0]

    def to_multiclass(self) -> MulticlassClassifier:
        """Two classes with exactly these labels: the negative one scores the threshold."""
        from .geometry.forms import to_multiclass

        return to_multiclass(self)

    def boundary(self) -> Hyperplane:
        """Where the score equals the threshold. It is positive on the side of `classes[1]`."""
        from .geometry.hyperplane import at_threshold

        return at_threshold(self, 0)

    def region(self, label: object) -> ConvexRegion:
        """The half-space in which `label` is predicted."""
        return self.to_multiclass().region(label)

    def nearest_boundary(self, X: object) -> tuple[Any, Any, Any]:
        """For each row: the other label, the depth, and the nearest point of the boundary.

        Without a boundary, a row gets its own label, an infinite distance and a point of NaN.
        """
        return self.to_multiclass().nearest_boundary(X)


class MultilabelClassifier(_ThresholdModel):
    """One binary decision for each row of weights: `predict` gives (N, C) booleans.

    A threshold is one number, or one for each label.
    """

    __slots__ = ()
    _KIND = Kind.multilabel

    def __init__(
        self,
        weights: object,
        bias: object = None,
        *,
        classes: object = None,
        ties: str = "positive",
        link: str | None = None,
        feature_names: object = None,
        score_threshold: object = None,
        probability_threshold: object = None,
    ) -> None:
        matrix = _weight_matrix(weights)
        threshold = self._set_thresholds(len(matrix), score_threshold, probability_threshold, link)
        super().__init__(matrix, bias, classes, ties, link, feature_names, threshold)

    def boundary(self, label: object) -> Hyperplane:
        """Where the score of one label equals its threshold."""
        from .geometry.classes import index_of
        from .geometry.hyperplane import at_threshold

        return at_threshold(self, index_of(self, label))

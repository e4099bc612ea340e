"""The boundary between two classes."""

from typing import Any, Self

import numpy as np

from .. import _parameters
from .._arrays import Array
from ..models import BinaryClassifier, MulticlassClassifier, MultilabelClassifier
from .blocks import MANY_ROWS, Results, map_rows
from .classes import can_win, index_of, label_at, separating_planes
from .nearest import nearest_point


class Hyperplane:
    """The points where `normal @ x + offset` is 0. `ties` is the side that they count to.

    One that comes from a model's `boundary` decides sides from that model's own parameters, of
    which `normal` and `offset` are the rounded differences.
    """

    __slots__ = ("_binary", "_normal", "_offset", "_pair")

    def __init__(
        self,
        normal: object,
        offset: object = 0.0,
        *,
        ties: str = "positive",
        feature_names: object = None,
    ) -> None:
        model = BinaryClassifier(normal, offset, ties=ties, feature_names=feature_names)
        if not model.weights.any() or not can_win(model):
            raise ValueError("a hyperplane needs a normal that is not all zero and a finite offset")
        self._separate(model.to_multiclass(), model)

    def _separate(self, pair: MulticlassClassifier, binary: BinaryClassifier | None) -> Self:
        """`pair` has the classes (-1, 1). `binary` is the same model, if it has that form."""
        normals, offsets = separating_planes(pair, np.array([1]), 0)
        self._pair = pair
        self._binary = binary
        self._normal = _parameters.frozen(normals[0])
        self._offset = float(offsets[0])
        return self

    @property
    def normal(self) -> Array:
        """Read-only float64, pointing to the positive side. It is not normalised."""
        return self._normal

    @property
    def offset(self) -> float:
        return self._offset

    @property
    def ties(self) -> str:
        return "positive" if self._pair.ties == "last" else "negative"

    def side(self, X: object, out: Array | None = None) -> Any:
        """Exactly: int64 +1 on the side that `normal` points to, and -1 on the other."""
        return (self._binary or self._pair).predict(X, out)

    def distance(self, X: object, out: Array | None = None) -> Any:
        """The signed distance of each row. Its sign is exact."""
        if self._binary is not None:
            return self._binary.distance(X, out)
        # The pair's own depth stays accurate where the rounded normal would not.
        return map_rows(_signed_depth, MANY_ROWS, self._pair, X, out)

    def project(self, X: object) -> Any:
        """The nearest point of the hyperplane to each row, as a dense array."""
        return nearest_point(self._pair, X)

    def __reduce__(self) -> tuple[Any, ...]:
        return _hyperplane, (self._pair, self._binary)

    def __repr__(self) -> str:
        normal = np.array2string(self._normal, separator=", ", threshold=8)
        return f"Hyperplane({normal}, {self._offset!r}, ties={self.ties!r})"


def _signed_depth(pair: MulticlassClassifier, X: object) -> Results:
    found = pair._engine.nearest(X, False)
    if found is None:
        return None
    side, _, depth, _ = found
    return (depth * (2 * side - 1).astype(depth.dtype) + depth.dtype.type(0),)  # Never -0.0.


def _hyperplane(pair: MulticlassClassifier, binary: BinaryClassifier | None) -> Hyperplane:
    return Hyperplane.__new__(Hyperplane)._separate(pair, binary)


def between(model: MulticlassClassifier, positive: object, negative: object) -> Hyperplane:
    low, high = rows = [index_of(model, negative), index_of(model, positive)]
    names = f"classes {label_at(model, high)!r} and {label_at(model, low)!r}"
    if low == high:
        raise ValueError(f"a boundary needs two classes, got {label_at(model, low)!r} twice")
    if not can_win(model)[rows].all():
        raise ValueError(f"{names} have no boundary: a bias of -inf loses everywhere")
    if np.array_equal(model.weights[low], model.weights[high]):
        raise ValueError(f"{names} have no boundary: they have the same weight vector")
    pair = MulticlassClassifier(
        model.weights[rows],
        model.bias[rows],
        classes=(-1, 1),
        ties="last" if (model.ties == "last") == (high > low) else "first",
        feature_names=model.feature_names,
    )
    return _hyperplane(pair, None)


def at_threshold(model: BinaryClassifier | MultilabelClassifier, row: int) -> Hyperplane:
    weights, bias = np.atleast_2d(model.weights)[row], np.ravel(model.bias)[row]
    if bias == -np.inf:
        raise ValueError("there is no boundary: a bias of -inf is negative everywhere")
    if not weights.any():
        raise ValueError("there is no boundary: the weights are all zero")
    binary = BinaryClassifier(
        weights,
        bias,
        ties=model.ties,
        feature_names=model.feature_names,
        score_threshold=np.ravel(model.threshold)[row],
    )
    return _hyperplane(binary.to_multiclass(), binary)

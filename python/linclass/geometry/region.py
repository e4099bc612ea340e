"""The part of the input space where one class is predicted."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from .._arrays import Array
from .._linclass import Op
from ..models import BinaryClassifier, MulticlassClassifier
from . import polyhedron
from .blocks import MANY_ROWS, Results, map_rows
from .classes import can_win, index_of, label_at, separating_planes


def _is_predicted(index: int, model: MulticlassClassifier, X: object) -> Results:
    labels = model._engine.entry(Op.labels)(X, None, 0)
    # The engine gives indices for labels that are objects.
    wanted = index if model.classes.dtype.hasobject else model.classes[index]
    return None if labels is None else (labels == wanted,)


def _read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array.view()


class ConvexRegion:
    """The polyhedron {x : A x <= b} in which a model predicts `label`.

    Row k keeps out the class `rivals[k]`, and is `<` where `strict[k]`: that rival wins a tie.
    """

    def __init__(self, model: MulticlassClassifier | BinaryClassifier, label: object) -> None:
        if not isinstance(model, MulticlassClassifier | BinaryClassifier):
            raise TypeError(f"a region needs a multiclass or binary model, got {type(model)}")
        self._model = model.to_multiclass() if isinstance(model, BinaryClassifier) else model
        self._index = index_of(model, label)

    @cached_property
    def _rivals(self) -> Array:
        live = np.flatnonzero(can_win(self._model))
        return np.compress(live != self._index, live)

    @cached_property
    def _half_spaces(self) -> tuple[Array, Array]:
        if can_win(self._model)[self._index]:
            A, offsets = separating_planes(self._model, self._rivals, self._index)
            return _read_only(A), _read_only(0.0 - offsets)
        A = np.zeros((len(self._rivals), self._model.n_features))
        return _read_only(A), _read_only(np.full(len(A), -np.inf))

    @property
    def label(self) -> Any:
        return self._model.classes[self._index]

    @property
    def A(self) -> Array:
        """Read-only float64, (rivals, features): each rival's weights less this class's."""
        return self._half_spaces[0]

    @property
    def b(self) -> Array:
        """Read-only float64, (rivals,): this class's bias less each rival's."""
        return self._half_spaces[1]

    @property
    def rivals(self) -> Array:
        """The labels of the other classes, without those whose bias is -inf."""
        return np.asarray(self._model.classes[self._rivals])

    @property
    def strict(self) -> Array:
        """For each rival, whether it takes the points where the two scores are equal."""
        return (
            self._rivals > self._index if self._model.ties == "last" else self._rivals < self._index
        )

    def contains(self, X: object) -> Any:
        """Whether `predict` gives this label, for each row. It is exact, ties included."""
        return map_rows(partial(_is_predicted, self._index), MANY_ROWS, self._model, X)

    def is_empty(self) -> bool:
        """Whether the class can never win. Needs SciPy."""
        with np.errstate(under="ignore"):
            return polyhedron.is_empty(self.A, self.b, self.strict)

    def neighbours(self) -> Array:
        """The labels of the classes just across a face of the region. Needs SciPy."""
        # Of classes with equal parameters only one ever wins, and `faces` prefers the first.
        step = -1 if self._model.ties == "last" else 1
        with np.errstate(under="ignore"):
            found = polyhedron.faces(self.A[::step], self.b[::step], self.strict[::step])
        return np.compress(found[::step], self.rivals)

    def __reduce__(self) -> tuple[Any, ...]:
        return ConvexRegion, (self._model, self.label)

    def __repr__(self) -> str:
        return (
            f"ConvexRegion(label={label_at(self._model, self._index)!r}, "
            f"half_spaces={len(self._rivals)}, n_features={self._model.n_features})"
        )

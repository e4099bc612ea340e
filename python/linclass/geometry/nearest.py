"""The shortest step from each row to another class."""

from typing import Any

import numpy as np

from .._arrays import Array
from ..models import MulticlassClassifier
from .blocks import Results, add_rows, map_rows

_BLOCK_VALUES = 1 << 16


def nearest_boundary(model: MulticlassClassifier, X: object) -> tuple[Any, Any, Any]:
    rival, distance, point = map_rows(_nearest, _block_rows(model), model, X)
    return rival, distance, point


def nearest_point(model: MulticlassClassifier, X: object) -> Any:
    return map_rows(_point, _block_rows(model), model, X)


def _point(model: MulticlassClassifier, X: object) -> Results:
    found = _nearest(model, X)
    return found and found[2:]


def _block_rows(model: MulticlassClassifier) -> int:
    # A row also takes a few indices and lengths.
    return max(1, _BLOCK_VALUES // (model.n_features + 4))


def _nearest(model: MulticlassClassifier, X: object) -> Results:
    found = model._engine.nearest(X)
    if found is None:
        return None
    own, rival, distance = found
    rival = np.where(rival < 0, own, rival)
    point = _directions(model.weights, np.atleast_1d(own), np.atleast_1d(rival))
    with np.errstate(over="ignore", under="ignore"):
        point *= np.where(np.isinf(distance), np.nan, distance).reshape(-1, 1)
        add_rows(X, point)
        point = point.astype(distance.dtype, copy=False)
    return model.classes[rival[()]], distance, point if rival.ndim else point[0]


def _directions(weights: Array, own: Array, rival: Array) -> Array:
    """C-ordered unit vectors along weights[rival] - weights[own], or NaN where that is zero."""
    classes = len(weights)
    if classes**2 < len(own):
        every_pair = _directions(weights, *np.divmod(np.arange(classes**2), classes))
        return np.asarray(every_pair.take(own * classes + rival, axis=0))
    with np.errstate(all="ignore"):
        steps: Array = np.subtract(weights[rival], weights[own], dtype=np.float64, order="C")
        squares = np.einsum("ij,ij->i", steps, steps)
        if (extreme := np.flatnonzero((squares < 2.0**-900) | (squares == np.inf))).size:
            scaled = steps[extreme]
            scaled = np.where(
                np.isinf(scaled).any(axis=1, keepdims=True),
                weights[rival[extreme]] / 2 - weights[own[extreme]] / 2,
                scaled,
            )
            steps[extreme] = scaled = scaled / np.abs(scaled).max(axis=1, keepdims=True)
            squares[extreme] = np.einsum("ij,ij->i", scaled, scaled)
        steps *= 1 / np.sqrt(squares)[:, None]
    return steps

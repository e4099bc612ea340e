"""Finding a class by its label, and subtracting one class from others."""

from typing import Any

import numpy as np

from .._arrays import Array
from .._base import LinearModel

_MOST_LABELS_LISTED = 50


def label_at(model: LinearModel, index: int) -> Any:
    """As a plain Python object, which reads well in a message."""
    return model.classes.item(index)


def index_of(model: LinearModel, label: object) -> int:
    classes = model.classes
    if classes.dtype.hasobject:
        found = [index for index, known in enumerate(classes) if _same(known, label)]
    else:
        found = np.flatnonzero(classes == label).tolist() if _is_scalar(label) else []
    if found:
        return found[0]
    known = ", ".join(map(repr, classes[:_MOST_LABELS_LISTED].tolist()))
    if len(classes) > _MOST_LABELS_LISTED:
        known += f", ... ({len(classes)} in all)"
    raise ValueError(f"unknown label {label!r}; the classes are {known}")


def _is_scalar(label: object) -> bool:
    return np.asarray(label, dtype=object).ndim == 0


def _same(known: object, label: object) -> bool:
    equal = known == label
    return isinstance(equal, bool | np.bool_) and bool(equal)


def can_win(model: LinearModel) -> Array:
    """A mask of the classes whose bias is not -inf."""
    live: Array = model.bias > -np.inf
    return live


def subtract(model: LinearModel, rows: Any, row: int, scale: float = 1.0) -> tuple[Array, Array]:
    """The weights and biases of g[rows] - g[row] in float64, infinite where they overflow."""
    with np.errstate(over="ignore", under="ignore"):
        weights = np.multiply(model.weights[rows], scale, dtype=np.float64)
        bias = np.multiply(model.bias[rows], scale, dtype=np.float64)
        weights -= np.multiply(model.weights[row], scale, dtype=np.float64)
        return weights, bias - float(model.bias[row]) * scale


def overflowed(weights: Array, bias: Array) -> Array:
    mask: Array = np.isinf(weights).any(axis=1) | np.isinf(bias)
    return mask


def separating_planes(model: LinearModel, rows: Array, row: int) -> tuple[Array, Array]:
    """`subtract` for classes that can win. A plane that overflows is halved, and stays in place."""
    weights, bias = subtract(model, rows, row)
    large = overflowed(weights, bias)
    weights[large], bias[large] = subtract(model, rows[large], row, 0.5)
    return weights, bias

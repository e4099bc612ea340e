"""Brings whatever is passed as X to a form that the extension reads in place."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _linclass
from ._arrays import Array, is_from, one_or_two_axes
from ._errors import Shape, explain

Native = Callable[[object, object], Any]

_AXES = "one object (1-D) or one object a row (2-D)"


class SparseRow(NamedTuple):
    """One object, as the positions of its non-zero features and their values."""

    indices: Any
    values: Any


class Columns(tuple[Array, ...]):
    """A table, as one 1-D array for each feature."""

    __slots__ = ()

    @property
    def shape(self) -> tuple[int, int]:
        return (len(self[0]) if self else 0, len(self))


_linclass.register_input_types(SparseRow, Columns)


@lru_cache(maxsize=256)
def is_sparse(kind: type) -> bool:
    return issubclass(kind, SparseRow) or is_from(kind, "scipy", "sparray", "spmatrix")


def score_converted(
    native: Native,
    X: object,
    out: object,
    weights_shape: Shape,
    feature_names: tuple[str, ...] | None = None,
) -> Any:
    """Run `native(X, out)` on input that it did not take as it was."""
    kind: type = type(X)
    return _scorer_for(kind)(native, X, out, weights_shape, feature_names)


@lru_cache(maxsize=256)
def _scorer_for(kind: type) -> Callable[..., Any]:
    if is_sparse(kind):
        return _score_sparse
    if issubclass(kind, list | tuple):
        return _score_sequence
    if issubclass(kind, np.ndarray | np.void):
        return _score_numpy
    return _table_scorer(kind) if _may_be_table(kind) else _score_array


def has_names(row: object) -> bool:
    kind: type = type(row)
    return _is_named_row(kind)


@lru_cache(maxsize=256)
def _is_named_row(kind: type) -> bool:
    named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields") and not is_sparse(kind)
    return named_tuple or issubclass(kind, Mapping) or is_from(kind, "pandas", "Series")


def _may_be_table(kind: type) -> bool:
    is_frame = hasattr(kind, "__arrow_c_stream__") or is_from(kind, "pandas", "DataFrame")
    return is_frame or _is_named_row(kind)


def _table_scorer(kind: type) -> Callable[..., Any]:
    from ._tables import scorer_for

    return scorer_for(kind, _score_array)


def run_native(native: Native, X: object, out: object, weights_shape: Shape) -> Any:
    try:
        return native(X, out)
    except _linclass.Refusal as refusal:
        raise explain(refusal, X, weights_shape, out) from None


def _score_array(native: Native, X: object, out: object, shape: Shape, _names: object) -> Any:
    return run_native(native, one_or_two_axes(X, "X", _AXES), out, shape)


def _score_sequence(native: Native, X: Any, out: object, shape: Shape, names: object) -> Any:
    if (numbers := _linclass.array_of_numbers(X)) is not None:
        return run_native(native, numbers, out, shape)
    if names is None or not any(map(has_names, (X, *X[:1]))):
        array = one_or_two_axes(X, "X", _AXES)
        if not _rounds_integers(X, array):
            return run_native(native, array, out, shape)
    return _table_scorer(list)(native, X, out, shape, names)


def _rounds_integers(numbers: object, array: Array) -> bool:
    """Whether NumPy lost digits in giving floats and integers one type."""
    if array.dtype.char != "d" or not (large := np.abs(array) >= 2.0**53).any():
        return False
    return any(isinstance(number, int | np.integer) for number in np.array(numbers, object)[large])


def _score_numpy(native: Native, X: Any, out: object, shape: Shape, names: object) -> Any:
    score = _score_array if X.dtype.names is None else _table_scorer(type(X))
    return score(native, X, out, shape, names)


def _score_sparse(native: Native, X: object, out: object, shape: Shape, _names: object) -> Any:
    from ._sparse import readable

    return run_native(native, readable(X), out, shape)

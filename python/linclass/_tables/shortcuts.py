"""Quick ways in for tidy tables, above all for one row, where reading costs more than scoring.

Each gives what the extension reads in place, or None to leave X to the full reading.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from .._arrays import Array, is_from
from .._inputs import Columns
from .._linclass import array_of_numbers
from .readers import pandas_column
from .table import Names, positions

_POLARS_NARROW = {"Boolean", "Float16", "Float32", "Int8", "Int16", "UInt8", "UInt16"}
_POLARS_WIDE = {"Float64", "Int32", "Int64", "UInt32", "UInt64"}


def shortcut_for(kind: type) -> Callable[[Any, Names], object] | None:
    if kind is dict:
        return _dict
    known = {
        ("pandas", "DataFrame"): _pandas_frame,
        ("pandas", "Series"): _pandas_series,
        ("polars", "DataFrame"): _polars_frame,
        ("pyarrow", "Table"): _arrow_row,
        ("pyarrow", "RecordBatch"): _arrow_row,
    }
    return next((shortcut for name, shortcut in known.items() if is_from(kind, *name)), None)


def _unless_rounded(mixed: Array) -> Array | None:
    """Numbers of several types in one array, unless an integer may have lost digits there."""
    if mixed.dtype.kind not in "fiub" or mixed.size == 0:
        return None
    return mixed if mixed.dtype.char != "d" or np.abs(mixed).max() < 2.0**53 else None


def _row(values: Sequence[object]) -> Array | None:
    if not values or not isinstance(values[0], float | int | np.generic):
        return None
    if (numbers := array_of_numbers(values)) is not None:
        return numbers
    try:
        return _unless_rounded(np.array(values))
    except ValueError:
        return None


def _dict(X: dict[Any, Any], wanted: Names) -> object:
    return None if wanted is None else _row(list(map(X.get, wanted)))


def _pandas_series(X: Any, wanted: Names) -> object:
    values = X.values
    if not isinstance(values, np.ndarray):
        return None
    if wanted is not None and not isinstance(chosen := positions(X.index.tolist(), wanted), range):
        values = values[chosen]
    return _row(values.tolist()) if values.dtype.kind == "O" else values


def _pandas_frame(X: Any, wanted: Names) -> object:
    chosen = range(X.shape[1]) if wanted is None else positions(X.columns.tolist(), wanted)
    # pandas's word for a frame that is one array, which `to_numpy` does not copy.
    if isinstance(chosen, range) and getattr(X, "_can_fast_transpose", False):
        return X.to_numpy() if isinstance(pandas_column(X, 0), np.ndarray) else None
    return Columns([pandas_column(X, position) for position in chosen])


@cache
def _polars_row_dtype(kinds: frozenset[type]) -> type | None:
    names = {kind.__name__ for kind in kinds}
    if names <= _POLARS_NARROW:
        return np.float32
    return np.float64 if names <= _POLARS_NARROW | _POLARS_WIDE else None


def _polars_frame(X: Any, wanted: Names) -> object:
    chosen = positions(X.columns, wanted)
    if X.height <= 1:
        return _polars_row(X, chosen) if X.height else None
    try:
        return Columns([X.to_series(i).to_numpy(allow_copy=False) for i in chosen])
    except RuntimeError:  # chunks, nulls, booleans, text
        return None


def _polars_row(X: Any, chosen: Sequence[int]) -> object:
    values, dtypes = X.row(0), X.dtypes
    if not isinstance(chosen, range):
        values, dtypes = [values[i] for i in chosen], [dtypes[i] for i in chosen]
    dtype = _polars_row_dtype(frozenset(map(type, dtypes)))
    if dtype is np.float64 and (numbers := array_of_numbers([values])) is not None:
        return numbers
    # A null becomes NaN, which the extension refuses.
    return None if dtype is None else _unless_rounded(np.array([values], dtype))


def _arrow_row(X: Any, wanted: Names) -> object:
    if X.num_rows != 1:
        return None
    chosen = positions(X.schema.names, wanted)
    if not isinstance(chosen, range):
        X = X.select(chosen)
    batch = X.to_batches()[0] if hasattr(X, "to_batches") else X
    try:
        row = batch.to_tensor().to_numpy()
    except TypeError, NotImplementedError:  # nulls, booleans, text
        return None
    # Arrow would wrap uint64 around to join it with signed integers.
    return _unless_rounded(row) if len(row) == 1 and row.dtype.kind == "f" else None

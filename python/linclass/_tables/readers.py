"""Finds the model's columns in X, and checks that they hold numbers."""

import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .._arrays import Array, as_array, describe_dtype, is_from, real_view, refuse_masked
from .._inputs import has_names
from . import arrow
from .table import Chunk, Encoded, Names, Table, aligned, null_error, positions, type_error


def read_table(X: Any, wanted: Names) -> Table | None:
    """None if X is an array after all."""
    kind = type(X)
    if isinstance(X, Mapping):
        return _from_mapping(X, wanted)
    if isinstance(X, np.ndarray | np.void):
        return _from_records(X, wanted)
    # These two can export a whole Arrow table too, but would copy their columns to do so.
    if is_from(kind, "pandas", "DataFrame"):
        found = X.columns.tolist()
        return _by_column(found, wanted, lambda i: _pandas_chunks(pandas_column(X, i), found[i]))
    if is_from(kind, "polars", "DataFrame"):
        found = X.columns
        return _by_column(found, wanted, lambda i: arrow.read_column(X.to_series(i), found[i]))
    if is_from(kind, "pandas", "Series"):
        return _from_row(*_named_values(X), wanted)
    if isinstance(X, list | tuple):
        return _from_sequence(X, wanted)
    return arrow.read_batches(X, wanted)


def pandas_column(frame: Any, position: int) -> Any:
    """The array behind a column. The public way builds a Series, which takes 20 times as long."""
    if hasattr(type(frame), "_get_column_array"):
        return frame._get_column_array(position)
    return frame.iloc[:, position].values


def _by_column(
    found: Sequence[object], wanted: Names, chunks_of: Callable[[int], Sequence[Chunk]]
) -> Table:
    chosen = positions(found, wanted)
    names = [found[i] for i in chosen]
    columns = [chunks_of(i) for i in chosen]
    lengths = [sum(map(len, chunks)) for chunks in columns]
    for name, length in zip(names, lengths, strict=True):
        if length != lengths[0]:
            raise ValueError(
                f"column {name!r} of X has {length} rows, but column {names[0]!r} has {lengths[0]}"
            )
    return Table(names, lengths[0] if lengths else 0, aligned(columns))


def _is_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA)


def _numbers(values: Any, name: object) -> Array:
    array = as_array(values, f"column {name!r} of X")
    if array.ndim != 1:
        raise type_error(name, f"nested values, of shape {array.shape}")
    if (real := real_view(array)) is not None:
        return real
    if array.dtype.kind != "O":
        raise type_error(name, describe_dtype(array.dtype))
    for row, value in enumerate(array):
        if isinstance(value, str):
            raise type_error(name, "text")
        if _is_null(value):
            raise null_error(name, row)
    raise type_error(name, describe_dtype(array.dtype))


def _pandas_chunks(values: Any, name: object) -> Sequence[Chunk]:
    if isinstance(values, np.ndarray):
        return [_numbers(values, name)]
    dtype = values.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return arrow.read_column(values.__arrow_array__(), name)
    if hasattr(dtype, "categories"):
        stored = dtype.categories.dtype
    else:
        stored = getattr(dtype, "subtype" if dtype.kind != "O" else "numpy_dtype", dtype)
    if stored.kind not in "fiub":
        raise type_error(name, "text" if stored.type is str else f"dtype {dtype}")
    stored = np.dtype(getattr(stored, "numpy_dtype", stored.type))
    if (nulls := values.isna()).any():
        raise null_error(name, int(np.argmax(np.asarray(nulls))))
    if hasattr(dtype, "numpy_dtype"):  # A nullable type: plain numbers beside a mask.
        return [values.to_numpy(stored)]

    def decode(rows: range) -> Array:
        return np.asarray(values[rows.start : rows.stop], stored)

    return [Encoded(stored, range(len(values)), decode)]


def _from_row(found: Sequence[object], values: Sequence[Any], wanted: Names) -> Table:
    table = _by_column(found, wanted, lambda i: [_numbers([values[i]], found[i])])
    return table._replace(one_object=True)


def _named_values(row: Any) -> tuple[Sequence[object], Sequence[Any]]:
    if isinstance(row, Mapping):
        return list(row), list(row.values())
    if hasattr(type(row), "_fields"):
        return row._fields, row
    if has_names(row):
        return row.index.tolist(), list(row.array)
    raise ValueError("X mixes rows that have names with rows that have none")


def _from_sequence(X: Sequence[Any], wanted: Names) -> Table:
    """A named tuple, a list of rows with names, or numbers whose columns keep their own types."""
    if wanted is not None and has_names(X):
        return _from_row(*_named_values(X), wanted)
    if wanted is not None and has_names(X[0]):
        rows = []
        for number, row in enumerate(X):
            try:
                found, values = _named_values(row)
                rows.append([values[i] for i in positions(found, wanted)])
            except ValueError as error:
                raise ValueError(f"in row {number}: {error}") from None
        X = rows
    elif np.ndim(X[0]) == 0:
        return _from_row(range(len(X)), X, None)
    columns = list(zip(*X, strict=True))
    names = wanted if wanted and len(wanted) == len(columns) else range(len(columns))
    return _by_column(names, None, lambda i: [_numbers(columns[i], names[i])])


def _from_mapping(X: Mapping[Any, Any], wanted: Names) -> Table:
    if wanted is None:
        raise TypeError(
            f"X is a {type(X).__name__}, whose keys need a model with feature_names; "
            "without them, pass the values as a list in the order of the weights"
        )
    found, values = _named_values(X)
    if wanted[0] not in X or np.ndim(X[wanted[0]]) == 0:
        return _from_row(found, values, wanted)
    for name in wanted:
        if name in X and np.ndim(X[name]) == 0:
            raise ValueError(f"X has one value for {name!r}, but a column for {wanted[0]!r}")
    _refuse_unaligned([(name, X[name]) for name in wanted if name in X])
    return _by_column(found, wanted, lambda i: [_numbers(values[i], found[i])])


def _refuse_unaligned(columns: Sequence[tuple[str, Any]]) -> None:
    """pandas pairs the values of Series by index, and we would by position."""
    series = [pair for pair in columns if is_from(type(pair[1]), "pandas", "Series")]
    for (name, column), (next_name, next_column) in pairwise(series):
        if not column.index.equals(next_column.index):
            raise ValueError(
                f"columns {name!r} and {next_name!r} of X are Series with different indexes; "
                "align them with pandas.DataFrame(X)"
            )


def _from_records(X: Any, wanted: Names) -> Table | None:
    found = X.dtype.names
    if found is None or real_view(np.asarray(X)) is not None:
        return None
    refuse_masked(X, "X")
    if X.ndim == 0:
        return _from_row(found, [X[name] for name in found], wanted)
    if X.ndim > 1:
        raise ValueError(f"a structured X must be 1-D, one object a record, got shape {X.shape}")
    return _by_column(found, wanted, lambda i: [_numbers(X[found[i]], found[i])])

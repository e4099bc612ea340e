"""Sparse input that the extension does not take as it is, and the weights that it touches."""

import copy
import sys
from typing import Any

import numpy as np

from ._arrays import Array, real_array
from ._inputs import SparseRow

# Picking a weight costs about as much as packing this many.
_PICKING_COST = 10


def readable(X: Any) -> Any:
    """The extension checks the indices themselves, as it reads them."""
    if isinstance(X, SparseRow):
        return SparseRow(*_stored(X.indices, X.values, "a SparseRow"))
    if len(X.shape) > 2:
        raise ValueError(f"X must be 1-D or 2-D, got a sparse array of shape {X.shape}")
    if X.format != "csr":
        X = _converted(X)
    indices, data = _stored(X.indices, X.data, "sparse X")
    indptr = _positions(X.indptr, "the indptr of sparse X")
    rows = X.shape[0] if len(X.shape) == 2 else 1
    if len(indptr) != rows + 1:
        raise ValueError(
            f"X is a corrupt sparse matrix: its indptr has {len(indptr)} entries for {rows} rows"
        )
    unchanged = data is X.data and indices is X.indices and indptr is X.indptr
    if unchanged and type(X).__name__ in ("csr_array", "csr_matrix"):
        return X
    return _csr(data, indices, indptr, X.shape)


def _csr(data: Array, indices: Array, indptr: Array, shape: tuple[int, ...]) -> Any:
    """Without the copies and checks of SciPy's constructor."""
    matrix = sys.modules["scipy.sparse"].csr_array(shape)
    matrix.data, matrix.indices, matrix.indptr = data, indices, indptr
    return matrix


def _line(values: object, name: str) -> Array:
    array = real_array(values, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must be 1-D, got shape {array.shape}")
    return array


def _positions(values: object, name: str) -> Array:
    array = _line(values, name)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, got dtype {array.dtype}")
    # A uint64 that wraps around is negative, and so still out of range.
    return np.ascontiguousarray(array, np.int32 if array.dtype == np.int32 else np.int64)


def _stored(indices: object, values: object, owner: str) -> tuple[Array, Array]:
    columns = _positions(indices, f"the indices of {owner}")
    numbers = _line(values, f"the values of {owner}")
    if len(columns) != len(numbers):
        raise ValueError(f"{owner} has {len(columns)} indices for {len(numbers)} values")
    return columns, numbers


def _converted(X: Any) -> Any:
    """SciPy's conversions trust the indices, and write out of bounds if they are wrong."""
    try:
        if X.format in ("csc", "bsr"):
            X = copy.copy(X)  # The check trims the arrays of the object that it is given.
            X.check_format(full_check=True)
            if (X.indptr[1:] < X.indptr[:-1]).any():  # SciPy skips this if the last is 0.
                raise ValueError("indptr decreases")
        elif X.format == "coo":
            X = type(X)((X.data, X.coords if X.ndim == 1 else (X.row, X.col)), shape=X.shape)
        elif X.format == "dia":
            X = type(X)((X.data, X.offsets), shape=X.shape)
        elif X.format == "lil":
            lengths = list(map(len, X.rows))
            if len(lengths) != X.shape[0] or lengths != list(map(len, X.data)):
                raise ValueError("its rows and data differ in length")
        return X.tocsr()
    except ValueError as error:
        raise ValueError(f"X is a corrupt sparse matrix: {error}") from None


def with_touched_weights(X: Any, weights: Array, out: object) -> tuple[Any, Array]:
    """The same product over only the weights that X touches, if those are few.

    A plain call packs all the weights that it is given. Faulty arguments come back as they are,
    for the extension to refuse.
    """
    X = readable(X)
    indices, features = X.indices, weights.shape[-1]
    is_row = isinstance(X, SparseRow)
    if _PICKING_COST * len(indices) > features:
        return X, weights
    if not is_row and X.shape[-1] != features:
        return X, weights
    if len(indices) and not 0 <= indices.min() <= indices.max() < features:
        return X, weights
    if isinstance(out, np.ndarray) and any(np.may_share_memory(out, a) for a in (weights, indices)):
        return X, weights
    touched = weights[..., indices] if len(indices) else weights[..., :1]
    places = np.arange(len(indices))
    if is_row:
        return SparseRow(places, X.values), touched
    return _csr(X.data, places, X.indptr, (*X.shape[:-1], touched.shape[-1])), touched

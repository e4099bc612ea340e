"""Runs Python steps over the rows of any input, a block at a time, to keep memory small."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import BFLOAT16, Array
from .._base import LinearModel
from .._errors import explain
from .._inputs import Columns, SparseRow, score_converted
from .._linclass import Refusal

# Gives one array for each result, or None, as the extension does, if X has to be converted.
Step = Callable[[Any], "tuple[Any, ...] | None"]


def map_rows(model: LinearModel, step: Step, X: object, block_rows: int) -> Any:
    """`step(X)`, for everything that the model's `predict` takes and with the same errors."""

    def native(X: object, out: object) -> Any:
        return _in_blocks(step, X, block_rows)

    try:
        results = native(X, None)
    except Refusal as refusal:
        raise explain(refusal, X, model.weights.shape) from None
    return results or score_converted(native, X, None, model.weights.shape, model.feature_names)


def _in_blocks(step: Step, X: Any, block_rows: int) -> "tuple[Any, ...] | None":
    is_matrix = (type(X) in (np.ndarray, Columns) or _is_csr(X)) and len(X.shape) == 2
    if not is_matrix or X.shape[0] <= block_rows:
        return step(X)
    results: tuple[Array, ...] = ()
    for start in range(0, X.shape[0], block_rows):
        stop = min(start + block_rows, X.shape[0])
        try:
            parts = step(_rows(X, start, stop))
        except Refusal as refusal:
            reason, row = refusal.args
            if reason in ("input_not_finite", "invalid_sparse_row"):
                raise Refusal(reason, start + row) from None
            raise
        if parts is None:
            return None
        results = results or tuple(np.empty((X.shape[0], *p.shape[1:]), p.dtype) for p in parts)
        for result, part in zip(results, parts, strict=True):
            result[start:stop] = part
    return results


def _is_csr(X: object) -> bool:
    return type(X).__name__ in ("csr_array", "csr_matrix")


def _rows(X: Any, start: int, stop: int) -> Any:
    if isinstance(X, Columns):
        return Columns(column[start:stop] for column in X)
    if not _is_csr(X):
        return X[start:stop]
    # SciPy's own slicing would copy, and would trust indices that are not checked yet.
    block = type(X)((stop - start, X.shape[1]))
    block.data, block.indices, block.indptr = X.data, X.indices, X.indptr[start : stop + 1]
    return block


def add_rows(X: Any, total: Array) -> None:
    """Add to a matrix a block that the extension has accepted."""
    if isinstance(X, Columns):
        for feature, column in enumerate(X):
            total[:, feature] += _numbers(column)
    elif isinstance(X, SparseRow):
        np.add.at(total[0], X.indices, _numbers(X.values))
    elif _is_csr(X):
        stored = slice(X.indptr[0], X.indptr[-1])
        rows = np.repeat(np.arange(len(total)), np.diff(X.indptr))
        np.add.at(total, (rows, X.indices[stored]), X.data[stored])
    else:
        total += _numbers(X)


def _numbers(values: Array) -> Array:
    if values.dtype != BFLOAT16:
        return values
    return (values.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)

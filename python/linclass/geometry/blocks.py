"""Runs Python steps over the rows of any input, a block at a time, to keep memory small."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Array
from .._errors import check_out
from .._inputs import Columns, run_native
from .._linclass import Refusal
from .._sparse import readable
from ..models import MulticlassClassifier

# One array for each result. None, as from the extension, means that X has to be converted.
type Results = tuple[Any, ...] | None
type Step = Callable[[MulticlassClassifier, Any], Results]

# For steps that keep a few numbers for each row.
MANY_ROWS = 1 << 16


def map_rows(
    step: Step, block_rows: int, model: MulticlassClassifier, X: object, out: Any = None
) -> Any:
    """`step(model, X)`, for everything that the model's `predict` takes, with the same errors."""
    native = partial(_native, partial(step, model), block_rows)
    if (result := run_native(native, X, out, model.weights.shape)) is not None:
        return result
    return model._score_other(native, partial(map_rows, step, block_rows), X, out)


def _native(step: Callable[[Any], Results], block_rows: int, X: Any, out: Any) -> Any:
    """Behaves as a scoring call of the extension does."""
    if _is_csr(X):
        X = readable(X)
    is_matrix = (type(X) in (np.ndarray, Columns) or _is_csr(X)) and len(X.shape) == 2
    rows = X.shape[0] if is_matrix else 0
    parts = step(_rows(X, 0, block_rows) if rows > block_rows else X)
    if parts is None:
        return None
    if rows <= block_rows and out is None:
        return parts if len(parts) > 1 else parts[0]

    shapes = [(rows, *part.shape[1:]) if is_matrix else part.shape for part in parts]
    if out is None:
        results = [np.empty(shape, part.dtype) for shape, part in zip(shapes, parts, strict=True)]
    else:
        check_out(out, shapes[0], parts[0].dtype)
        if any(np.may_share_memory(out, array) for array in _arrays_of(X)):
            raise Refusal("out_overlap", None)
        results = [out]
    for start in range(0, max(rows, 1), block_rows):
        if start:
            parts = _from_row(start, step, _rows(X, start, start + block_rows))
        for result, part in zip(results, parts, strict=True):
            result[slice(start, start + block_rows) if is_matrix else ...] = part
    return tuple(results) if len(results) > 1 else results[0]


def _from_row(start: int, step: Callable[[Any], Any], block: object) -> Any:
    try:
        return step(block)
    except Refusal as refusal:
        reason, row = refusal.args  # Only the fault of a row is left after the first block.
        raise Refusal(reason, start + row) from None


def _is_csr(X: object) -> bool:
    return type(X).__name__ in ("csr_array", "csr_matrix")


def _arrays_of(X: Any) -> tuple[Array, ...]:
    if _is_csr(X):
        return X.data, X.indices, X.indptr
    return X if isinstance(X, tuple) else (X,)


def _rows(X: Any, start: int, stop: int) -> Any:
    if isinstance(X, Columns):
        return Columns(column[start:stop] for column in X)
    if _is_csr(X):
        # SciPy's own slicing would copy, and would trust indices that are not checked yet.
        block = type(X)((min(stop, X.shape[0]) - start, X.shape[1]))
        block.data, block.indices, block.indptr = X.data, X.indices, X.indptr[start : stop + 1]
        return block
    return X[start:stop]

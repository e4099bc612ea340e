"""Scoring with plain arrays, which are read in place."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _linclass, _parameters
from ._arrays import Array, is_dask, one_or_two_axes, real_array
from ._errors import explain
from ._inputs import is_sparse, score_converted

# Below this many weights, packing them all is quicker than picking those that sparse X touches.
_FEW_WEIGHTS = 1 << 14
# The most values that argmax converts or copies at a time.
_ARGMAX_BLOCK = 1 << 16


def _score(native: Callable[..., Any], X: object, weights: Any, bias: object, out: object) -> Any:
    if type(X) is np.ndarray or (type(weights) is np.ndarray and weights.size < _FEW_WEIGHTS):
        try:
            result = native(X, weights, bias, out)
        except _linclass.Refusal as refusal:
            raise explain(refusal, X, weights.shape, out) from None
        if result is not None:
            return result
    return _convert_and_score(native, X, weights, bias, out)


def _convert_and_score(
    native: Callable[..., Any], X: object, weights: Any, bias: object, out: object
) -> Any:
    weights = _parameters.weights_array(weights)
    shape = weights.shape
    if bias is not None:
        bias = _bias_for(weights, bias)
    if is_dask(X):
        return _lazily(partial(_score_block, native.__name__), (weights, bias), X, out)
    kind: type = type(X)
    # A distance depends on the length of the weights, and so on all of them.
    if is_sparse(kind) and weights.size >= _FEW_WEIGHTS and native is not _linclass.distance:
        from ._sparse import with_touched_weights

        X, weights = with_touched_weights(X, weights, out)
    return score_converted(lambda X, out: native(X, weights, bias, out), X, out, shape)


def _bias_for(weights: Array, bias: object) -> object:
    rows = len(weights) if weights.ndim == 2 else 1
    if type(bias) is np.ndarray and bias.shape == (rows,) and bias.dtype.kind == "f":
        return real_array(bias, "bias")
    return bias if type(bias) is float else _parameters.per_row(bias, "bias", rows)


def _score_block(function: str, parameters: tuple[object, ...], block: object) -> Any:
    return globals()[function](block, *parameters)


def _lazily(score: Callable[..., Any], parameters: object, X: object, out: object) -> Any:
    from ._dask import score_lazily

    return score_lazily(score, parameters, X, out)


def scores(X: object, weights: object, bias: object = None, out: Array | None = None) -> Any:
    """`X @ weights.T + bias`: (N, C) for weights (C, D), and (N,) for weights (D,)."""
    return _score(_linclass.scores, X, weights, bias, out)


def predict(X: object, weights: object, bias: object = None, out: Array | None = None) -> Any:
    """Exact labels: the first best class for weights (C, D); +1 or -1 for (D,), with 0 as +1."""
    return _score(_linclass.predict, X, weights, bias, out)


def distance(X: object, weights: object, bias: object = None, out: Array | None = None) -> Any:
    """The signed distance to the hyperplane where a score is 0, for each row of weights."""
    return _score(_linclass.distance, X, weights, bias, out)


def _explain_reduction(
    refusal: _linclass.Refusal, name: str, values: Any, out: object
) -> Exception:
    reason, detail = refusal.args
    if reason == "input_not_finite":
        return ValueError(f"{name} has NaN in row {detail}")
    if reason == "invalid_shape":
        return ValueError(f"{name} of shape {values.shape} must have 1 to 2,000,000,000 classes")
    return explain(refusal, values, (), out)


def argmax(scores: object, out: Array | None = None) -> Any:
    """The int64 index of the first largest score of each row. NaN is an error."""
    try:
        try:
            result = _linclass.argmax(scores, out)
            if result is None:
                if is_dask(scores):
                    return _lazily(partial(_score_block, "argmax"), (), scores, out)
                scores = one_or_two_axes(scores, "scores", "(classes,) or (rows, classes)")
                result = _linclass.argmax(scores, out)
        except _linclass.Refusal as refusal:
            if refusal.args[0] != "unsupported":
                raise
            # 64-bit integers, which no float holds, or very long rows of a narrow type.
            result = _argmax_by_numpy(np.asarray(scores), out)
    except _linclass.Refusal as refusal:
        raise _explain_reduction(refusal, "scores", scores, out) from None
    return result


def _argmax_by_numpy(scores: Array, out: Any) -> Any:
    """In blocks, since NumPy copies input that is read-only or not in C order."""
    result = np.empty(scores.shape[:-1], np.int64) if out is None else out  # `out` was checked.
    matrix, places = np.atleast_2d(scores), np.atleast_1d(result)
    if step := _ARGMAX_BLOCK // matrix.shape[1]:
        for start in range(0, len(matrix), step):
            places[start : start + step] = matrix[start : start + step].argmax(axis=1)
    else:
        starts = range(0, matrix.shape[1], _ARGMAX_BLOCK)
        for number, row in enumerate(matrix):
            leaders = [start + row[start : start + _ARGMAX_BLOCK].argmax() for start in starts]
            places[number] = leaders[row[leaders].argmax()]
            if np.isnan(row[places[number]]):  # NumPy ranks NaN highest.
                raise _linclass.Refusal("input_not_finite", number)
    return result[()] if out is None else out


def sign(values: object, out: Array | None = None) -> Any:
    """int64 +1 or -1 for each value; 0.0 and -0.0 give +1. NaN is an error."""
    try:
        result = _linclass.sign(values, out)
        if result is None:
            if is_dask(values):
                return _lazily(partial(_score_block, "sign"), (), values, out)
            values = real_array(values, "values")
            result = _linclass.sign(values, out) if values.ndim in (1, 2) else _sign_nd(values, out)
    except _linclass.Refusal as refusal:
        raise _explain_reduction(refusal, "values", values, out) from None
    return result


def _sign_nd(values: Array, out: Any) -> Any:
    """For no axes or more than two: as a matrix with the same leading axis."""
    rows = len(values) if values.ndim else 1
    matrix = values.reshape(rows, values.size // max(rows, 1))
    if out is None:
        return _linclass.sign(matrix, None).reshape(values.shape)[()]
    if not isinstance(out, np.ndarray):
        raise _linclass.Refusal("out_type", None)
    if out.shape != values.shape or not out.flags.c_contiguous:
        reason = "out_shape" if out.shape != values.shape else "out_layout"
        raise _linclass.Refusal(reason, (values.shape,))
    _linclass.sign(matrix, out.reshape(matrix.shape))
    return out

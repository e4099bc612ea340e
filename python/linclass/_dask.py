"""Lazy results for Dask arrays and data frames."""

import operator
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import delayed

from ._arrays import is_from
from ._tables.table import Names, positions

Score = Callable[[Any, Any], Any]


def score_lazily(score: Score, model: object, X: Any, out: object, names: Names = None) -> Any:
    """Dask arrays that hold `score(model, block)` for each block of rows."""
    if out is not None:
        raise TypeError("out cannot take the lazy result of Dask input; use dask.array.store")
    # One key for the model, named by its content: a worker fetches it once for all its blocks.
    shared = delayed(model, name=f"linclass-model-{tokenize(model)}", traverse=False)
    if isinstance(X, da.Array):
        return _score_array(score, model, shared, X)
    if is_from(type(X), "dask", "DataFrame"):
        return _score_frame(score, model, shared, X, names)
    raise TypeError(f"X must be a Dask array or data frame, got a Dask {type(X).__name__}")


def _score_block(block: Any, model: object, score: Score, block_id: tuple[int, ...]) -> Any:
    try:
        return score(model, block)
    except ValueError as error:
        raise ValueError(f"in block {block_id[0]}: {error}") from None


def _score_partition(part: Any, model: object, score: Score, partition_info: Any = None) -> Any:
    return _score_block(part, model, score, (partition_info["number"],))


def _score_no_rows(score: Score, model: object, no_rows: Any, shape: tuple[float, ...]) -> Any:
    """Checks the call now, and gives the types of the result. Errors show the true shape."""
    try:
        return score(model, no_rows)
    except ValueError as error:
        raise ValueError(str(error).replace(str(no_rows.shape), str(shape), 1)) from None


def _score_array(score: Score, model: object, shared: object, X: Any) -> Any:
    if X.ndim == 0 or np.isnan(X.shape[-1]):
        raise ValueError(f"X must have a known number of features, got shape {X.shape}")
    if X.ndim == 1:
        rows = _score_array(score, model, shared, X[np.newaxis])
        return tuple(part[0] for part in rows) if isinstance(rows, tuple) else rows[0]
    empty = _score_no_rows(score, model, np.empty((0, *X.shape[1:]), X.dtype), X.shape)
    if X.numblocks[1] > 1:
        # Whole rows, in blocks that are no larger than before.
        height = max(X.chunksize[0] // X.numblocks[1], 1)
        X = X.rechunk({1: -1} if np.isnan(height) else {0: height, 1: -1})
    meta = np.empty(0, object)
    blocks = X.map_blocks(_score_block, shared, score, drop_axis=1, meta=meta)
    return _as_arrays(blocks, empty)


def _score_frame(score: Score, model: object, shared: object, X: Any, names: Names) -> Any:
    if not isinstance(positions(list(X.columns), names), range):
        X = X[list(names or ())]  # So that Dask reads only these from a file.
    empty = _score_no_rows(score, model, X._meta, (np.nan, len(X.columns)))
    meta = np.empty(0, object)
    return _as_arrays(X.map_partitions(_score_partition, shared, score, meta=meta), empty)


def _as_arrays(blocks: Any, empty: Any) -> Any:
    """Give each part of the blocks' results its shape and type."""

    def part(pick: Callable[[Any], Any], like: Any) -> Any:
        chunks = (blocks.chunks[0], *((size,) for size in like.shape[1:]))
        new_axis = list(range(1, like.ndim))
        return blocks.map_blocks(pick, chunks=chunks, new_axis=new_axis, meta=like)

    if isinstance(empty, tuple):
        return tuple(part(operator.itemgetter(i), like) for i, like in enumerate(empty))
    return part(np.asarray, empty)

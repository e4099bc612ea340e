"""Fused Numba loops: multiply a tile of rows in one of several orders, then finish it.

A multiply writes the scores of `count` rows from `start` into z, and a finish turns them into those
rows of `out`. Compiled code is cached on disk, by type, layout and CPU.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba import njit, prange

from bench.problem import Array

compiled: Callable[[Callable[..., Any]], Any] = njit(fastmath=True, cache=True)

TILE_ROWS = 256
TILE_SCORES = 1 << 14
LARGE = 3e38  # fastmath assumes that there is no infinity


@compiled
def dot(X: Array, W: Array, b: Array, start: int, count: int, z: Array) -> None:
    for r in range(count):
        for c in range(len(b)):
            total = b[c]
            for d in range(X.shape[1]):
                total += X[start + r, d] * W[c, d]
            z[r, c] = total


@compiled
def dot_four_rows(X: Array, W: Array, b: Array, start: int, count: int, z: Array) -> None:
    whole = count - count % 4
    for r in range(0, whole, 4):
        for c in range(len(b)):
            s0 = s1 = s2 = s3 = b[c]
            for d in range(X.shape[1]):
                s0 += X[start + r, d] * W[c, d]
                s1 += X[start + r + 1, d] * W[c, d]
                s2 += X[start + r + 2, d] * W[c, d]
                s3 += X[start + r + 3, d] * W[c, d]
            z[r, c], z[r + 1, c], z[r + 2, c], z[r + 3, c] = s0, s1, s2, s3
    dot(X, W, b, start + whole, count - whole, z[whole:])


@compiled
def along_classes(X: Array, Wt: Array, b: Array, start: int, count: int, z: Array) -> None:
    for r in range(count):
        for c in range(len(b)):
            z[r, c] = b[c]
        for d in range(X.shape[1]):
            x = X[start + r, d]
            for c in range(len(b)):
                z[r, c] += x * Wt[d, c]


@compiled
def along_rows(X: Array, W: Array, b: Array, start: int, count: int, z: Array) -> None:
    for c in range(len(b)):
        for r in range(count):
            z[r, c] = b[c]
    for d in range(X.shape[1]):
        for c in range(len(b)):
            w = W[c, d]
            for r in range(count):
                # An unsigned index spares the test for wrapping, which would stop vectorisation.
                z[r, c] += X[np.uint64(start + r), d] * w


@compiled
def along_copied_rows(X: Array, W: Array, b: Array, start: int, count: int, z: Array) -> None:
    columns = np.empty((X.shape[1], count), W.dtype)
    for r in range(count):
        for d in range(X.shape[1]):
            columns[d, r] = X[start + r, d]
    along_rows(columns.T, W, b, 0, count, z)


@compiled
def _best(z: Array, r: int) -> int:
    label, best = 0, z[r, 0]
    for c in range(1, z.shape[1]):
        if z[r, c] > best:
            label, best = c, z[r, c]
    return label


@compiled
def label(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    for r in range(count):
        out[np.uint64(start + r), 0] = _best(z, r)


@compiled
def sign(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    if z.shape[1] == 1:
        flat = out.reshape(-1)
        for r in range(count):
            flat[np.uint64(start + r)] = 1 if z[r, 0] >= 0 else -1
        return
    for r in range(count):
        for c in range(z.shape[1]):
            out[start + r, c] = 1 if z[r, c] >= 0 else -1


@compiled
def mask(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    for r in range(count):
        for c in range(z.shape[1]):
            out[start + r, c] = z[r, c] >= 0


@compiled
def scores(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    for r in range(count):
        for c in range(z.shape[1]):
            out[start + r, c] = z[r, c]


@compiled
def proba(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    one = z.dtype.type(1)
    for r in range(count):
        if z.shape[1] == 1:
            out[start + r, 0] = one / (one + np.exp(z[r, 0]))
            out[start + r, 1] = one - out[start + r, 0]
            continue
        best, total = z[r, _best(z, r)], z.dtype.type(0)
        for c in range(z.shape[1]):
            z[r, c] = np.exp(z[r, c] - best)
            total += z[r, c]
        for c in range(z.shape[1]):
            out[start + r, c] = z[r, c] * (one / total)


@compiled
def log_proba(z: Array, start: int, count: int, out: Array, extra: None) -> None:
    zero = z.dtype.type(0)
    for r in range(count):
        if z.shape[1] == 1:
            shared = np.log1p(np.exp(-abs(z[r, 0])))
            out[start + r, 0] = min(-z[r, 0], zero) - shared
            out[start + r, 1] = min(z[r, 0], zero) - shared
            continue
        best, total = z[r, _best(z, r)], zero
        for c in range(z.shape[1]):
            total += np.exp(z[r, c] - best)
        shift = best + np.log(total)
        for c in range(z.shape[1]):
            out[start + r, c] = z[r, c] - shift


@compiled
def depth(z: Array, start: int, count: int, out: Array, inverse_norms: Array) -> None:
    large = z.dtype.type(LARGE)
    for r in range(count):
        winner, least = _best(z, r), large
        for c in range(z.shape[1]):
            margin = (z[r, winner] - z[r, c]) * inverse_norms[winner, c]
            least = min(least, large if c == winner else margin)
        out[start + r, 0] = least


@compiled
def top_k(z: Array, start: int, count: int, out: Array, top_scores: Array) -> None:
    last = out.shape[1] - 1
    for r in range(count):
        row = start + r
        top_scores[row] = -LARGE
        for c in range(z.shape[1]):
            if z[r, c] > top_scores[row, last]:
                rank = last
                while rank and z[r, c] > top_scores[row, rank - 1]:
                    top_scores[row, rank] = top_scores[row, rank - 1]
                    out[row, rank] = out[row, rank - 1]
                    rank -= 1
                top_scores[row, rank], out[row, rank] = z[r, c], c


@compiled
def row_label(x: Array, W: Array, b: Array) -> int:
    """The label of one 1-D row, with nothing allocated."""
    winner, best = 0, b.dtype.type(-LARGE)
    for c in range(len(b)):
        total = b[c]
        for d in range(len(x)):
            total += x[d] * W[c, d]
        if total > best:
            winner, best = c, total
    return winner if len(b) > 1 else 1 if best >= 0 else -1


@compiled
def row_labels(X: Array, W: Array, b: Array, out: Array) -> None:
    for r in range(len(X)):
        out[r] = row_label(X[r], W, b)


@compiled
def _row_major_tile(rows: int, b: Array) -> Array:
    return np.empty((min(rows, TILE_ROWS, max(TILE_SCORES // len(b) // 4 * 4, 4)), len(b)), b.dtype)


@compiled
def _column_major_tile(rows: int, b: Array) -> Array:
    return np.empty((len(b), min(rows, TILE_ROWS)), b.dtype).T


# Stand-ins that `fused` replaces in its copy of the globals.
_multiply, _finish, _new_tile, _SHARES = dot, label, _row_major_tile, 1


def _template(X: Array, W: Array, b: Array, out: Array, extra: Any) -> None:
    for share in prange(_SHARES):
        first, end = len(X) * np.int64(share) // _SHARES, len(X) * np.int64(share + 1) // _SHARES
        z = _new_tile(len(X), b)
        for start in range(first, end, len(z)):
            count = min(len(z), end - start)
            _multiply(X, W, b, start, count, z)
            _finish(z, start, count, out, extra)


@cache
def fused(multiply: Any, finish: Any, threads: int) -> Any:
    """Joins two steps through globals, since Numba cannot cache a closure over compiled code."""
    by_column = multiply in (along_rows, along_copied_rows)
    steps = {
        "_multiply": multiply,
        "_finish": finish,
        "_new_tile": _column_major_tile if by_column else _row_major_tile,
        "_SHARES": threads,
    }
    function = FunctionType(_template.__code__, globals() | steps)
    function.__name__ = function.__qualname__ = f"{multiply.__name__}_{finish.__name__}_{threads}"
    return njit(fastmath=True, cache=True, parallel=threads > 1)(function)

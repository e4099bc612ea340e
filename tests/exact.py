"""What real arithmetic gives, from Python's integers. It shares no code with the package.

X is (N, D), of any real dtype. `weights` is (C, D), or (D,) for a result without the class axis.
`bias` is None, a number or one for each class, and may be -inf.
"""

import math
from fractions import Fraction

import numpy as np


def _scaled_integers(values):
    """Python integers and one exponent, such that values = integers * 2**exponent."""
    values = np.asarray(values)
    if values.dtype.kind != "f":
        return values.astype(object) * 1, 0
    fractions, exponents = np.frexp(values.astype(np.float64))
    lowest = int(exponents.min(initial=0))
    significands = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return significands << (exponents - lowest).astype(object), lowest - 53


def _per_class(values, classes):
    return np.broadcast_to(np.asarray(0.0 if values is None else values, np.float64), classes)


def _chosen_scores(X, weights, bias, chosen):
    """Fractions where the (N, C) mask is set and the bias is finite, and -inf elsewhere."""
    result = np.full(chosen.shape, -math.inf, object)
    chosen = chosen & np.isfinite(bias)
    rows = np.flatnonzero(chosen.any(axis=1))
    x, x_exponent = _scaled_integers(np.asarray(X)[rows])
    w, w_exponent = _scaled_integers(weights)
    unit = Fraction(2) ** (x_exponent + w_exponent)
    for row, integers in zip(rows, x, strict=True):
        for c in np.flatnonzero(chosen[row]):
            result[row, c] = w[c].dot(integers) * unit + Fraction(bias[c])
    return result


def _intervals(X, weights, bias):
    """Generous float64 limits on each score, so that few have to be computed exactly."""
    x, w = np.asarray(X, np.float64), np.asarray(weights, np.float64)
    with np.errstate(all="ignore"):
        middle = x @ w.T + bias
        size = np.abs(x) @ np.abs(w).T + np.abs(bias)
        radius = (w.shape[1] + 8) * (size * 2.0**-48 + 2.0**-1000)
        unknown = ~np.isfinite(np.abs(middle) + radius)
        low = np.where(unknown, -np.inf, middle - radius)
        return low, np.where(unknown, np.inf, middle + radius)


def _shaped(result, weights):
    return result if np.ndim(weights) == 2 else result[:, 0]


def scores(X, weights, bias=None):
    """An object array of Fractions, with -inf where the bias is."""
    matrix = np.atleast_2d(weights)
    everything = np.ones((len(X), len(matrix)), bool)
    return _shaped(_chosen_scores(X, matrix, _per_class(bias, len(matrix)), everything), weights)


def order(X, weights, bias=None, k=None, ties="first"):
    """(N, k) indices of the best classes, best first. All of them by default."""
    bias = _per_class(bias, len(weights))
    k = len(weights) if k is None else k
    low, high = _intervals(X, weights, bias)
    contenders = high >= np.sort(low, axis=1)[:, [-k]]
    contested = contenders & (contenders.sum(axis=1, keepdims=True) > 1)
    values = _chosen_scores(X, weights, bias, contested)
    step = {"first": 1, "last": -1}[ties]
    best = [
        sorted(np.flatnonzero(among)[::step], key=row.__getitem__, reverse=True)[:k]
        for row, among in zip(values, contenders, strict=True)
    ]
    return np.array(best, np.int64).reshape(len(X), k)


def labels(X, weights, bias=None, ties="first"):
    """(N,) indices of the best class."""
    return order(X, weights, bias, 1, ties)[:, 0]


def signs(X, weights, bias=None, threshold=None):
    """-1, 0 or +1 for each score less its threshold."""
    matrix = np.atleast_2d(weights)
    bias, threshold = _per_class(bias, len(matrix)), _per_class(threshold, len(matrix))
    low, high = _intervals(X, matrix, bias)
    result = np.where(low > threshold, 1, -1)
    unsure = (low <= threshold) & (high >= threshold)
    values = _chosen_scores(X, matrix, bias, unsure)
    for row, c in np.argwhere(unsure):
        value, limit = values[row, c], float(threshold[c])
        result[row, c] = (value > limit) - (value < limit)
    return _shaped(result, weights)


def sides(X, weights, bias=None, threshold=None, ties="positive"):
    """-1 or +1: `signs` under a tie rule."""
    result = signs(X, weights, bias, threshold)
    return np.where(result == 0, {"positive": 1, "negative": -1}[ties], result)

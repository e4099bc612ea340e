"""Seeded problems on which rounded arithmetic gives wrong labels.

Each family takes a generator, a shape and a float type, and gives (X, weights, bias) in float64.
"""

import functools
from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    X: np.ndarray
    weights: np.ndarray
    bias: np.ndarray


def _gaussian(rng, rows, features, classes, dtype):
    shapes = (rows, features), (classes, features), classes
    return [rng.normal(size=shape).astype(dtype).astype(np.float64) for shape in shapes]


def _projected(X, weights, bias):
    """Each row moved onto the boundary between its two best classes, or onto the only one."""
    if len(weights) == 1:
        normals, offsets = np.broadcast_to(weights, X.shape), bias
    else:
        second, first = np.argsort(X @ weights.T + bias, axis=1)[:, -2:].T
        normals, offsets = weights[first] - weights[second], bias[first] - bias[second]
    steps = ((X * normals).sum(axis=1) + offsets) / (normals**2).sum(axis=1)
    return X - steps[:, None] * normals


def boundary(rng, *form):
    X, weights, bias = _gaussian(rng, *form)
    return _projected(X, weights, bias), weights, bias


def counts(rng, rows, features, classes, dtype):
    """True ties between inexact products, and empty rows."""
    X = rng.poisson(2 / features, (rows, features)).astype(np.float64)
    return X, rng.integers(-1, 2, (classes, features)) * 0.1, rng.integers(0, 2, classes) * 0.1


def reordered(rng, rows, features, classes, dtype):
    """Every class sums the same terms in another order; some rows break the tie by a last bit."""
    half = rng.normal(size=features // 2) * 10.0 ** rng.uniform(-3, 3, features // 2)
    terms = np.concatenate([half, -half, np.zeros(features % 2)])
    X = np.repeat(rng.normal(size=(rows, 1)), features, axis=1).astype(dtype)
    nudged = np.arange(0, rows, 2), rng.integers(features, size=(rows + 1) // 2)
    X[nudged] = np.nextafter(X[nudged], dtype(0))
    return X, np.array([rng.permutation(terms) for _ in range(classes)]), np.zeros(classes)


def near_duplicates(rng, rows, features, classes, dtype):
    """Pairs of classes that are equal, or differ in the last bit of one weight."""
    X, weights, _ = _gaussian(rng, rows, features, classes, dtype)
    weights = weights[np.arange(classes) // 2].astype(dtype)
    weights[1::4, 0] = np.nextafter(weights[1::4, 0], dtype(9))
    return X, weights, np.zeros(classes)


def cancellation(rng, *form):
    """Two huge features that cancel, and swallow all that is added between them."""
    X, weights, bias = _gaussian(rng, *form)
    weights[:, -1] = weights[:, 0]
    X[:, 0] *= 10.0 ** rng.uniform(4, 25, len(X))
    X[:, -1] = -X[:, 0]
    return X, weights, bias


def feature_scales(rng, *form):
    X, weights, bias = boundary(rng, *form)
    scales = 2.0 ** rng.choice([-20, 0, 20], X.shape[1])  # 1e12 from end to end
    return X * scales, weights / scales, bias


def class_scales(rng, *form):
    X, weights, bias = _gaussian(rng, *form)
    weights[0] *= 2.0**30
    return _projected(X, weights, bias), weights, bias


def offset(rng, *form):
    """Rows far from the origin, with a bias that takes the offset back."""
    X, weights, _ = _gaussian(rng, *form)
    bias = -1e4 * weights.sum(axis=1)
    return _projected(X + 1e4, weights, bias), weights, bias


def _rescaled(rng, form, x_exponent, weights_exponent):
    X, weights, _ = _gaussian(rng, *form)
    bias = np.zeros(len(weights))
    X[::2] = _projected(X, weights, bias)[::2]
    return np.ldexp(X, x_exponent), np.ldexp(weights, weights_exponent), bias


def overflow(rng, *form):
    """Half of the rows overflow; the rest are ordinary."""
    X, weights, bias = _rescaled(rng, form, 0, 8)
    X[rng.random(len(X)) < 0.5] *= 2.0 ** (np.finfo(form[-1]).maxexp - 4)
    return X, weights, bias


def huge_weights(rng, *form):
    return _rescaled(rng, form, 0, np.finfo(form[-1]).maxexp - 3)


def underflow(rng, *form):
    """Normal factors whose products are subnormal or less."""
    info = np.finfo(form[-1])
    half = (info.minexp - info.nmant) // 2
    return _rescaled(rng, form, half, half + 2)


def subnormal_rows(rng, *form):
    return _rescaled(rng, form, np.finfo(form[-1]).minexp - 12, 0)


def subnormal_weights(rng, *form):
    return _rescaled(rng, form, 40, np.finfo(form[-1]).minexp - 12)


def any_exponent(rng, *form):
    """Numbers from the whole range of the type, and many zeros."""
    info = np.finfo(form[-1])
    return [
        np.ldexp(part, rng.integers(info.minexp - info.nmant, info.maxexp - 3, part.shape))
        * (rng.random(part.shape) < 0.3)
        for part in _gaussian(rng, *form)
    ]


def dead_classes(rng, *form):
    X, weights, bias = _gaussian(rng, *form)
    bias[: len(bias) - 1 : 3] = -np.inf
    weights[0] *= 1e6
    live = np.isfinite(bias)
    return _projected(X, weights[live], bias[live]), weights, bias


def masked_class(rng, *form):
    """A class switched off by the lowest finite bias."""
    X, weights, bias = boundary(rng, *form)
    bias[0] = np.finfo(form[-1]).min
    return X, weights, bias


def all_masked(rng, *form):
    """Every score rounds to its bias, so only the exact sums tell the classes apart."""
    X, weights, bias = _gaussian(rng, *form)
    lowest = np.finfo(form[-1]).min
    return (
        X,
        weights,
        np.where(bias > -0.5, np.nextafter(lowest, form[-1](0)), lowest).astype(float),
    )


FAMILIES = [
    boundary,
    counts,
    reordered,
    near_duplicates,
    cancellation,
    feature_scales,
    class_scales,
    offset,
    overflow,
    huge_weights,
    underflow,
    subnormal_rows,
    subnormal_weights,
    any_exponent,
    dead_classes,
    masked_class,
    all_masked,
]

# Of X, and of the weights.
TYPE_PAIRS = [
    (np.float32, np.float32),
    (np.float64, np.float64),
    (np.float32, np.float64),
    (np.float64, np.float32),
]


@functools.cache
def problem(family, shape, types):
    """For (rows, features, classes) and one of TYPE_PAIRS. The bias stays in float64."""
    narrowest = np.float32 if np.float32 in types else np.float64
    X, weights, bias = family(np.random.default_rng(shape), *shape, narrowest)
    return Problem(X.astype(types[0]), weights.astype(types[1]), bias)


def small_integers(rows, features, classes, dtype):
    """Full of ties, and scored without rounding by any order of summation."""
    rng = np.random.default_rng([rows, features, classes])
    shapes = (rows, features), (classes, features), classes
    X, weights, bias = (rng.integers(-2, 3, shape).astype(dtype) for shape in shapes)
    weights[:, 0] = rng.choice([-1, 1], classes)  # Every class has a hyperplane.
    return Problem(X, weights, bias)

"""The ways in which the same rows can reach the kernels."""

import functools

import numpy as np

import linclass as lc

_METHODS = {"predict": "predict", "scores": "decision_function", "distance": "distance"}


def in_pieces(call, X, rows):
    return np.concatenate([call(X[first : first + rows]) for first in range(0, len(X), rows)])


def row_by_row(call, X):
    return np.array([call(row) for row in X])


def model_for(name, weights, bias):
    """The model that does what the plain function of this name does."""
    if np.ndim(weights) == 1:
        return lc.BinaryClassifier(weights, bias)
    if name == "distance":
        return lc.MultilabelClassifier(weights, bias)
    return lc.MulticlassClassifier(weights, bias, classes=np.arange(len(weights)))


def both_calls(name, weights, bias):
    """The plain function and the model's method, each as a function of X and `out`."""
    return {
        "function": functools.partial(getattr(lc, name), weights=weights, bias=bias),
        "model": getattr(model_for(name, weights, bias), _METHODS[name]),
    }


def every_route(name, X, weights, bias):
    """Yields (route, result). A function streams its weights past fewer rows than classes."""
    few = max(2, len(np.atleast_2d(weights)) - 1)
    for caller, call in both_calls(name, weights, bias).items():
        yield f"{caller}, batch", call(X)
        yield f"{caller}, Fortran order", call(np.asfortranarray(X))
        yield f"{caller}, {few} rows at a time", in_pieces(call, X, few)
        yield f"{caller}, row by row", row_by_row(call, X)


def assert_same(actual, expected, context=""):
    """As NumPy's assertion, which is too slow to run when nothing is wrong."""
    if not np.array_equal(actual, expected):
        np.testing.assert_array_equal(actual, expected, err_msg=str(context))
        raise AssertionError(f"shape {np.shape(actual)} is not {np.shape(expected)}: {context}")


def assert_every_route(name, X, weights, bias, expected, view=np.asarray):
    for route, result in every_route(name, X, weights, bias):
        context = name, route, X.shape, X.dtype, weights.shape, weights.dtype
        assert_same(view(result), expected, context)

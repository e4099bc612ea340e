"""From scores to each kind of result, in NumPy. Other peers use these where theirs are slower."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench.problem import Array, Problem

# Takes (N, C) scores in either memory order, and may overwrite them if the call has weights.
Finish = Callable[[Array], Any]

SIGNS = np.array([-1, 1])
SMALL = 2048


def finishes(problem: Problem) -> dict[str, Finish]:
    spec = problem.spec
    match spec.result:
        case "label":
            return {"argmax": lambda z: z.argmax(1)}
        case "sign" if spec.rows * spec.classes < SMALL:
            return {"take": lambda z: SIGNS.take(z >= 0)}
        case "sign":
            return {"int8 arithmetic": lambda z: ((z >= 0).view(np.int8) * 2 - 1).astype(np.int64)}
        case "mask":
            return {"compare": lambda z: z >= 0}
        case "proba":
            return {"exp": _logistic if spec.binary else _softmax}
        case "log_proba":
            return {"log": _log_logistic if spec.binary else _log_softmax}
        case "depth":
            return {"table of norms": _depth(problem.inverse_norms)}
        case "top_k":
            return _top_k(spec.k, spec.classes, spec.rows)
    return {"as is": lambda z: z}


def both_signs(z: Array) -> Array:
    """(N, 1) to (N, 2), column-major, so that NumPy's inner loop runs along the rows."""
    return np.concatenate((-z.T, z.T)).T


def _logistic(z: Array) -> Array:
    result = np.empty((2, len(z)), z.dtype)
    negative = np.exp(z[:, 0], out=result[0])
    negative += 1
    np.reciprocal(negative, out=negative)
    np.subtract(1, negative, out=result[1])
    return result.T


def _log_logistic(z: Array) -> Array:
    result = both_signs(z)
    np.minimum(result, 0, out=result)
    result -= np.log1p(np.exp(-np.abs(z)))
    return result


def _softmax(z: Array) -> Array:
    z -= z.max(1, keepdims=True)
    np.exp(z, out=z)
    z /= z.sum(1, keepdims=True)
    return z


def _log_softmax(z: Array) -> Array:
    z -= z.max(1, keepdims=True)
    z -= np.log(np.exp(z).sum(1, keepdims=True))
    return z


def _depth(inverse_norms: Array) -> Finish:
    def depth(z: Array) -> Any:
        labels = z.argmax(1)
        if z.flags.c_contiguous:
            best, scales = z[np.arange(len(z)), labels][:, None], inverse_norms.take(labels, 0)
        else:
            best, scales = z.max(1, keepdims=True), inverse_norms.take(labels, 1).T
        np.subtract(best, z, out=z)
        z *= scales
        return np.fmin.reduce(z, 1)  # passes over the NaN of a class against itself

    return depth


def _top_k(k: int, classes: int, rows: int) -> dict[str, Finish]:
    def by_sorting(z: Array) -> tuple[Array, Array]:
        labels = z.argsort(1)[:, : -k - 1 : -1]
        return labels, z[np.arange(len(z))[:, None], labels]

    def by_partition(z: Array) -> tuple[Array, Array]:
        index = np.arange(len(z))[:, None]
        labels = z.argpartition(-k, 1)[:, -k:]
        order, scores = by_sorting(z[index, labels])
        return labels[index, order], scores

    def by_repeated_argmax(z: Array) -> tuple[Array, Array]:
        z = np.ascontiguousarray(z)
        flat, starts = z.reshape(-1), np.arange(0, z.size, classes)
        labels, scores = np.empty((k, len(z)), np.intp), np.empty((k, len(z)), z.dtype)
        for rank in range(k):
            places = z.argmax(1, out=labels[rank]) + starts
            scores[rank] = flat[places]
            flat[places] = -np.inf
        return labels.T, scores.T

    choices: dict[str, Finish] = {"repeated argmax": by_repeated_argmax}
    if classes <= 64 or rows * classes < SMALL:
        choices["argsort"] = by_sorting
    elif rows < 64:
        choices["argpartition"] = by_partition
    return choices

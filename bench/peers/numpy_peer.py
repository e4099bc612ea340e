"""NumPy: a BLAS product and in-place finishing, whole or in blocks that stay in the cache."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from bench.peers.finishing import SMALL, Finish, finishes
from bench.problem import Array, Problem
from bench.timing import Variant

BLOCK_BYTES = 1 << 19
FEWEST_BLOCK_ROWS = 512
# Past this, a score matrix that is only a step on the way is always better made in blocks.
HUGE_BYTES = 1 << 26


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    if problem.spec.sparse:
        return
    X = problem.X
    if not problem.spec.has_weights:
        if problem.spec.call == "argmax":
            yield Variant("argmax", lambda: X.argmax(1))
        else:
            (finish,) = finishes(problem).values()
            yield Variant("sign", lambda: finish(X))
        return
    yield from _single_expressions(problem)
    yield from finished_by(problem, finishes(problem))


def finished_by(problem: Problem, finishers: Mapping[str, Finish]) -> Iterator[Variant]:
    for name, function in pipelines(problem, finishers).items():
        yield Variant(name, _bound(function, problem.X))


def pipelines(
    problem: Problem, finishers: Mapping[str, Finish]
) -> dict[str, Callable[[Array], Any]]:
    """The sensible functions from X to the result."""
    spec, itemsize = problem.spec, problem.score_type.itemsize
    copies_x = problem.X.dtype != problem.score_type or spec.layout == "strided"
    keeps_scores = spec.result in ("scores", "distance")
    temporary_width = spec.features * copies_x + spec.classes * (not keeps_scores)
    block_rows = max(BLOCK_BYTES // (itemsize * max(temporary_width, 1)), FEWEST_BLOCK_ROWS)
    small_result = spec.result in ("label", "sign", "depth", "top_k")
    huge = small_result and spec.rows * temporary_width * itemsize > HUGE_BYTES
    blocked = temporary_width > 0 and spec.rows > 2 * block_rows

    functions = {}
    for finish_name, finish in finishers.items():
        for product_name, function in _products(problem, finish).items():
            name = f"{product_name}, {finish_name}"
            if blocked:
                functions[f"{name}, in blocks"] = _in_blocks(function, block_rows)
            if not (blocked and huge):
                functions[name] = function
    return functions


def _bound(function: Callable[[Array], Any], X: Array) -> Callable[[], Any]:
    return lambda: function(X)


def _products(problem: Problem, finish: Finish) -> dict[str, Callable[[Array], Any]]:
    spec = problem.spec
    weights, bias = problem.prepared
    bias_row, bias_column = bias[None], bias[:, None]
    # dot is quicker to call, but it clears its result first.
    product: Any = np.ndarray.dot if spec.rows * spec.classes < SMALL else np.matmul

    def row_major(right: Array) -> Callable[[Array], Any]:
        def function(X: Array) -> Any:
            z = product(X, right)
            z += bias_row
            return finish(z)

        return function

    def class_major(X: Array) -> Any:
        z = product(weights, X.T)
        z += bias_column
        return finish(z.T)

    choices = {"X @ Wt": row_major(np.ascontiguousarray(weights.T))}
    if spec.classes > 1 and spec.rows <= 4096:
        choices["X @ W.T"] = row_major(weights.T)
    if spec.classes > 1 and spec.rows > 1 and (spec.classes <= 64 or spec.rows <= 256):
        choices["W @ X.T"] = class_major
    return choices


def _in_blocks(function: Callable[[Array], Any], rows: int) -> Callable[[Array], Any]:
    def blocked(X: Array) -> Any:
        parts = [function(X[start : start + rows]) for start in range(0, len(X), rows)]
        if isinstance(parts[0], tuple):
            return tuple(np.concatenate(column) for column in zip(*parts, strict=True))
        return np.concatenate(parts)

    return blocked


def _single_expressions(problem: Problem) -> Iterator[Variant]:
    """For calls so short that a helper function would show."""
    spec, X = problem.spec, problem.X
    if spec.rows * spec.classes >= SMALL:
        return
    weights, bias = problem.prepared
    scoring = spec.result in ("scores", "distance")
    if spec.layout == "vector":
        x, w, b = X[0], weights[0], bias[0]
        if spec.result == "label":
            yield Variant("one expression", lambda: (weights.dot(x) + bias).argmax())
        elif spec.result == "sign":
            yield Variant("one expression", lambda: 1 if w.dot(x) + b >= 0 else -1)
        elif scoring and spec.binary:
            yield Variant("one expression", lambda: w.dot(x) + b)
        elif scoring:
            yield Variant("one expression", lambda: weights.dot(x) + bias)
        return
    transposed, bias_row = np.ascontiguousarray(weights.T), bias[None]
    if spec.result == "label":
        yield Variant("one expression", lambda: (X.dot(transposed) + bias_row).argmax(1))
    elif scoring:
        yield Variant("one expression", lambda: X.dot(transposed) + bias_row)

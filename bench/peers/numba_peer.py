"""Numba: the fused loops whose order suits the shape."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bench.peers import numba_loops as loops
from bench.problem import Problem
from bench.spec import Spec
from bench.timing import Variant, first_call

# Above this many multiply-adds, a poor order takes seconds, so they are tried on a few rows.
TRIAL_WORK = 2e7
PARALLEL_WORK = 1e5


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    spec = problem.spec
    if spec.sparse or spec.dtype == "float16":  # Numba has no float16 on CPUs
        return
    if not spec.has_weights:
        yield _finish_only(problem)
        return
    if spec.call in ("predict", "plain_predict") and spec.multiply_adds < TRIAL_WORK:
        yield _labels_without_tiles(problem)
    orders = _orders(spec)
    work = spec.rows * spec.features * spec.classes
    trial_rows = max(int(spec.rows * TRIAL_WORK / work), 64)
    if spec.rows > 2 * trial_rows:
        orders = [min(orders, key=lambda order: _trial(problem, order, trial_rows))]
    for order in orders:
        yield _fused(problem, order, threads if work > PARALLEL_WORK and spec.rows > 1 else 1)


def _orders(spec: Spec) -> list[Any]:
    unit_features = spec.layout in ("C", "vector") or spec.rows == 1
    suitable = {
        loops.dot: spec.rows < 16 or (unit_features and spec.classes == 1),
        loops.dot_four_rows: spec.rows >= 4 and unit_features and spec.features >= 8,
        loops.along_classes: spec.classes >= 16,
        loops.along_rows: spec.rows >= 16 and spec.layout == "F",
        loops.along_copied_rows: spec.rows >= 16 and spec.layout != "F",
    }
    return [order for order, suits in suitable.items() if suits]


def _trial(problem: Problem, order: Any, rows: int) -> float:
    X = problem.X[:rows]
    if problem.spec.layout == "F":
        X = np.asfortranarray(X)
    # Every order finishes alike, so plain scores rank them.
    spec = replace(problem.spec, rows=rows, call="decision_function")
    variant = _fused(replace(problem, spec=spec, X=X), order, 1)
    return min(first_call(variant)[1] for _ in range(2))


def _fused(problem: Problem, order: Any, threads: int) -> Variant:
    spec, X, (weights, bias) = problem.spec, problem.X, problem.prepared
    if order is loops.along_classes:
        weights = np.ascontiguousarray(weights.T)
    finish = loops.scores if spec.result == "distance" else getattr(loops, spec.result)
    kernel = loops.fused(order, finish, threads)
    # NumPy allocates the result: that is quicker than Numba's own, and it asks for huge pages.
    shape, dtype = problem.result_layout
    score_type = problem.score_type
    # fastmath assumes that there is no NaN.
    table = np.nan_to_num(problem.inverse_norms) if spec.result == "depth" else None

    def call() -> Any:
        out = np.empty(shape, dtype)
        kernel(X, weights, bias, out, table)
        return out

    def call_top_k() -> Any:
        labels, scores = np.empty(shape, dtype), np.empty(shape, score_type)
        kernel(X, weights, bias, labels, scores)
        return labels, scores

    return Variant(order.__name__, call_top_k if spec.result == "top_k" else call)


def _labels_without_tiles(problem: Problem) -> Variant:
    X, weights, bias, rows = problem.X, problem.weights, problem.bias, problem.spec.rows
    row_label, row_labels, dtype = loops.row_label, loops.row_labels, np.dtype(np.int64)
    if problem.spec.layout == "vector":
        x = X[0]
        return Variant("running best", lambda: row_label(x, weights, bias))

    def call() -> Any:
        out = np.empty(rows, dtype)
        row_labels(X, weights, bias, out)
        return out

    return Variant("running best", call)


def _finish_only(problem: Problem) -> Variant:
    X, rows, (shape, dtype) = problem.X, problem.spec.rows, problem.result_layout
    finish = getattr(loops, problem.spec.result)

    def call() -> Any:
        out = np.empty(shape, dtype)
        finish(X, 0, rows, out, None)
        return out

    return Variant("loop", call)

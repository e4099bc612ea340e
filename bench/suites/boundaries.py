"""The nearest rival, distance and point of each row, beside NumPy with a table of norms."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import linclass as lc
from bench.lineup import Heat, Lineup
from bench.outcome import Speedup
from bench.problem import Array, synthetic
from bench.race import Race
from bench.spec import Spec
from bench.suites.shapes import BY_CLASS_COUNT, ONE_ROW
from bench.timing import Variant


def nearest(lineup: Lineup) -> Iterator[Heat]:
    for shape in ONE_ROW + BY_CLASS_COUNT:
        spec = Spec(*shape, "depth")
        yield lineup.heat(spec, "nearest_boundary", partial(_race, spec))


def _race(spec: Spec) -> Race:
    """Both sides compute all three results. The referee checks the distances."""
    problem = synthetic(spec)
    X, weights, bias = problem.X, problem.weights, problem.bias
    model = lc.MulticlassClassifier(weights, bias)
    inverse_norms, rows = np.nan_to_num(problem.inverse_norms), np.arange(len(X))
    transposed = np.ascontiguousarray(weights.T)

    def with_numpy() -> tuple[Array, Array, Array]:
        gaps = X @ transposed
        gaps += bias
        own = gaps.argmax(axis=1)
        np.subtract(gaps[rows, own][:, None], gaps, out=gaps)
        gaps *= inverse_norms.take(own, axis=0)
        gaps[rows, own] = np.inf
        rival = gaps.argmin(axis=1)
        distance = gaps[rows, rival]
        point = weights.take(rival, axis=0)
        point -= weights.take(own, axis=0)
        point *= (distance * inverse_norms[own, rival])[:, None]
        point += X
        return rival, distance, point

    return Race(
        problem,
        Variant("nearest_boundary", lambda: model.nearest_boundary(X)[1]),
        [Speedup(1, ("numpy",))],
        {"numpy": [Variant("table of norms", lambda: with_numpy()[1])]},
    )

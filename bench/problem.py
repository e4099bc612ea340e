"""The arrays of one measurement: made up from a spec, or read from a case file."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.spec import DTYPES, Spec

Array = NDArray[Any]

# Larger inputs repeat this many random numbers. Being prime, it keeps their rows distinct.
RANDOM_POOL_SIZE = 2_000_003


@dataclass(frozen=True)
class Problem:
    """X is 2-D, dense or CSR. The weights are (C, D) even for a binary model.

    For argmax and sign, X holds the scores and the weights have no columns.
    """

    spec: Spec
    X: Any
    weights: Array
    bias: Array
    name: str = ""

    @property
    def score_type(self) -> np.dtype[Any]:
        return self.weights.dtype

    @property
    def result_layout(self) -> tuple[tuple[int, int], np.dtype[Any]]:
        """The result's shape, as 2-D, and its type. For top_k these are of the labels."""
        spec = self.spec
        widths = {"label": 1, "depth": 1, "top_k": spec.k}
        widths |= dict.fromkeys(("proba", "log_proba"), max(spec.classes, 2))
        types = {"label": "int64", "sign": "int64", "top_k": "int64", "mask": "bool"}
        shape = spec.rows, widths.get(spec.result, spec.classes)
        return shape, np.dtype(types.get(spec.result, self.score_type))

    @cached_property
    def prepared(self) -> tuple[Array, Array]:
        """The weights and bias for a peer: scaled beforehand if the result is a distance."""
        if self.spec.result != "distance":
            return self.weights, self.bias
        norms = np.linalg.norm(self.weights.astype(np.float64), axis=1)
        weights, bias = self.weights / norms[:, None], self.bias / norms
        return weights.astype(self.score_type), bias.astype(self.score_type)

    @cached_property
    def inverse_norms(self) -> Array:
        """The peers' table of 1 / |w_i - w_j|, with NaN on the diagonal."""
        table = weight_distances(self.weights, np.arange(self.spec.classes))
        return np.reciprocal(table, out=table).astype(self.score_type, copy=False)


def weight_distances(weights: Array, classes: Array) -> Array:
    """|w_i - w_j| for i in classes and every j, with NaN where i = j."""
    wide = weights.astype(np.float64)
    squares = np.einsum("cd,cd->c", wide, wide)
    table: Array = (-2 * wide[classes]) @ wide.T
    table += squares
    table += squares[classes, None]
    table[np.arange(len(classes)), classes] = np.nan
    return np.sqrt(table, out=table)


def synthetic(spec: Spec) -> Problem:
    """Gaussian rows and weights whose scores have about unit variance."""
    rng = np.random.default_rng([spec.rows, spec.features, spec.classes])
    x_type, weight_type = DTYPES[spec.dtype]
    X = _random(rng, (spec.rows, spec.features or spec.classes), x_type, spec.layout == "F")
    weights = _random(rng, (spec.classes, spec.features), weight_type)
    weights /= np.sqrt(max(spec.features, 1))
    bias = 0.1 * _random(rng, (spec.classes,), weight_type)
    if x_type == "uint8":
        # As in a model trained on pixels: otherwise their mean would choose the class.
        weights /= 74
        bias -= 127.5 * weights.sum(axis=1)
    return Problem(spec, _laid_out(X, spec.layout), weights, bias)


def from_case(path: Path, call: str, dtype: str, layout: str) -> Problem | None:
    """None if the call or the type makes no sense for this case."""
    x_type, weight_type = DTYPES[dtype]
    with np.load(path) as case:
        parts = {"X"} if "X" in case else {"data", "indices", "indptr"}
        if missing := ({"weights", "bias"} | parts) - set(case):
            raise ValueError(f"{path} lacks {', '.join(sorted(missing))}")
        weights = np.atleast_2d(case["weights"]).astype(weight_type, order="C")
        bias = np.atleast_1d(case["bias"]).astype(weight_type)
        values = case["X" if "X" in case else "data"]
        if dtype == "uint8" and not np.array_equal(values, values.astype(x_type)):
            return None
        if "X" in case:
            X: Any = _laid_out(values.astype(x_type), layout)
        elif dtype == "float16":
            return None
        else:
            from scipy.sparse import csr_array

            shape = (len(case["indptr"]) - 1, weights.shape[1])
            X = csr_array((values.astype(x_type), case["indices"], case["indptr"]), shape=shape)
            layout = "csr"
    spec = Spec(X.shape[0], X.shape[1], len(weights), call, dtype, layout)
    problem = Problem(spec, X, weights, bias, path.stem)
    if layout == "vector":
        problem = first_row(problem, layout)
    return problem if spec.adapted() == spec else None


def first_row(problem: Problem, layout: str) -> Problem:
    return replace(problem, spec=replace(problem.spec, rows=1, layout=layout), X=problem.X[:1])


def _random(
    rng: np.random.Generator, shape: tuple[int, ...], dtype: str, fortran: bool = False
) -> Array:
    size = int(np.prod(shape))
    drawn = min(size, RANDOM_POOL_SIZE)
    pool = rng.integers(0, 256, drawn) if dtype == "uint8" else rng.standard_normal(drawn)
    return np.resize(pool.astype(dtype), size).reshape(shape, order="F" if fortran else "C")


def _laid_out(X: Array, layout: str) -> Array:
    if layout != "strided":
        return np.asarray(X, order="F" if layout == "F" else "C")
    spread = np.zeros((len(X), 2 * X.shape[1]), X.dtype)
    spread[:, ::2] = X
    return spread[:, ::2]

"""SciPy: its sparse product, and its links on NumPy's scores."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from bench.peers.finishing import Finish, both_signs, finishes
from bench.peers.numpy_peer import finished_by
from bench.problem import Problem
from bench.timing import Variant

# By the kind of result, and whether the model is binary.
LINKS: dict[tuple[str, bool], Finish] = {
    ("proba", False): lambda z: special.softmax(z, axis=1),
    ("proba", True): lambda z: special.expit(both_signs(z)),
    ("log_proba", False): lambda z: special.log_softmax(z, axis=1),
    ("log_proba", True): lambda z: special.log_expit(both_signs(z)),
}


def variants(problem: Problem, threads: int) -> Iterator[Variant]:
    spec = problem.spec
    if spec.sparse:
        yield from (_sparse(problem, name, finish) for name, finish in finishes(problem).items())
    elif link := LINKS.get((spec.result, spec.binary)):
        yield from finished_by(problem, {"scipy.special": link})


def _sparse(problem: Problem, name: str, finish: Finish) -> Variant:
    X, (weights, bias) = problem.X, problem.prepared
    transposed, vector, bias_row = np.ascontiguousarray(weights.T), weights[0], bias[None]

    def call() -> object:
        z = X @ transposed
        z += bias_row
        return finish(z)

    def call_binary() -> object:
        z = X @ vector
        z += bias
        return finish(z[:, None])

    return Variant(f"X @ Wt, {name}", call_binary if problem.spec.binary else call)

"""Sparse rows like those of short texts: a batch, and one row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from bench.lineup import Heat, Lineup
from bench.problem import Problem, first_row, synthetic
from bench.spec import Spec

# The shape and density of TF-IDF features of the Banking77 test set.
INTENT_CLASSIFIER = (3080, 10_292, 77)
NON_ZEROS = 17


def sparse(lineup: Lineup) -> Iterator[Heat]:
    for shape in [INTENT_CLASSIFIER, (20_000, 100_000, 1), (10_000, 50_000, 10)]:
        problem = _documents(Spec(*shape, layout="csr"))
        yield lineup.given(problem, real_model=shape == INTENT_CLASSIFIER)
        yield lineup.given(first_row(problem, "SparseRow"))
        yield lineup.given(first_row(problem, "csr"))


def _documents(spec: Spec) -> Problem:
    """Words drawn by Zipf's law, scattered over the columns."""
    rng = np.random.default_rng(0)
    lengths = 1 + rng.poisson(NON_ZEROS, spec.rows)
    lengths[0] = NON_ZEROS
    indptr = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    ranks = (spec.features ** rng.random(indptr[-1])).astype(np.intp)
    indices = rng.permutation(spec.features).astype(np.int32)[ranks - 1]
    values = rng.random(indptr[-1], np.float32)
    X = csr_array((values, indices, indptr), shape=(spec.rows, spec.features))
    X.sum_duplicates()
    model = synthetic(Spec(1, spec.features, spec.classes))
    return replace(model, spec=spec, X=X, weights=model.weights * spec.features**0.5)

"""Checks answers: our labels exactly, and everything else to within rounding."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bench.problem import Array, Problem, weight_distances

SAMPLE_ROWS = 256
BLOCK_ELEMENTS = 1 << 19


class WrongAnswerError(Exception):
    pass


class Reference:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._spec = spec = problem.spec
        self._weights = problem.weights.astype(np.float64)
        self._bias = problem.bias.astype(np.float64)
        self._norms = np.linalg.norm(self._weights, axis=1)
        self._sample = np.linspace(0, spec.rows - 1, min(spec.rows, SAMPLE_ROWS)).astype(np.intp)

    def check(self, answer: Any, exact: bool) -> None:
        """Checks evenly spaced rows to within rounding and, if exact, the labels of every row."""
        kind = self._spec.result
        parts = [self._as_rows(part) for part in (answer if kind == "top_k" else [answer])]
        right = self._within_rounding(*(part[self._sample] for part in parts))
        _require(right, self._sample, "is wrong beyond rounding")
        if exact and kind in ("label", "top_k", "sign", "mask"):
            step = max(BLOCK_ELEMENTS // max(self._spec.features, self._spec.classes), 256)
            for start in range(0, self._spec.rows, step):
                rows = slice(start, start + step)
                is_exact = self._exact_signs if kind in ("sign", "mask") else self._exact_ranking
                right = is_exact(rows, parts[0][rows])
                _require(right, start + np.arange(len(right)), "is not the exact label")

    def _as_rows(self, answer: Any) -> Array:
        array = np.asarray(answer)
        shape, _ = self._problem.result_layout
        if array.squeeze().shape != tuple(size for size in shape if size > 1):
            raise WrongAnswerError(f"the result has the shape {array.shape}, not {shape}")
        return array.reshape(shape)

    def _scores(self, rows: slice | Array) -> tuple[Array, Array]:
        """The float64 scores, and for each row a bound on the sum of its terms' sizes."""
        X = self._problem.X[rows].astype(np.float64)
        if not self._spec.has_weights:
            return X, np.zeros((len(X), 1))
        squares = X.multiply(X).sum(axis=1) if self._spec.sparse else np.einsum("nd,nd->n", X, X)
        size = np.sqrt(squares).reshape(-1, 1) * self._norms.max()
        size += np.abs(self._bias).max(where=np.isfinite(self._bias), initial=0)
        scores = X @ self._weights.T
        scores += self._bias
        return scores, size

    @cached_property
    def _sampled(self) -> tuple[Array, Array]:
        """Scores and their tolerance: generous for the score type, too tight for a narrower one."""
        scores, size = self._scores(self._sample)
        return scores, size * (np.sqrt(self._spec.features) + 8) * self._epsilon

    @property
    def _epsilon(self) -> float:
        return float(np.finfo(self._problem.score_type).eps)

    def _within_rounding(self, answer: Array, top_scores: Array | None = None) -> Any:
        scores, tolerance = self._sampled
        kind = self._spec.result
        if kind in ("sign", "mask"):
            return (answer == self._decisions(scores >= 0)) | (np.abs(scores) < tolerance)
        if kind in ("label", "top_k"):
            known = (answer >= 0) & (answer < self._spec.classes)
            chosen = np.take_along_axis(scores, np.where(known, answer, 0), axis=1)
            right = known & (np.abs(chosen - self._expected) <= 2 * tolerance)
            if top_scores is not None:
                right &= np.abs(top_scores - chosen) <= tolerance
            return right
        if kind == "distance":
            tolerance = tolerance / self._norms
        elif kind == "depth":
            tolerance = 2 * tolerance / np.nanmin(self._rival_norms, axis=1, keepdims=True)
        elif kind in ("proba", "log_proba"):
            # Peers sum the exponentials in one chain, and take 1 - p for the negative class.
            rounding = (np.sqrt(self._spec.classes) + 64) * self._epsilon
            tolerance = 2 * tolerance + rounding
            if kind == "log_proba":
                answer = np.exp(answer)
            tolerance = tolerance * self._expected + 4 * self._epsilon
        return np.abs(answer - self._expected) <= tolerance

    @cached_property
    def _rival_norms(self) -> Array:
        return weight_distances(self._weights, self._sampled[0].argmax(axis=1))

    @cached_property
    def _expected(self) -> Any:
        """For the sample: the values, the scores of the best classes, or the probabilities."""
        scores, kind = self._sampled[0], self._spec.result
        if kind == "scores":
            return scores
        if kind == "distance":
            return scores / self._norms
        if kind == "top_k":
            return -np.sort(-scores, axis=1)[:, : self._spec.k]
        if self._spec.binary:
            scores = np.hstack([np.zeros_like(scores), scores])
        best = scores.max(axis=1, keepdims=True)
        if kind == "label":
            return best
        if kind == "depth":
            return np.nanmin((best - scores) / self._rival_norms, axis=1, keepdims=True)
        odds = np.exp(scores - best)
        return odds / odds.sum(axis=1, keepdims=True)

    def _decisions(self, positive: Array) -> Array:
        return positive if self._spec.result == "mask" else 2 * positive.astype(np.int8) - 1

    def _bounded_scores(self, rows: slice) -> tuple[Array, Array]:
        """Twice the worst-case error of a float64 dot product, which covers the bound's own."""
        scores, size = self._scores(rows)
        return scores, size * (self._spec.features + 2) * np.finfo(np.float64).eps

    def _exact_signs(self, rows: slice, answer: Array) -> Array:
        scores, error = self._bounded_scores(rows)
        positive = scores >= 0
        for row, label in np.argwhere(np.abs(scores) < error):
            positive[row, label] = self._exact_score(rows.start + row, label) >= 0
        right: Array = answer == self._decisions(positive)
        return right

    def _exact_ranking(self, rows: slice, answer: Array) -> Array:
        """Proves in float64 that the answer lists the best classes, else ranks them exactly."""
        scores, error = self._bounded_scores(rows)
        right: Array = (answer >= 0) & (answer < self._spec.classes)
        if not right.all():
            return right
        if not self._spec.has_weights:
            right &= answer == scores.argmax(axis=1, keepdims=True)
            return right
        chosen = np.take_along_axis(scores, answer, axis=1)
        contenders = scores >= chosen.min(axis=1, keepdims=True) - 2 * error
        alone = np.count_nonzero(contenders, axis=1) == answer.shape[1]
        ordered = (chosen[:, :-1] - chosen[:, 1:] > 2 * error).all(axis=1)
        for row in np.flatnonzero(~(alone & ordered)):
            labels = np.flatnonzero(contenders[row]).tolist()
            ranked = sorted((-self._exact_score(rows.start + row, c), c) for c in labels)
            if [label for _, label in ranked[: answer.shape[1]]] != list(answer[row]):
                right[row] = False
                break
        return right

    def _exact_score(self, row: int, label: int) -> Fraction:
        X, weights = self._problem.X, self._weights[label]
        if self._spec.sparse:
            stored = slice(X.indptr[row], X.indptr[row + 1])
            values, weights = X.data[stored], weights[X.indices[stored]]
        else:
            values = X[row]
        return exact_dot(np.append(values, [1.0]), np.append(weights, self._bias[label]))


def exact_dot(a: Array, b: Array) -> Fraction:
    """Sums whole-number mantissas over one power of two, far faster than a Fraction per term."""
    fractions, exponents = np.frexp(np.array([a, b], np.float64))
    mantissas = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    powers = exponents.sum(axis=0)
    lowest = int(powers.min())
    total = ((mantissas[0] * mantissas[1]) << (powers - lowest).astype(object)).sum()
    return int(total) * Fraction(2) ** (lowest - 2 * 53)


def _require(right: Array, rows: Array, complaint: str) -> None:
    if not right.all():
        raise WrongAnswerError(f"row {rows[right.all(axis=1).argmin()]} {complaint}")

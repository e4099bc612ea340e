"""A fitted scaler and logistic regression, imported or accelerated, beside scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linclass as lc
from bench.lineup import Heat, Lineup
from bench.outcome import Speedup
from bench.peers.sklearn_peer import unchecked
from bench.problem import Problem, synthetic
from bench.race import Race
from bench.spec import Spec
from bench.timing import Variant

# The converter, the rows, and the speed to reach over scikit-learn.
WORK = [
    ("from_sklearn", 1, 100),
    ("from_sklearn", 100_000, 5),
    ("accelerate", 1, 20),
    ("accelerate", 100_000, 1),
]


def pipeline(lineup: Lineup) -> Iterator[Heat]:
    for converter, rows, ratio in WORK:
        for classes in (1, 10):
            spec = Spec(rows, 32, classes, dtype="float64")
            yield lineup.heat(spec, converter, partial(_race, spec, converter, ratio))


def _race(spec: Spec, converter: str, ratio: float) -> Race:
    training = synthetic(replace(spec, rows=2000))
    scores = training.X @ training.weights.T
    labels = np.where(scores[:, 0] >= 0, 1, -1) if spec.binary else scores.argmax(axis=1)
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(3 * training.X + 5, labels)
    X = 3 * synthetic(spec).X + 5
    converted = getattr(lc, converter)(fitted)

    # Folded here, so that the reference does not rest on the importer.
    scaler, regression = fitted
    weights = regression.coef_ / scaler.scale_
    problem = Problem(spec, X, weights, regression.intercept_ - weights @ scaler.mean_, converter)
    return Race(
        problem,
        Variant("predict", lambda: converted.predict(X)),
        [Speedup(ratio, ("sklearn",))],
        {"sklearn": [Variant("predict", lambda: fitted.predict(X), unchecked)]},
    )

"""The error of each link against 40-digit arithmetic. Run it for the table in the docs."""

import functools
from decimal import Decimal, localcontext

import numpy as np

import linclass as lc
from linclass import _linclass

# For each case, the kind of model and its link.
CASES = {
    "logistic": (lc.BinaryClassifier, "logistic"),
    "binary modified_huber": (lc.BinaryClassifier, "modified_huber"),
    "softmax": (lc.MulticlassClassifier, "softmax"),
    "ovr": (lc.MulticlassClassifier, "ovr"),
    "modified_huber": (lc.MulticlassClassifier, "modified_huber"),
}


def _log_one_plus(s):
    return s - s * s / 2 if s < Decimal("1e-15") else (1 + s).ln()


def _shares(link, scores):
    if link == "softmax":
        return [(z - max(scores)).exp() for z in scores]
    if link == "modified_huber":
        shares = [1 + max(min(z, Decimal(1)), Decimal(-1)) for z in scores]
        return shares if any(shares) else [Decimal(1)] * len(scores)
    return [1 / (1 + (-z).exp()) for z in scores]


def reference(link, row):
    """Probabilities and their logarithms. A row of one score is binary."""
    with localcontext(prec=40):
        scores = [Decimal(float(z)) for z in row]
        shares = _shares(link, [-scores[0], *scores] if len(scores) == 1 else scores)
        total, *_, best = sum(shares), *(ordered := sorted(shares))
        log_total = _log_one_plus(sum(ordered[:-1]) / best)
        return [s / total for s in shares], [(s / best).ln() - log_total for s in shares]


@functools.cache
def sample(case, dtype, rows, classes):
    """Scores of every size, on past the point where probabilities underflow."""
    kind, link = CASES[case]
    rng = np.random.default_rng(classes)
    shape = (rows, 1 if kind is lc.BinaryClassifier else classes)
    largest = 1 if link == "modified_huber" else -np.log(float(np.finfo(dtype).smallest_subnormal))
    scores = rng.uniform(-1.1, 1.1, shape) * largest
    scores[::2] *= 10 ** rng.uniform(-4, 0, (len(scores[::2]), 1))
    if link == "modified_huber":  # Its tails are beside -1 and +1.
        scores[::3] = np.sign(scores[::3]) * (1 - 10 ** rng.uniform(-8, 0, scores[::3].shape))
    scores = scores.astype(dtype)
    return scores, np.array([reference(link, row) for row in scores])


def _ulps(actual, expected):
    rounded = expected.astype(float).astype(actual.dtype)
    finite = np.isfinite(rounded)
    assert (actual[~finite] == rounded[~finite]).all()
    units = np.spacing(np.abs(rounded[finite]))
    triples = zip(actual[finite].tolist(), expected[finite], units.tolist(), strict=True)
    errors = np.zeros(actual.shape)
    errors[finite] = [abs(Decimal(got) - value) / Decimal(unit) for got, value, unit in triples]
    return errors


def errors(case, dtype, rows, classes):
    """The scores, then the errors of the probabilities and of their logarithms, in ulps."""
    kind, link = CASES[case]
    scores, expected = sample(case, dtype, rows, classes)
    model = kind(np.eye(scores.shape[1], dtype=dtype), link=link)
    return (
        scores,
        _ulps(model.predict_proba(scores), expected[:, 0]),
        _ulps(model.predict_log_proba(scores), expected[:, 1]),
    )


def main():
    for case in CASES:
        for dtype in (np.float32, np.float64):
            worst = np.zeros(2)
            for isa in lc.available_isas():
                _linclass.use_isa(isa)
                for rows, classes in ((6000, 3), (1500, 10), (150, 100)):
                    _, plain, log = errors(case, dtype, rows, classes)
                    worst = np.maximum(worst, [plain.max(), log.max()])
            print(f"{case:22}{dtype.__name__} {worst[0]:8.1f} ulp, logarithm {worst[1]:8.1f} ulp")


if __name__ == "__main__":
    main()

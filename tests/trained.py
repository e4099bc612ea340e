"""Real data for the importers' tests, and the comparison of a model with its source."""

import functools

import numpy as np
import pytest

LABELS = {
    "integers": np.array([7, -3, 40]),
    "strings": np.array(["pinot", "barolo", "rosé"]),
    "objects": np.array(["pinot", "barolo", "rosé"], dtype=object),
    "floats": np.array([2.0, -1.0, 9.0]),
    "booleans": np.array([True, False]),
}


@functools.cache
def _wine():
    X, y = pytest.importorskip("sklearn.datasets").load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return X[order], y[order]


def wine(n_classes=3, labels="integers", raw=False):
    """The UCI wine data, with labels that are not in sorted order. Unless raw, it is in [0, 1]."""
    X, y = _wine()
    X = X.copy() if raw else (X - X.min(axis=0)) / np.ptp(X, axis=0)
    return X, LABELS[labels][y % n_classes]


def wine_tags():
    """The wine data with three labels that overlap."""
    X, y = wine()
    return X, np.column_stack([y == 7, y != 40, X[:, 0] > 0.5]).astype(int)


def assert_same_labels(model, X, expected, tolerance=1e-9):
    """Labels agree on every row that is not a rounding-level tie, and nearly all rows are not."""
    scores = np.asarray(model.decision_function(X), dtype=float)
    if hasattr(model, "threshold"):
        gaps = np.abs(scores - model.threshold)
    else:
        ordered = np.sort(scores, axis=1)
        gaps = ordered[:, -1] - ordered[:, -2]
    clear = gaps > tolerance * np.median(np.abs(scores[np.isfinite(scores)]))
    assert clear.mean() > 0.95
    np.testing.assert_array_equal(model.predict(X)[clear], np.asarray(expected)[clear])


def assert_same_model(model, other):
    """Every bit, type and setting is the same."""
    assert type(model) is type(other)
    for name in ("weights", "bias", "score_threshold", "probability_threshold", "threshold"):
        ours, theirs = (np.asarray(getattr(each, name, None)) for each in (model, other))
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        assert ours.tobytes() == theirs.tobytes(), name
    assert model.classes.dtype == other.classes.dtype
    assert list(map(repr, model.classes)) == list(map(repr, other.classes))
    for name in ("ties", "link", "feature_names"):
        assert getattr(model, name) == getattr(other, name), name


def damaged_copies(data, count, seed):
    """Copies of a file with bytes changed, removed, added or repeated."""
    rng = np.random.default_rng(seed)
    alphabet = np.frombuffer(b"0123456789-+.e \n\x00\xff\x7f", np.uint8)
    for _ in range(count):
        copy = bytearray(data)
        for _ in range(rng.integers(1, 4)):
            start = rng.integers(len(copy))
            end = start + rng.integers(1, 9)
            match rng.integers(5):
                case 0:
                    copy[start] ^= 1 << rng.integers(8)
                case 1:
                    copy[start:end] = rng.bytes(end - start)
                case 2:
                    del copy[start:end]
                case 3:
                    copy[start:start] = rng.choice(alphabet, end - start).tobytes()
                case 4:
                    copy[start:start] = copy[start:end]
        yield bytes(copy)

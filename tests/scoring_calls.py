"""Every scoring call, so that each kind of input can be tried on all of them."""

import tracemalloc
from functools import partial

import numpy as np

import linclass as lc


def every_call(features, dtype=np.float64, names=None):
    """Functions of X by name. Their parameters are eighths, so small integers score exactly."""
    rng = np.random.default_rng(features)
    weights, bias = ((rng.integers(1, 17, size) / 8).astype(dtype) for size in ((5, features), 5))
    weights *= rng.choice([-1, 1], weights.shape)
    named = {"feature_names": names}
    multiclass = lc.MulticlassClassifier(weights, bias, link="softmax", **named)
    models = {
        "multiclass": multiclass,
        "binary": lc.BinaryClassifier(weights[0], bias[0], link="logistic", **named),
        "multilabel": lc.MultilabelClassifier(weights, bias, link="logistic", **named),
    }
    methods = "predict", "decision_function", "depth", "predict_proba", "predict_log_proba"
    calls = {f"{k}.{name}": getattr(model, name) for k, model in models.items() for name in methods}
    objects = lc.MulticlassClassifier(weights, bias, classes=["a", None, 3, (), 2.5], **named)
    calls |= {
        "binary.distance": models["binary"].distance,
        "objects.predict": objects.predict,
        "top_k": partial(multiclass.top_k, k=3),
        "top_k probabilities": partial(multiclass.top_k, k=2, probabilities=True),
        "top_k objects": partial(objects.top_k, k=2),
    }
    for function in (lc.scores, lc.predict, lc.distance):
        calls[function.__name__] = partial(function, weights=weights, bias=bias)
        calls[f"{function.__name__} binary"] = partial(function, weights=weights[0], bias=0.5)
    return calls


def assert_same(actual, expected, name=""):
    """The same shapes and types, the same labels, and values that differ by rounding at most."""
    assert isinstance(actual, tuple) == isinstance(expected, tuple), name
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, name)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
    if expected.dtype.kind == "f":
        info = np.finfo(expected.dtype)
        np.testing.assert_allclose(actual, expected, 16 * info.eps, info.tiny, err_msg=name)
    else:
        assert actual.tolist() == expected.tolist(), name


def assert_scores_like(X, dense, dtype=np.float64, names=None):
    """Every call gives for X what it gives for an ordinary array of the same small integers."""
    for name, call in every_call(dense.shape[-1], dtype, names).items():
        expected = call(dense)
        assert_same(call(X), expected, name)
        if isinstance(expected, np.ndarray):
            out = np.zeros_like(expected)
            assert call(X, out=out) is out, name
            assert_same(out, expected, name)


def peak_bytes(call):
    """What Python and NumPy allocate. Either run may meet an import or a table that grows."""
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        call()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return min(peaks)

"""The best k classes, in exact order."""

import numpy as np
import pytest

import exact
import fresh_process
import hard_inputs
import linclass as lc


def test_ties_across_vector_lanes(isa):
    scores = np.zeros(17, np.float32)
    scores[[3, 8, 16]] = 5
    for ties, best in (("first", [3, 8, 16, 0]), ("last", [16, 8, 3, 15])):
        model = lc.MulticlassClassifier(np.eye(17, dtype=np.float32), ties=ties)
        labels, values = model.top_k(scores, 4)
        assert (labels.tolist(), values.tolist()) == (best, [5, 5, 5, 0])
        assert (model.top_k(np.tile(scores, (33, 1)), 4)[0] == best).all()


@pytest.mark.parametrize("family", hard_inputs.FAMILIES)
@pytest.mark.parametrize("types", hard_inputs.TYPE_PAIRS[:2], ids=["float32", "float64"])
@pytest.mark.parametrize("shape", [(18, 9, 5), (6, 40, 30)])
def test_the_order_is_exact(isa, family, types, shape):
    X, weights, bias = hard_inputs.problem(family, shape, types)
    for ties in ("first", "last"):
        order = exact.order(X, weights, bias, ties=ties)
        model = lc.MulticlassClassifier(weights, bias, ties=ties)
        for k in (1, 3, shape[2] // 2, shape[2]):
            for rows in (X, np.asfortranarray(X)):
                labels, scores = model.top_k(rows, k)
                assert (labels == order[:, :k]).all()
                assert (scores[:, :-1] >= scores[:, 1:]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 3, 16, 17, 65, 300])
def test_scores_belong_to_their_labels(isa, threads, dtype, classes):
    X, weights, bias = hard_inputs.small_integers(300, 130, classes, dtype)
    all_scores = X @ weights.T + bias
    order = np.argsort(-all_scores, axis=1, kind="stable")
    model = lc.MulticlassClassifier(weights, bias)
    for k in {1, 2, min(5, classes), min(9, classes), classes}:
        labels, scores = model.top_k(X, k)
        assert (labels == order[:, :k]).all()
        assert (scores == np.take_along_axis(all_scores, labels, axis=1)).all()
        assert scores.dtype == dtype


@pytest.mark.parametrize("link", ["softmax", "ovr", "modified_huber"])
@pytest.mark.parametrize("classes", [4, 150])
def test_probabilities_are_over_all_classes(isa, link, classes):
    rng = np.random.default_rng(classes)
    X, weights = rng.normal(size=(80, 130)), rng.normal(size=(classes, 130)) / 4
    model = lc.MulticlassClassifier(weights, link=link)
    labels, probabilities = model.top_k(X, 3, probabilities=True)
    assert (labels == exact.order(X, weights, k=3)).all()
    expected = np.take_along_axis(model.predict_proba(X), labels, axis=1)
    np.testing.assert_allclose(probabilities, expected, rtol=1e-12)


def test_saturated_probabilities_do_not_decide_the_order(isa):
    model = lc.MulticlassClassifier(np.eye(3), link="ovr", classes=["a", "b", "c"])
    labels, probabilities = model.top_k([100, 300, 200], 3, probabilities=True)
    assert labels.tolist() == ["b", "c", "a"]
    np.testing.assert_allclose(probabilities, 1 / 3)


def test_classes_that_cannot_win_come_last(isa):
    model = lc.MulticlassClassifier(np.eye(3), [-np.inf, 0, 0], link="softmax")
    labels, scores = model.top_k([9, 1, 2], 3)
    assert (labels.tolist(), scores.tolist()) == ([2, 1, 0], [2, 1, -np.inf])
    assert model.top_k([9, 1, 2], 3, probabilities=True)[1][2] == 0


def test_refusals():
    model = lc.MulticlassClassifier(np.eye(3))
    for k in (0, -1, 4, 2**70):
        with pytest.raises(ValueError, match="k must be from 1 to the 3 classes"):
            model.top_k([1, 2, 3], k)
    with pytest.raises(TypeError, match="integer"):
        model.top_k([1, 2, 3], 2.0)
    with pytest.raises(ValueError, match="no link"):
        model.top_k([1, 2, 3], 2, probabilities=True)
    with pytest.raises(ValueError, match="NaN or infinity in row 1"):
        model.top_k([[1, 2, 3], [1, np.nan, 3]], 2)


@fresh_process.linux_only
def test_the_matrix_of_scores_is_never_built():
    code = """
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        rng = np.random.default_rng(0)
        model = lc.MulticlassClassifier(rng.random((2000, 4), np.float32), link="softmax")
        X = rng.random((20_000, 4), np.float32) - 0.5
        before = peak()
        model.top_k(X, 3), model.top_k(X, 3, probabilities=True)
        print(peak() - before)
    """
    kibibytes = int(fresh_process.run(fresh_process.IMPORTS, code, LINCLASS_NUM_THREADS="2"))
    assert kibibytes < 16_000  # of 156,000

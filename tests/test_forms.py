"""Equivalent ways to write a model."""

import numpy as np
import pytest

import linclass as lc

both_rules = pytest.mark.parametrize("ties", ["first", "last"])


def whole_numbers(classes, features=3):
    """Weights, biases and rows that tie often, and that subtraction does not round."""
    rng = np.random.default_rng(classes)
    sizes = (classes, features), classes, (500, features)
    return [rng.integers(-3, 4, size).astype(np.float32) for size in sizes]


def test_parameter_counts():
    model = lc.MulticlassClassifier(*whole_numbers(5)[:2])
    assert model.n_parameters == 5 * 4
    assert sum(part.size for part in model.reduced_parameters()) == 4 * 4
    assert lc.BinaryClassifier([1, 2, 3]).n_parameters == 4


@both_rules
def test_adding_one_affine_function_changes_no_label(ties):
    weights, bias, X = whole_numbers(6)
    model = lc.MulticlassClassifier(weights, bias, ties=ties)
    shifted = lc.MulticlassClassifier(weights + np.float32([1e6, -77, 5]), bias - 999, ties=ties)
    np.testing.assert_array_equal(shifted.predict(X), model.predict(X))
    np.testing.assert_array_equal(shifted.reduced().weights, model.reduced().weights)
    np.testing.assert_array_equal(shifted.reduced().bias, model.reduced().bias)


@both_rules
def test_the_reduced_form_is_the_same_classifier(ties):
    weights, bias, X = whole_numbers(4)
    options = {"classes": list("dcba"), "ties": ties, "link": "softmax", "feature_names": [*"xyz"]}
    model = lc.MulticlassClassifier(weights, bias, **options)
    rebuilt = lc.MulticlassClassifier.from_reduced(*model.reduced_parameters(), **options)
    for form in (model.reduced(), rebuilt):
        assert form.weights.dtype == np.float64
        assert form.feature_names == ("x", "y", "z")
        assert not form.decision_function(X)[:, -1].any()
        np.testing.assert_array_equal(form.predict(X), model.predict(X))
        np.testing.assert_allclose(form.predict_proba(X), model.predict_proba(X), rtol=1e-5)


def test_float32_is_subtracted_in_float64():
    model = lc.MulticlassClassifier(np.float32([[1], [2**-40]]))
    assert model.reduced().weights[0, 0] == model.to_binary(0).weights[0] == 1 - 2**-40


def test_a_rounded_difference_moves_a_row_on_the_boundary_but_not_its_side():
    model = lc.MulticlassClassifier([[1.0], [2.0**-60]], [-1, 0])
    assert (model.predict([1]), model.reduced().predict([1])) == (1, 0)
    assert model.boundary(0, 1).side([1]) == -1
    assert model.region(1).contains([1])


@pytest.mark.parametrize("link", ["ovr", "modified_huber"])
def test_links_that_subtraction_would_change_are_dropped(link):
    model = lc.MulticlassClassifier([[1], [2]], link=link)
    assert model.reduced().link is model.to_binary().link is None
    assert lc.BinaryClassifier([1], link="modified_huber").to_multiclass().link is None


def test_a_class_that_cannot_win_is_left_out_of_the_reduction():
    model = lc.MulticlassClassifier([[1], [2], [3], [4]], [-np.inf, 5, 1, -np.inf])
    assert model.reduced().bias.tolist() == [-np.inf, 4, 0, -np.inf]
    assert model.reduced().predict([[3], [5]]).tolist() == [1, 2]
    with pytest.raises(ValueError, match="last class, 3, has a bias of -inf"):
        model.reduced_parameters()


@pytest.mark.parametrize(
    ("weights", "bias"), [([[1e308], [-1e308]], 0), ([[1], [2]], [-1e308, 1e308])]
)
def test_a_difference_that_overflows_is_refused(weights, bias):
    model = lc.MulticlassClassifier(weights, bias)
    for convert in (model.reduced, model.reduced_parameters, model.to_binary):
        with pytest.raises(ValueError, match="overflows float64"):
            convert()


def test_one_class_has_no_reduced_parameters():
    weights, bias = lc.MulticlassClassifier([[1, 2]], classes=["a"]).reduced_parameters()
    assert (weights.shape, bias.shape) == ((0, 2), (0,))
    assert lc.MulticlassClassifier.from_reduced(weights, bias, classes=["a"]).predict([1, 1]) == "a"


def test_from_reduced_keeps_float32_and_checks_shapes():
    from_reduced = lc.MulticlassClassifier.from_reduced
    assert from_reduced(np.ones((2, 3), np.float32)).weights.dtype == np.float32
    with pytest.raises(ValueError, match=r"\(classes - 1, features\), got \(3,\)"):
        from_reduced([1, 2, 3])
    with pytest.raises(ValueError, match=r"bias has shape \(3,\)"):
        from_reduced(np.ones((2, 3)), [1, 2, 3])


@both_rules
@pytest.mark.parametrize("classes", [["no", "yes"], [None, (1, 2)]], ids=["text", "objects"])
@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_to_binary_and_back(ties, classes, positive):
    weights, bias, X = whole_numbers(2)
    model = lc.MulticlassClassifier(
        weights, bias, classes=classes, ties=ties, link="softmax", feature_names=[*"xyz"]
    )
    binary = model.to_binary(positive=classes[positive])
    assert binary.classes[1] == classes[positive]
    assert (binary.decision_function(X) == 0).any()
    np.testing.assert_array_equal(binary.weights, weights[positive] - weights[1 - positive])
    expected = model.predict_proba(X)[:, positive]
    for form in (binary, binary.to_multiclass()):
        assert form.feature_names == model.feature_names
        assert form.predict(X).tolist() == model.predict(X).tolist()
        np.testing.assert_allclose(form.predict_proba(X)[:, 1], expected, rtol=1e-5)


def test_to_binary_says_what_it_needs():
    with pytest.raises(ValueError, match="needs two classes, but the model has 3"):
        lc.MulticlassClassifier(np.eye(3)).to_binary()
    model = lc.MulticlassClassifier(np.eye(2), [-np.inf, 0], classes=["a", "b"])
    with pytest.raises(ValueError, match="pass positive='a'"):
        model.to_binary()
    assert model.to_binary("a").to_multiclass().predict([9, 0]) == "b"

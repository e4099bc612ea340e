"""Hyperplanes and regions: their parameters, and exact sides."""

import itertools
import pickle

import numpy as np
import pytest

import exact
import linclass as lc

both_rules = pytest.mark.parametrize("ties", ["first", "last"])


def hard_rows(ties, dtype):
    """A model with two identical classes, and rows on and off its boundaries."""
    rng = np.random.default_rng(0)
    weights = (rng.normal(size=(5, 3)) * [[1], [1e-3], [1], [1], [1]]).astype(dtype)
    weights[4] = weights[2]
    model = lc.MulticlassClassifier(weights, [0.1, 0.1, 0.1, -0.3, 0.1], ties=ties)
    X = rng.normal(size=(200, 3)).astype(dtype)
    return model, np.concatenate([X, model.nearest_boundary(X)[2], 0 * X[:1]])


@pytest.mark.parametrize("scale", [1, 2, 1e200, 1e-200])
def test_distance_and_projection_do_not_depend_on_scale(isa, scale):
    normal, offset = np.array([3.0, 4.0]) * scale, -5.0 * scale
    for plane in (
        lc.Hyperplane(normal, offset),
        lc.BinaryClassifier(normal, offset).boundary(),
        lc.MulticlassClassifier([2 * normal, normal], [2 * offset, offset]).boundary(0, 1),
    ):
        assert (plane.normal.tolist(), plane.offset) == (normal.tolist(), offset)
        np.testing.assert_allclose(plane.distance([[3, 4], [0, 0]]), [4, -1])
        np.testing.assert_allclose(plane.project([[3, 4], [0, 0]]), [[0.6, 0.8]] * 2)
        assert plane.side([[3, 4], [0, 0]]).tolist() == [1, -1]


@both_rules
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sides_are_exact_and_follow_the_tie_rule(isa, ties, dtype):
    model, X = hard_rows(ties, dtype)
    scores = exact.scores(X, model.weights, model.bias)
    for i, j in itertools.permutations(range(4), 2):
        plane = model.boundary(i, j)
        signs = np.sign(scores[:, i] - scores[:, j]).astype(int)
        on_a_tie = 1 if (i < j) == (ties == "first") else -1
        assert plane.ties == ("positive" if on_a_tie == 1 else "negative")
        np.testing.assert_array_equal(plane.side(X), np.where(signs, signs, on_a_tie))
        np.testing.assert_array_equal(np.sign(plane.distance(X)), signs)
        np.testing.assert_array_equal(np.signbit(plane.distance(X)), signs < 0)


def test_a_distance_too_small_for_its_type_keeps_its_sign(isa):
    plane = lc.MulticlassClassifier([[1, 1e-300], [0, 0]]).boundary(0, 1)
    assert np.sign(plane.distance([[0, 1e-300], [0, -1e-300]])).tolist() == [1, -1]


def test_a_normal_that_would_overflow_is_halved():
    model = lc.MulticlassClassifier([[1e308], [-1e308], [0]], [0, 1e308, 0])
    plane, region = model.boundary(0, 1), model.region(0)
    assert (plane.normal.tolist(), plane.offset) == ([1e308], -5e307)
    assert (region.A.tolist(), region.b.tolist()) == ([[-1e308], [-1e308]], [-5e307, 0])


def test_side_and_distance_write_to_out():
    plane = lc.MulticlassClassifier([[2.0], [0.0]]).boundary(0, 1)
    sides, distances = np.empty(2, np.int64), np.empty(2)
    assert plane.side([[3], [-1]], out=sides) is sides
    assert plane.distance([[3], [-1]], out=distances) is distances
    assert (sides.tolist(), distances.tolist()) == ([1, -1], [3, -1])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda m: m.boundary("a", "b"), "'a' and 'b' have no boundary.* same weight vector"),
        (lambda m: m.boundary("a", "c"), "no boundary.* -inf"),
        (lambda m: m.boundary("a", "a"), "'a' twice"),
        (lambda m: lc.BinaryClassifier([0, 0], 1).boundary(), "weights are all zero"),
        (lambda m: lc.BinaryClassifier([1, 0], -np.inf).boundary(), "-inf"),
        (lambda m: lc.Hyperplane([0, 0], 1), "not all zero"),
    ],
)
def test_missing_boundaries_say_why(make, message):
    model = lc.MulticlassClassifier([[1], [1], [2]], [0, 1, -np.inf], classes=list("abc"))
    with pytest.raises(ValueError, match=message):
        make(model)


@pytest.mark.parametrize("classes", [["a", "b"], [5, 7], [None, (1, 2)]], ids=str)
@pytest.mark.parametrize("label", ["z", 0, ("a", "b"), [5, 7], np.array([5, 7]), 2**70], ids=str)
def test_an_unknown_label_gets_the_known_ones(classes, label):
    model = lc.MulticlassClassifier(np.eye(2), classes=classes)
    for call in (model.region, model.to_binary, lambda i: model.boundary(i, classes[0])):
        with pytest.raises(ValueError, match="unknown label") as error:
            call(label)
        assert str(error.value).endswith(f"the classes are {classes[0]!r}, {classes[1]!r}")


def test_a_long_list_of_labels_is_cut():
    with pytest.raises(ValueError, match=r"are 0, 1, .*49, \.\.\. \(10000 in all\)$"):
        lc.MulticlassClassifier(np.ones((10_000, 1))).region(-1)


@both_rules
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_regions_cover_the_space_once_and_agree_with_predict(isa, ties, dtype):
    model, X = hard_rows(ties, dtype)
    inside = np.column_stack([model.region(label).contains(X) for label in model.classes])
    labels = exact.labels(X, model.weights, model.bias, ties)
    np.testing.assert_array_equal(inside, labels[:, None] == model.classes)
    np.testing.assert_array_equal(model.predict(X), labels)


@both_rules
def test_regions_are_their_half_spaces_and_are_convex(ties):
    rng = np.random.default_rng(1)
    model = lc.MulticlassClassifier(rng.integers(-2, 3, (7, 3)), rng.integers(-2, 3, 7), ties=ties)
    X = rng.integers(-4, 5, (3000, 3))
    for label in model.classes:
        region = model.region(label)
        heights = X @ region.A.T
        holds = np.where(region.strict, heights < region.b, heights <= region.b).all(axis=1)
        np.testing.assert_array_equal(region.contains(X), holds)
        assert region.rivals.tolist() == [other for other in range(7) if other != label]
        share = rng.integers(0, 9, (holds.sum(), 1)) / 8
        assert region.contains(share * X[holds] + (1 - share) * rng.permutation(X[holds])).all()


def test_a_class_that_cannot_win_bounds_nothing_and_holds_nothing():
    model = lc.MulticlassClassifier([[1], [2], [3]], [0, -np.inf, 0])
    assert (model.region(0).rivals.tolist(), model.region(0).A.tolist()) == ([2], [[2]])
    assert model.region(1).b.tolist() == [-np.inf] * 2
    assert not model.region(1).contains([[-1], [0], [1]]).any()


def test_one_class_has_the_whole_space():
    region = lc.MulticlassClassifier([[1, 2]], classes=["only"]).region("only")
    assert (region.A.shape, region.b.shape) == ((0, 2), (0,))
    assert region.contains([-1e300, 4])


@pytest.mark.parametrize(
    "classes",
    [[None, (1, 2)], [False, True], [b"a", b"bc"], np.array(["2020", "2021"], "datetime64[ns]")],
    ids=["objects", "bool", "bytes", "dates"],
)
def test_labels_of_any_type(classes):
    for model in (
        lc.MulticlassClassifier([[0], [1]], classes=classes),
        lc.BinaryClassifier([1], classes=classes),
    ):
        region = model.region(classes[1])
        assert region.label == classes[1]
        assert region.contains([[-1], [1]]).tolist() == [False, True]
        assert region.contains([1])
        assert list(model.nearest_boundary([[1], [-1]])[0]) == list(classes)
        assert model.nearest_boundary([-1])[0] == classes[1]


def test_they_are_read_only_and_can_be_pickled():
    model, X = hard_rows("last", np.float64)
    plane, region = pickle.loads(pickle.dumps((model.boundary(0, 1), model.region(1))))
    np.testing.assert_array_equal(plane.side(X), model.boundary(0, 1).side(X))
    np.testing.assert_array_equal(region.contains(X), model.predict(X) == 1)
    assert not any(array.flags.writeable for array in (plane.normal, region.A, region.b))
    assert repr(region) == "ConvexRegion(label=1, half_spaces=4, n_features=3)"
    assert repr(lc.Hyperplane([3, 4], -5)) == "Hyperplane([3., 4.], -5.0, ties='positive')"


def test_underflow_is_no_error_where_numpy_raises():
    tiny = np.float32([[1e-45, 0]])
    with np.errstate(all="raise"):
        for model in (lc.MulticlassClassifier(np.eye(2, dtype=dtype)) for dtype in "fd"):
            assert model.nearest_boundary(tiny)[0] == 1
            assert model.boundary(0, 1).project([5e-324, 0]).max() <= 5e-324
        halved = lc.MulticlassClassifier([[1.7e308, 0], [-1.7e308, 5e-324]]).region(0).A
        assert halved[0, 0] == -1.7e308

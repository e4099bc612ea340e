"""The model classes as objects: parameters, labels, immutability, printing and pickling."""

import copy
import enum
import gc
import pickle
import sys

import numpy as np
import pytest

import linclass as lc
from routes import assert_same

Colour = enum.Enum("Colour", "red green blue")
IDENTITY = np.eye(3)
X = IDENTITY[[2, 0, 1, 2]]


def test_multiclass_parameters():
    model = lc.MulticlassClassifier([[1, 2], [3, 4], [5, 6]], [7, 8, 9])
    assert model.weights.dtype == model.bias.dtype == np.float64
    assert model.weights.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert model.bias.tolist() == [7, 8, 9]
    assert model.classes.tolist() == [0, 1, 2]
    assert (model.n_features, model.n_classes, model.n_parameters) == (2, 3, 9)
    assert (model.ties, model.link, model.feature_names) == ("first", None, None)


@pytest.mark.parametrize("shape", [(3,), (1, 3)])
def test_binary_parameters(shape):
    model = lc.BinaryClassifier(np.float32([1, 2, 3]).reshape(shape), [0.5])
    assert model.weights.dtype == model.bias.dtype == np.float32
    assert (model.weights.tolist(), model.bias, model.classes.tolist()) == ([1, 2, 3], 0.5, [-1, 1])
    assert (model.n_features, model.n_classes, model.n_parameters) == (3, 2, 4)
    assert (model.ties, model.threshold, model.score_threshold) == ("positive", 0, None)


def test_a_bias_is_never_rounded():
    model = lc.BinaryClassifier(np.float32([1]), -0.1)
    assert (model.bias, model.bias.dtype) == (-0.1, np.float64)
    assert model.predict([0.1]) == 1  # float32 would round the bias to below -0.1.


@pytest.mark.parametrize("make", [int, np.uint64, lambda n: [n, 0.5], lambda n: np.array([0, n])])
def test_an_integer_bias_or_threshold_is_exact_or_refused(make):
    weights = np.eye(2)
    for call in (
        lambda value: lc.MultilabelClassifier(weights, value).bias,
        lambda value: lc.MultilabelClassifier(weights, score_threshold=value).threshold,
        lambda value: lc.scores(np.zeros(2), weights, value),
    ):
        assert 2**53 + 2 in call(make(2**53 + 2)).tolist()
        for rounded in (2**53 + 1, 2**63 - 1):
            with pytest.raises(ValueError, match=f"integer {rounded}, which float64 cannot hold"):
                call(make(rounded))


def test_one_row_of_weights_needs_one_label():
    for weights in ([1, 2], [[1, 2]]):
        with pytest.raises(ValueError, match="BinaryClassifier"):
            lc.MulticlassClassifier(weights)
    with pytest.raises(ValueError, match="MulticlassClassifier"):
        lc.BinaryClassifier(IDENTITY)
    assert lc.MulticlassClassifier([[1, 2]], classes=["only"]).predict([-5, 0]) == "only"
    assert lc.MulticlassClassifier([[1, 2]], classes=iter([7])).predict([-5, 0]) == 7


def test_feature_names_from_an_enumeration_are_its_values():
    columns = enum.Enum("Column", {"AGE": "age", "PAY": "pay"}, type=str)
    assert lc.BinaryClassifier([1, 2], feature_names=columns).feature_names == ("age", "pay")


LABELS = [
    ["cat", "", "ünïcödé 模型"],
    [b"a", b"bc", b"d\0"],
    [30, -10, 20],
    [2**63, 2**63 + 1, -1],
    [2**80, 0, 1],
    [0.5, -np.inf, 2.0],
    [1, "1", None],
    [1, 2.5, 2**53 + 1],
    [(0, 1), (1, 0), (1, 1)],
    [[1], [2], {"a": 3}],
    list(Colour),
    *(np.array([5, 3, 9], dtype) for dtype in ("i1", "u2", "f2", "f4", ">i4", ">i8", "c16", "S3")),
    np.array(["2020-01-01", "1970-01-01", "2030-06-01"], "datetime64[D]"),
    np.array([(1, 2.0), (1, 3.0), (0, 0.0)], "i1, f8"),
    np.array(["a", "x", "b", "x", "c"])[::2],
]


@pytest.mark.parametrize("classes", LABELS, ids=str)
def test_labels_of_any_type_come_back_as_given(classes):
    plain = classes.tolist() if isinstance(classes, np.ndarray) else classes
    multiclass = lc.MulticlassClassifier(IDENTITY, classes=classes)
    binary = lc.BinaryClassifier([-1, 1, 1], classes=classes[:2])
    for model, indices in [(multiclass, [2, 0, 1, 2]), (binary, [1, 0, 1, 1])]:
        expected = [plain[index] for index in indices]
        for each in (model, pickle.loads(pickle.dumps(model))):
            labels = each.predict(X)
            assert labels.dtype == each.classes.dtype
            assert labels.tolist() == expected
            assert list(map(type, labels.tolist())) == list(map(type, expected))
        assert model.predict(X[1]) == model.classes[0]
        assert model.predict(X[:0]).shape == (0,)
        out = np.empty(4, model.classes.dtype)
        assert model.predict(X, out=out) is out
        assert out.tolist() == expected


def test_object_labels_are_counted_and_their_out_is_checked():
    label = object()
    model = lc.MulticlassClassifier(IDENTITY, classes=[1, "b", label])
    before = sys.getrefcount(label)
    labels = model.predict(X)
    assert sys.getrefcount(label) == before + 2
    del labels
    assert sys.getrefcount(label) == before
    with pytest.raises(TypeError, match="dtype"):
        model.predict(X, out=np.empty(4, np.int64))
    with pytest.raises(ValueError, match="shape"):
        model.predict(X, out=np.empty(5, object))


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"classes": ["a", "b", "a"]}, ValueError, "duplicate label 'a'"),
        ({"classes": [1, 1.0, 2]}, ValueError, "duplicate"),
        ({"classes": [[1], [2], [1]]}, ValueError, r"duplicate label \[1\]"),
        ({"classes": [0, 1, np.nan]}, ValueError, "NaN"),
        ({"classes": [0, 1, np.float32("nan")]}, ValueError, "NaN"),
        ({"classes": np.array([0, 1, "NaT"], "m8[s]")}, ValueError, "NaT"),
        ({"classes": np.ma.array([0, 1, 2], mask=[0, 1, 0])}, TypeError, "masked"),
        ({"classes": list(np.eye(3))}, TypeError, "array as a label"),
        ({"classes": [0, 1]}, ValueError, r"\(2,\).*3 labels"),
        ({"classes": np.eye(3)}, ValueError, r"\(3, 3\)"),
        ({"classes": "abc"}, TypeError, "sequence, got str"),
        ({"classes": {1, 2, 3}}, TypeError, "sequence, got set"),
        ({"ties": "positive"}, ValueError, "'first', 'last'"),
        ({"link": "logistic"}, ValueError, "'softmax'"),
        ({"feature_names": ["a", "b"]}, ValueError, "2 feature_names for 3"),
        ({"feature_names": ["a", "b", "b"]}, ValueError, "duplicate name 'b'"),
        ({"feature_names": ["a", "b", 3]}, TypeError, "strings"),
    ],
)
def test_bad_options(options, error, cause):
    with pytest.raises(error, match=cause):
        lc.MulticlassClassifier(IDENTITY, **options)


def test_a_model_keeps_its_own_copies():
    weights, bias, classes = np.eye(3, dtype=np.float32), np.zeros(3), np.array([4, 5, 6])
    model = lc.MulticlassClassifier(weights, bias, classes=classes)
    weights[:], bias[0], classes[:] = 0, 9, 0
    for rows in (X.astype(np.float32), X):
        assert_same(model.predict(rows), [6, 4, 5, 6])
    assert (model.bias.tolist(), model.classes.tolist()) == ([0, 0, 0], [4, 5, 6])


@pytest.mark.parametrize("model", [lc.MulticlassClassifier(IDENTITY), lc.BinaryClassifier([1, 2])])
def test_a_model_cannot_be_changed(model):
    for name in ("weights", "bias", "classes", "ties", "link", "n_features", "anything_else"):
        with pytest.raises(AttributeError):
            setattr(model, name, 1)
    for array in filter(np.ndim, (model.weights, model.bias, model.classes)):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_weights_outlive_their_model():
    weights = lc.MulticlassClassifier(np.ones((300, 300))).weights
    gc.collect()
    lc.MulticlassClassifier(np.zeros((300, 300)))
    assert weights.sum() == 300 * 300


def test_calls_leak_no_references():
    model = lc.MulticlassClassifier(IDENTITY, classes=["a", "b", "c"])
    out, bad = np.empty((4, 3)), np.full(3, np.nan)
    watched = X, IDENTITY, out, bad, model.classes.dtype
    before = list(map(sys.getrefcount, watched))
    for _ in range(20):
        model.predict(X), model.predict(X[0]), lc.scores(X, IDENTITY, out=out)
        with pytest.raises(ValueError, match="NaN"):
            model.predict(bad)
        with pytest.raises(TypeError, match="dtype"):
            model.predict(X, out=out)
    gc.collect()
    assert list(map(sys.getrefcount, watched)) == before


def test_repr():
    assert repr(lc.MulticlassClassifier(IDENTITY, classes=list("abc"), link="softmax")) == (
        "MulticlassClassifier(n_features=3, classes=['a', 'b', 'c'], dtype=float64, "
        "ties='first', link='softmax')"
    )
    assert repr(lc.BinaryClassifier(np.float32([1, 2]), score_threshold=0.5)) == (
        "BinaryClassifier(n_features=2, classes=[-1, 1], dtype=float32, ties='positive', "
        "score_threshold=0.5)"
    )
    assert "[0, 1, 2, 3, 4, ... 1000 in all]" in repr(lc.MulticlassClassifier(np.ones((1000, 2))))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_decides_alike(clone):
    for model in (
        lc.MulticlassClassifier(np.ones((2, 3), np.float32), [0.1, 0.1], ties="last"),
        lc.BinaryClassifier([1, 0, 2], ties="negative", score_threshold=1),
    ):
        twin = clone(model)
        assert repr(twin) == repr(model)
        assert_same(twin.predict(X), model.predict(X))
        assert_same(twin.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize("classes", [None, [None, "yes"]])
def test_a_second_init_changes_nothing(classes):
    for model, options in (
        (lc.MulticlassClassifier(IDENTITY[:2], classes=classes), {"ties": "last"}),
        (lc.BinaryClassifier([1, 0, -1], classes=classes), {"score_threshold": 5}),
    ):
        before = pickle.dumps(model)
        with pytest.raises(TypeError, match="immutable"):
            model.__init__(-model.weights, **options)
        assert pickle.dumps(model) == before


class Abstaining(lc.BinaryClassifier):
    __slots__ = ("__dict__", "margin")

    def __init__(self, margin):
        super().__init__([1, 0, -1], score_threshold=0.25)
        self.margin, self.notes = margin, ["checked"]

    def predict(self, X):
        return super().predict(X) * (self.depth(X) > self.margin)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_of_a_subclass_keeps_its_type_and_attributes(clone):
    twin = clone(Abstaining(0.5))
    assert (type(twin), twin.margin, twin.notes) == (Abstaining, 0.5, ["checked"])
    assert_same(twin.predict(X), [-1, 1, 0, -1])

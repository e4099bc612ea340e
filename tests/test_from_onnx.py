"""from_onnx against ONNX Runtime, on graphs that skl2onnx and PyTorch write."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")
pytest.importorskip("skl2onnx")

import onnx
import onnxruntime
import skl2onnx
from onnx import helper, numpy_helper
from sklearn import decomposition, naive_bayes, preprocessing, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import linclass as lc
from trained import assert_same_labels, damaged_copies, wine, wine_tags

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::DeprecationWarning",
    "ignore::FutureWarning",
)
onnxruntime.disable_telemetry_events()


def short(value):
    return " ".join(str(value).split())[:70]


def sgd(loss):
    return SGDClassifier(loss=loss, alpha=0.01, random_state=0)


def run(graph, X):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feed = X if isinstance(X, dict) else {session.get_inputs()[0].name: X}
    return [
        np.array([list(row.values()) for row in each]) if isinstance(each[0], dict) else each
        for each in session.run(None, feed)
    ]


def assert_imports(graph, X, has_link, tolerance=1e-5):
    model = lc.from_onnx(graph)
    labels, probabilities = run(graph, X)
    assert_same_labels(model, X, labels, tolerance)
    assert (model.link is not None) == has_link
    if has_link:
        np.testing.assert_allclose(model.predict_proba(X), probabilities, rtol=0, atol=tolerance)
    return model


def convert(estimator, X, y, zipmap=False):
    estimator = clone(estimator).fit(X, y)
    last = estimator[-1] if hasattr(estimator, "steps") else estimator
    has_option = not isinstance(last, svm.LinearSVC | RidgeClassifier)
    return skl2onnx.to_onnx(estimator, X[:1], options={"zipmap": zipmap} if has_option else None)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5),
        svm.LinearSVC(),
        RidgeClassifier(),
        Perceptron(),
        sgd("hinge"),
        sgd("log_loss"),
        naive_bayes.MultinomialNB(),
        naive_bayes.ComplementNB(),
        naive_bayes.BernoulliNB(binarize=None),
        OneVsRestClassifier(LogisticRegression()),
        OneVsRestClassifier(svm.LinearSVC()),
        OneVsRestClassifier(naive_bayes.MultinomialNB()),
        CalibratedClassifierCV(svm.LinearSVC(), ensemble=False, cv=2),
    ],
    ids=short,
)
def test_skl2onnx_classifiers(estimator, n_classes):
    X, y = wine(n_classes, "strings")
    X = X.astype(np.float32)
    assert_imports(convert(estimator, X, y), X, hasattr(estimator, "predict_proba"))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5),
        OneVsRestClassifier(LogisticRegression()),
        sgd("log_loss"),
        naive_bayes.MultinomialNB(),
    ],
    ids=short,
)
def test_float64_graphs(estimator, n_classes):
    X, y = wine(n_classes)
    assert assert_imports(convert(estimator, X, y), X, True, 1e-6).weights.dtype == np.float64


@pytest.mark.parametrize("labels", ["integers", "strings", "booleans"])
@pytest.mark.parametrize("estimator", [LogisticRegression(), sgd("modified_huber")], ids=short)
def test_a_file_with_zipmap(estimator, labels, tmp_path):
    X, y = wine(2, labels)
    X = X.astype(np.float32)
    graph = convert(estimator, X, y, zipmap=True)
    onnx.save(graph, tmp_path / "modèle_模型.onnx")
    model = lc.from_onnx(tmp_path / "modèle_模型.onnx")
    assert isinstance(model, lc.BinaryClassifier)
    assert model.weights.dtype == np.float32
    assert_same_labels(model, X, run(graph, X)[0], 1e-5)
    expected = run(convert(estimator, X, y), X)[1]
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kind", [LogisticRegression, Perceptron, svm.LinearSVC])
def test_scores_of_exactly_zero(kind, n_classes):
    X, y = wine(n_classes)
    graph = convert(kind(fit_intercept=False), X.astype(np.float32), y)
    empty = np.zeros((1, 13), np.float32)
    assert lc.from_onnx(graph).predict(empty) == run(graph, empty)[0] == -3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pipeline_folds_in_float64(dtype):
    X, y = wine(raw=True)
    X = X.astype(dtype)
    pipeline = make_pipeline(
        ColumnTransformer(
            [("scale", preprocessing.StandardScaler(), [12, 0, 4])], remainder="passthrough"
        ),
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        decomposition.PCA(8, whiten=True),
        decomposition.TruncatedSVD(6, random_state=0),
        SelectKBest(k=4),
        LogisticRegression(),
    )
    assert assert_imports(convert(pipeline, X, y), X, True).weights.dtype == np.float64


def test_an_input_for_each_column_gives_feature_names():
    pandas = pytest.importorskip("pandas")
    X, y = wine()
    frame = pandas.DataFrame(X[:, :3].astype(np.float32), columns=["alcohol", "acid", "ash"])
    scale = ColumnTransformer(
        [("scale", preprocessing.StandardScaler(), ["ash", "alcohol", "acid"])]
    )
    graph = convert(make_pipeline(scale, LogisticRegression()), frame, y)
    model = lc.from_onnx(graph)
    assert model.feature_names == ("alcohol", "acid", "ash")
    labels, _ = run(graph, {name: frame[[name]].to_numpy() for name in frame})
    assert_same_labels(model, frame.to_numpy(), labels, 1e-5)


@pytest.mark.parametrize(
    "estimator", [OneVsRestClassifier(LogisticRegression()), RidgeClassifier()], ids=short
)
def test_multilabel(estimator):
    X, tags = wine_tags()
    X = X.astype(np.float32)
    model = assert_imports(convert(estimator, X, tags), X, hasattr(estimator, "predict_proba"))
    assert isinstance(model, lc.MultilabelClassifier)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (DecisionTreeClassifier(), "TreeEnsembleClassifier"),
        (svm.SVC(kernel="linear"), "SVMClassifier"),
        (MLPClassifier(4, max_iter=2), "Relu"),
        (MLPClassifier(4, activation="logistic", max_iter=2), r"\(MatMul\): on sigmoids"),
        (naive_bayes.BernoulliNB(), r"\((Less|Cast|Add|Mul|MatMul)\)"),
        (sgd("modified_huber"), "tie over whole regions"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), r"\(Sum\)"),
        (make_pipeline(preprocessing.Normalizer(), LogisticRegression()), "ReduceSumSquare"),
        (make_pipeline(preprocessing.Normalizer("l1"), LogisticRegression()), r"\(Less\)"),
        (make_pipeline(preprocessing.MinMaxScaler((-1, 1), clip=True), Perceptron()), "clip"),
        (make_pipeline(preprocessing.Binarizer(), LogisticRegression()), "LinearClassifier"),
    ],
    ids=short,
)
def test_other_models_are_refused_by_node(estimator, message):
    X, y = wine()
    with pytest.raises(ValueError, match=message):
        lc.from_onnx(convert(estimator, X.astype(np.float32), y))


def test_a_tuned_threshold_is_not_dropped():
    X, y = wine(2)
    estimator = FixedThresholdClassifier(LogisticRegression(), threshold=0.8)
    with pytest.raises(ValueError, match=r"\(Gather\)"):
        lc.from_onnx(convert(estimator, X.astype(np.float32), y))


WEIGHTS = np.array([[1, -2, 0.5], [0.25, 1, -1], [2, 0, 1]], np.float32)


ML_OPERATORS = ("LinearClassifier", "Normalizer")


def graph_of(*nodes, outputs=("y",), shape=("n", 3), **constants):
    """A graph from x, with each node given as (operator, inputs, outputs, attributes)."""
    made = [
        helper.make_node(
            op, ins.split(), outs.split(), domain="ai.onnx.ml" * (op in ML_OPERATORS), **settings
        )
        for op, ins, outs, settings in nodes
    ]
    graph = helper.make_graph(
        made,
        "graph",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [
            helper.make_tensor_value_info(name, 7 if name == "label" else 1, [None])
            for name in outputs
        ],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"])
@pytest.mark.parametrize("rows", ["one", "opposite", "three"])
def test_linear_classifier_forms(rows, transform):
    weights = {"one": WEIGHTS[:1], "opposite": WEIGHTS[:1] * [[-1], [1]], "three": WEIGHTS}[rows]
    settings = {
        "coefficients": weights.ravel().tolist(),
        "intercepts": [0.0] * len(weights),
        "classlabels_ints": [9, 4, 6][: max(2, len(weights))],
        "post_transform": transform,
    }
    graph = graph_of(("LinearClassifier", "x", "label y", settings), outputs=("label", "y"))
    X = np.random.default_rng(0).normal(size=(100, 3)).astype(np.float32)
    has_link = (transform, rows) in [
        ("LOGISTIC", "one"),
        ("LOGISTIC", "opposite"),
        ("SOFTMAX", "opposite"),
        ("SOFTMAX", "three"),
    ]
    model = assert_imports(graph, X, has_link)
    assert model.predict(0 * X[:1]) == run(graph, 0 * X[:1])[0] == 9


def test_gemm_settings_and_the_last_of_equal_maxima():
    graph = graph_of(
        ("Gemm", "x w b", "s", {"alpha": 2.0, "beta": -0.5}),
        ("ArgMax", "s", "label", {"axis": 1, "keepdims": 0, "select_last_index": 1}),
        outputs=("label", "s"),
        w=WEIGHTS,
        b=np.float32([-2, -2, 4]),
    )
    X = np.random.default_rng(0).integers(-2, 3, (200, 3)).astype(np.float32)
    labels, scores = run(graph, X)
    assert (labels != scores.argmax(axis=1)).any()
    np.testing.assert_array_equal(lc.from_onnx(graph).predict(X), labels)
    np.testing.assert_array_equal(lc.from_onnx(graph).decision_function(X), scores)


@pytest.mark.parametrize("shape", [(3,), (1, 3), (2, 3)])
def test_a_fixed_batch_or_none(shape):
    graph = graph_of(("MatMul", "x w", "s", {}), ("Softmax", "s", "y", {}), shape=shape, w=WEIGHTS)
    X = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    np.testing.assert_allclose(lc.from_onnx(graph).predict_proba(X), run(graph, X)[0], atol=1e-6)


PRODUCT = ("MatMul", "x w", "s", {})


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([PRODUCT, ("Softmax", "s", "y", {"axis": 0})], r"\(Softmax\).*axis 0"),
        ([PRODUCT, ("ArgMax", "s", "y", {})], r"\(ArgMax\).*axis 0"),
        ([("Gemm", "x w", "y", {"transA": 1})], r"\(Gemm\).*transA"),
        ([("MatMul", "w x", "y", {})], r"\(MatMul\)"),
        ([PRODUCT, ("Mul", "s s", "y", {})], r"\(Mul\)"),
        ([PRODUCT, ("Div", "w s", "y", {})], r"\(Div\)"),
        ([PRODUCT, ("Add", "s w", "y", {})], r"\(Add\).*one row"),
        ([PRODUCT, ("Abs", "s", "y", {})], r"\(Abs\)"),
        ([PRODUCT, ("Cast", "s", "y", {"to": 7})], r"\(Cast\).*int64"),
        ([PRODUCT, ("Concat", "s s", "y", {"axis": 0})], r"\(Concat\)"),
        ([PRODUCT, ("Flatten", "s", "y", {"axis": 0})], r"\(Flatten\).*mixes the rows"),
        ([PRODUCT, ("Transpose", "s", "y", {})], r"\(Transpose\)"),
        ([("Normalizer", "x", "y", {"norm": "L1"})], r"\(Normalizer\): on linear scores"),
        ([("Normalizer", "x", "y", {"norm": "L2"})], r"\(Normalizer\): on linear scores"),
        ([PRODUCT, ("Equal", "s s", "y", {})], r"\(Equal\)"),
        ([PRODUCT, ("Greater", "s zero", "t", {}), ("Where", "t s x", "y", {})], r"\(Where\)"),
        ([PRODUCT, ("Exp", "s", "y", {})], "output 'y'"),
        ([("Shape", "x", "n", {}), ("Cast", "n", "y", {"to": 1})], "size of the batch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_operators_used_in_other_ways(nodes, message):
    with pytest.raises(ValueError, match=message):
        lc.from_onnx(graph_of(*nodes, w=WEIGHTS, zero=np.float32(0)))


def test_labels_and_probabilities_must_be_of_the_same_scores():
    nodes = PRODUCT, ("ArgMax", "s", "label", {"axis": 1}), ("Softmax", "x", "y", {})
    with pytest.raises(ValueError, match="different scores"):
        lc.from_onnx(graph_of(*nodes, outputs=("label", "y"), w=WEIGHTS))


def test_the_caller_describes_bare_scores():
    bare = graph_of(PRODUCT, outputs=("s",), w=WEIGHTS)
    model = lc.from_onnx(bare, classes=list("cab"), link="softmax", feature_names=list("xyz"))
    assert (model.predict([0, 1, 0]), model.link, model.feature_names[2]) == ("a", "softmax", "z")
    assert lc.from_onnx(bare, multilabel=True).predict([1, 0, 0]).tolist() == [True, False, True]
    softmax = graph_of(PRODUCT, ("Softmax", "s", "y", {}), w=WEIGHTS)
    with pytest.raises(ValueError, match="link is 'softmax'"):
        lc.from_onnx(softmax, link="ovr")
    with pytest.raises(ValueError, match="not multilabel"):
        lc.from_onnx(softmax, multilabel=True)


@pytest.mark.parametrize(("shape", "message"), [(("n", "d"), "number of"), (("n", 2**40), "limit")])
def test_input_of_unknown_or_huge_width(shape, message):
    with pytest.raises(ValueError, match=message):
        lc.from_onnx(graph_of(PRODUCT, outputs=("s",), shape=shape, w=WEIGHTS))


def test_damaged_files(tmp_path):
    X, y = wine()
    pipeline = make_pipeline(preprocessing.StandardScaler(), sgd("log_loss"))
    data = convert(pipeline, X.astype(np.float32), y).SerializeToString()
    path, refused = tmp_path / "damaged.onnx", 0
    for copy in [b"", data[: len(data) // 2], *damaged_copies(data, 300, seed=0)]:
        path.write_bytes(copy)
        try:
            model = lc.from_onnx(path)
        except ValueError as error:
            assert "damaged.onnx" in str(error)
            refused += 1
        else:
            assert np.isfinite(model.weights).all()
    assert refused > 200


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("head", "dynamo"),
    [
        *(
            (head, False)
            for head in ("bare", "argmax", "binary", "multilabel", "threshold", "view")
        ),
        ("image", False),
        ("image", True),
    ],
)
def test_pytorch_graphs(head, dynamo, tmp_path):
    torch = pytest.importorskip("torch")
    if dynamo:
        pytest.importorskip("onnxscript")
    torch.manual_seed(0)
    X = torch.tensor(wine()[0][:, :12] - 0.5, dtype=torch.float32)

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = torch.nn.BatchNorm1d(3, momentum=1.0)
            self.linear = torch.nn.Linear(12, 1 if head == "binary" else 3, bias=head != "bare")

        def forward(self, x):
            if head == "image":
                return self.linear(self.norm(x).flatten(1)).log_softmax(1)
            if head == "view":
                return self.linear(x.view(x.size(0), -1)).softmax(1)
            scores = self.linear((x - 0.1) / 2)
            if head == "threshold":
                return scores.sigmoid() > 0.51
            if head in ("binary", "multilabel"):
                return scores.sigmoid().squeeze(1) if head == "binary" else scores.sigmoid()
            return scores.argmax(1) if head == "argmax" else scores

    net, shaped = Net(), X.reshape(-1, 3, 4) if head in ("image", "view") else X
    net(shaped)  # gives the batch normalisation its statistics
    path = tmp_path / "net.onnx"
    batch = {"dynamic_shapes": ({0: "n"},)} if dynamo else {"dynamic_axes": {"x": {0: "n"}}}
    torch.onnx.export(
        net.eval(), (shaped[:2],), path, input_names=["x"], dynamo=dynamo, verbose=False, **batch
    )
    model, (expected,), rows = lc.from_onnx(path), run(onnx.load(path), shaped.numpy()), X.numpy()
    if head in ("argmax", "threshold"):
        assert_same_labels(model, rows, expected, 1e-5)
        return
    method = {"bare": "decision_function", "image": "predict_log_proba"}.get(head, "predict_proba")
    actual = getattr(model, method)(rows)
    np.testing.assert_allclose(actual[:, 1] if head == "binary" else actual, expected, atol=1e-5)

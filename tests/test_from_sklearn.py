"""from_sklearn against scikit-learn itself."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

pytest.importorskip("sklearn")

import scipy.sparse
from sklearn import decomposition, feature_selection, linear_model, naive_bayes, preprocessing, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier

import linclass as lc
from trained import LABELS, assert_same_labels, wine, wine_tags

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning"
)


def sgd(loss):
    return SGDClassifier(loss=loss, alpha=0.01, random_state=0)


def short(value):
    return " ".join(str(value).split())[:70]


def assert_imports(estimator, X, tolerance=1e-9, has_link=None):
    model = lc.from_sklearn(estimator)
    assert_same_labels(model, X, estimator.predict(X), tolerance)
    if hasattr(estimator, "decision_function"):
        expected = estimator.decision_function(X)
        limit = tolerance * np.abs(expected).max()
        np.testing.assert_allclose(model.decision_function(X), expected, rtol=0, atol=limit)
    assert (model.link is not None) == (
        hasattr(estimator, "predict_proba") if has_link is None else has_link
    )
    if model.link is not None:
        expected = estimator.predict_proba(X)
        np.testing.assert_allclose(model.predict_proba(X), expected, rtol=0, atol=tolerance)
    return model


CLASSIFIERS = [
    LogisticRegression(),
    LogisticRegression(fit_intercept=False),
    linear_model.LogisticRegressionCV(alphas=2, cv=2),
    LinearDiscriminantAnalysis(),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1),
    svm.LinearSVC(),
    svm.LinearSVC(fit_intercept=False),
    svm.LinearSVC(multi_class="crammer_singer", random_state=0),
    sgd("hinge"),
    sgd("log_loss"),
    sgd("modified_huber"),
    SGDClassifier(average=True, random_state=0),
    Perceptron(),
    RidgeClassifier(),
    RidgeClassifier(fit_intercept=False),
    linear_model.RidgeClassifierCV(),
    naive_bayes.MultinomialNB(),
    naive_bayes.ComplementNB(),
    naive_bayes.ComplementNB(norm=True),
    naive_bayes.BernoulliNB(binarize=None),
    OneVsRestClassifier(LogisticRegression()),
    OneVsRestClassifier(sgd("log_loss")),
    OneVsRestClassifier(svm.SVC(kernel="linear")),
    OneVsRestClassifier(naive_bayes.MultinomialNB()),
    OneVsRestClassifier(make_pipeline(StandardScaler(), LogisticRegression())),
    OneVsRestClassifier(CalibratedClassifierCV(svm.LinearSVC(), ensemble=False, cv=2)),
    OneVsRestClassifier(FixedThresholdClassifier(LogisticRegression(), threshold=0.9)),
    GridSearchCV(LogisticRegression(), {"alpha": [100, 0.1]}, cv=2),
    RandomizedSearchCV(svm.LinearSVC(), {"C": [0.01, 10]}, n_iter=2, cv=2, random_state=0),
    HalvingGridSearchCV(RidgeClassifier(), {"alpha": [0.1, 10]}, cv=2, random_state=0),
    CalibratedClassifierCV(svm.LinearSVC(), ensemble=False, cv=2),
    CalibratedClassifierCV(svm.LinearSVC(), ensemble=False, cv=2, method="temperature"),
    feature_selection.RFE(LogisticRegression(), step=4),
]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=short)
def test_classifiers(estimator, n_classes):
    X, y = wine(n_classes, "strings")
    assert_imports(clone(estimator).fit(X, y), X)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()], ids=short)
def test_labels_keep_their_type(estimator, labels):
    X, y = wine(len(LABELS[labels]), labels)
    estimator = clone(estimator).fit(X, y)
    assert assert_imports(estimator, X).predict(X).dtype == estimator.predict(X).dtype


@pytest.mark.parametrize(
    ("method", "n_classes"), [("sigmoid", 2), ("temperature", 2), ("temperature", 3)]
)
@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), naive_bayes.MultinomialNB()], ids=short
)
def test_calibration_of_probabilities(estimator, method, n_classes):
    X, y = wine(n_classes)
    wrapper = CalibratedClassifierCV(estimator, ensemble=False, cv=2, method=method).fit(X, y)
    assert_imports(wrapper, np.vstack([X, 200 * X - 100]), tolerance=1e-6)


@pytest.mark.parametrize("method", ["sigmoid", "temperature"])
def test_calibration_that_clipping_shows_in_has_no_link(method):
    X, y = wine(2)
    overconfident = LogisticRegression().fit(X, y)
    overconfident.coef_ *= 8
    overconfident.intercept_ *= 8
    noisy = np.where(np.arange(len(y)) % 5, y, np.roll(y, 1))
    wrapper = CalibratedClassifierCV(FrozenEstimator(overconfident), method=method).fit(X, noisy)
    assert wrapper.predict_proba(200 * X - 100).min() > 1e-5
    assert_imports(wrapper, np.vstack([X, 200 * X - 100]), has_link=False)


def test_wrappers_that_would_show_the_clipping():
    X, y = wine(2)
    calibrated = CalibratedClassifierCV(LogisticRegression(), ensemble=False, cv=2)
    with pytest.raises(ValueError, match="ranks clipped probabilities"):
        lc.from_sklearn(OneVsRestClassifier(calibrated).fit(*wine(3)))
    with pytest.raises(ValueError, match="before they reach the threshold"):
        lc.from_sklearn(FixedThresholdClassifier(calibrated, threshold=1e-100).fit(X, y))
    assert_imports(FixedThresholdClassifier(calibrated, threshold=0.01).fit(X, y), X, 1e-6)


def test_a_second_calibration_clips_in_float32_too():
    X, y = wine(2)
    X = X.astype(np.float32)
    first = CalibratedClassifierCV(LogisticRegression(), ensemble=False, method="temperature")
    noisy = np.where(np.arange(len(y)) % 9, y, np.roll(y, 1))
    second = CalibratedClassifierCV(FrozenEstimator(first.fit(X, y))).fit(X, noisy)
    assert second.predict_proba(200 * X - 100).min() > 1e-4
    assert_imports(second, X, 1e-4, has_link=False)


def test_self_training():
    X, y = wine()
    y[::3] = -1
    assert_imports(SelfTrainingClassifier(LogisticRegression()).fit(X, y), X)


def test_float32_stays_float32_unless_folded():
    X, y = wine()
    X = X.astype(np.float32)
    assert assert_imports(sgd("log_loss").fit(X, y), X, 1e-5).weights.dtype == np.float32
    folded = make_pipeline(StandardScaler(), sgd("log_loss")).fit(X, y)
    assert assert_imports(folded, X, 1e-5).weights.dtype == np.float64


def test_saturated_probabilities_do_not_rank():
    X, y = load_digits(return_X_y=True)
    estimator = SGDClassifier(loss="log_loss", max_iter=5, random_state=0).fit(X, y)
    assert (estimator.predict_proba(X).argmax(axis=1) != estimator.predict(X)).any()
    np.testing.assert_array_equal(lc.from_sklearn(estimator).predict(X), estimator.predict(X))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(fit_intercept=False),
        Perceptron(fit_intercept=False),
        RidgeClassifier(fit_intercept=False),
        svm.LinearSVC(fit_intercept=False),
        naive_bayes.ComplementNB(),
        OneVsRestClassifier(svm.LinearSVC(fit_intercept=False)),
        OneVsRestClassifier(naive_bayes.ComplementNB()),
        CalibratedClassifierCV(
            svm.LinearSVC(fit_intercept=False), ensemble=False, cv=2, method="temperature"
        ),
    ],
    ids=short,
)
def test_scores_of_exactly_zero(estimator, n_classes):
    X, y = wine(n_classes, "strings")
    estimator, empty = clone(estimator).fit(X, y), np.zeros((1, 13))
    model = lc.from_sklearn(estimator)
    assert not model.decision_function(empty).any()
    assert model.predict(empty) == estimator.predict(empty) == estimator.classes_[0]


@pytest.mark.parametrize("kind", [svm.SVC, svm.NuSVC])
def test_libsvm_gives_zero_to_the_second_class(kind):
    estimator = kind(kernel="linear").fit([[-1.0], [1.0]], ["a", "b"])
    assert estimator.decision_function([[0.0]]) == 0
    assert lc.from_sklearn(estimator).predict([[0.0]]) == estimator.predict([[0.0]]) == "b"
    X, y = wine(2)
    assert_imports(kind(kernel="linear").fit(X, y), X)
    assert_imports(kind(kernel="linear").fit(scipy.sparse.csr_array(X), y), X)


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (svm.SVC(kernel="linear", probability=True), 2),
        (OneVsRestClassifier(sgd("modified_huber")), 3),
    ],
    ids=short,
)
def test_probabilities_that_no_link_gives_are_left_out(estimator, n_classes):
    X, y = wine(n_classes)
    assert_imports(clone(estimator).fit(X, y), X, has_link=False)


def test_a_class_with_no_prior_cannot_win():
    X, y = wine()
    with np.errstate(divide="ignore"):
        estimator = naive_bayes.MultinomialNB(class_prior=[0.5, 0, 0.5]).fit(X, y)
    assert assert_imports(estimator, X).bias[1] == -np.inf


@pytest.mark.filterwarnings("ignore:Label .* is present in all training examples")
@pytest.mark.parametrize(
    "estimator", [naive_bayes.MultinomialNB(), OneVsRestClassifier(svm.LinearSVC())], ids=short
)
def test_one_class(estimator):
    X, _ = wine()
    estimator = clone(estimator).fit(X, ["only"] * len(X))
    assert set(lc.from_sklearn(estimator).predict(X)) == {"only"}


@pytest.mark.parametrize("pos_label", [None, "barolo", "pinot"])
@pytest.mark.parametrize(
    ("inner", "method", "threshold"),
    [
        (LogisticRegression(fit_intercept=False), "auto", "auto"),
        (LogisticRegression(fit_intercept=False), "auto", 0.8),
        (LogisticRegression(fit_intercept=False), "decision_function", 0.8),
        (svm.LinearSVC(fit_intercept=False), "auto", "auto"),
        (svm.LinearSVC(fit_intercept=False), "auto", -0.7),
        (sgd("modified_huber"), "auto", 0.2),
        (sgd("modified_huber"), "auto", 1.0),
        (naive_bayes.MultinomialNB(), "auto", 0.6),
        (make_pipeline(StandardScaler(), LogisticRegression()), "predict_proba", 0.99),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.1), "auto", 0.7),
    ],
    ids=short,
)
def test_fixed_thresholds(inner, method, threshold, pos_label):
    X, y = wine(2, "strings")
    estimator = FixedThresholdClassifier(
        inner, threshold=threshold, response_method=method, pos_label=pos_label
    ).fit(X, y)
    model, empty = assert_imports(estimator, X), np.zeros((1, 13))
    assert model.predict(empty) == estimator.predict(empty)


@pytest.mark.parametrize("pos_label", ["barolo", "pinot"])
@pytest.mark.parametrize("inner", [LogisticRegression(), svm.LinearSVC()], ids=short)
def test_tuned_thresholds(inner, pos_label):
    from sklearn.metrics import fbeta_score, make_scorer

    X, y = wine(2, "strings")
    scoring = make_scorer(fbeta_score, beta=5, pos_label=pos_label)
    tuned = TunedThresholdClassifierCV(inner, scoring=scoring, cv=2, thresholds=10).fit(X[:, :2], y)
    assert (tuned.predict(X[:, :2]) != tuned.estimator_.predict(X[:, :2])).any()
    assert_imports(tuned, X[:, :2])


def test_frozen_estimators():
    X, y = wine(2)
    frozen = FrozenEstimator(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y))
    assert_imports(frozen, X)
    assert_imports(CalibratedClassifierCV(frozen).fit(X, y), X)
    assert_imports(FixedThresholdClassifier(frozen, threshold=0.9), X)
    scaler = FrozenEstimator(StandardScaler().fit(X[:20]))
    assert_imports(make_pipeline(scaler, LogisticRegression()).fit(X, y), X)


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeClassifier(),
        linear_model.RidgeClassifierCV(),
        OneVsRestClassifier(LogisticRegression()),
        OneVsRestClassifier(svm.LinearSVC(fit_intercept=False)),
        OneVsRestClassifier(sgd("modified_huber")),
        OneVsRestClassifier(naive_bayes.MultinomialNB()),
        make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression())),
    ],
    ids=short,
)
def test_multilabel(estimator):
    X, tags = wine_tags()
    estimator, empty = clone(estimator).fit(X, tags), np.zeros((1, 13))
    model = assert_imports(estimator, X)
    assert isinstance(model, lc.MultilabelClassifier)
    np.testing.assert_array_equal(model.predict(empty), estimator.predict(empty))


@pytest.mark.filterwarnings("ignore:Label .* is present in all training examples")
@pytest.mark.parametrize("inner", [LogisticRegression(), naive_bayes.MultinomialNB()], ids=short)
@pytest.mark.parametrize("column", [0, 2])
@pytest.mark.parametrize("constant", [0, 1])
def test_multilabel_with_a_constant_label(inner, column, constant):
    X, tags = wine_tags()
    tags[:, column] = constant
    estimator = OneVsRestClassifier(inner).fit(X, tags)
    model = lc.from_sklearn(estimator)
    np.testing.assert_array_equal(model.predict(X), estimator.predict(X))
    np.testing.assert_allclose(model.predict_proba(X), estimator.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize(
    "inner",
    [LogisticRegression(), FixedThresholdClassifier(LogisticRegression(), threshold=0.8)],
    ids=short,
)
def test_multi_output(inner):
    X, tags = wine_tags()
    estimator = MultiOutputClassifier(inner).fit(X, tags)
    model = lc.from_sklearn(estimator)
    np.testing.assert_array_equal(model.predict(X), estimator.predict(X))
    expected = np.array(estimator.predict_proba(X))[:, :, 1].T
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)
    with pytest.raises(ValueError, match="classes 0 and 1"):
        lc.from_sklearn(MultiOutputClassifier(LogisticRegression()).fit(X, tags + 1))


TRANSFORMERS = [
    StandardScaler(),
    StandardScaler(with_mean=False),
    StandardScaler(with_std=False),
    preprocessing.MinMaxScaler((-2, 3)),
    preprocessing.MaxAbsScaler(),
    preprocessing.RobustScaler(),
    preprocessing.RobustScaler(with_centering=False, unit_variance=True),
    preprocessing.RobustScaler(with_scaling=False),
    preprocessing.FunctionTransformer(),
    "passthrough",
    decomposition.PCA(5),
    decomposition.PCA(5, whiten=True),
    decomposition.IncrementalPCA(5, whiten=True),
    decomposition.TruncatedSVD(5, random_state=0),
    GaussianRandomProjection(5, random_state=0),
    SparseRandomProjection(5, random_state=0),
    LinearDiscriminantAnalysis(n_components=1),
    LinearDiscriminantAnalysis(solver="eigen"),
    feature_selection.SelectKBest(k=4),
    feature_selection.SelectPercentile(percentile=40),
    feature_selection.SelectFdr(alpha=1e-20),
    feature_selection.VarianceThreshold(0.5),
    feature_selection.SelectFromModel(DecisionTreeClassifier(random_state=0)),
    feature_selection.RFE(RidgeClassifier(), step=4),
    make_pipeline(StandardScaler(), decomposition.PCA(6), feature_selection.SelectKBest(k=3)),
    FeatureUnion(
        [("raw", "passthrough"), ("pca", decomposition.PCA(2)), ("none", "drop")],
        transformer_weights={"pca": 3},
    ),
    ColumnTransformer(
        [
            ("scaled", StandardScaler(), [5, 0, -1]),
            ("nested", make_pipeline(StandardScaler(), decomposition.PCA(2)), slice(0, 4)),
            ("masked", "passthrough", np.arange(13) == 5),
            ("dropped", "drop", [6]),
            ("empty", preprocessing.OneHotEncoder(), []),
        ],
        remainder=preprocessing.MaxAbsScaler(),
        transformer_weights={"nested": 0.5},
    ),
]


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=short)
def test_transformers_fold(transformer):
    X, y = wine(raw=True)
    pipeline = Pipeline([("first", transformer), ("last", RidgeClassifier())])
    assert assert_imports(clone(pipeline).fit(X, y), X).n_features == 13


def test_feature_names_and_columns_by_name():
    pandas = pytest.importorskip("pandas")
    X, y = wine(raw=True)
    frame = pandas.DataFrame(X, columns=[f"c{index}" for index in range(13)])
    columns = ColumnTransformer(
        [
            ("named", StandardScaler(), ["c12", "c0"]),
            ("matched", decomposition.PCA(2), make_column_selector("c[4-7]")),
        ]
    )
    for first in (columns, "passthrough", StandardScaler().set_output(transform="pandas")):
        pipeline = Pipeline([("first", first), ("last", LinearDiscriminantAnalysis())]).fit(
            frame, y
        )
        model = assert_imports(pipeline, frame)
        used = ["c0", "c4", "c5", "c6", "c7", "c12"] if first is columns else frame.columns
        assert model.feature_names == tuple(used)
        reordered = frame[frame.columns[::-1]]
        np.testing.assert_array_equal(model.predict(reordered), pipeline.predict(frame))


def test_columns_dropped_by_name_may_hold_anything():
    pandas = pytest.importorskip("pandas")
    X, y = wine()
    frame = pandas.DataFrame({"id": "text", "a": X[:, 0], "gaps": np.nan, "b": X[:, 6]})
    columns = ColumnTransformer([("unused", "drop", ["id", "gaps"])], remainder=StandardScaler())
    model = assert_imports(make_pipeline(columns, LogisticRegression()).fit(frame, y), frame)
    assert model.feature_names == ("a", "b")
    numbers = frame[["a", "b"]]
    by_position = make_pipeline(ColumnTransformer([("b", "passthrough", [1])]), RidgeClassifier())
    assert assert_imports(by_position.fit(numbers, y), numbers).feature_names == ("a", "b")


def test_a_folded_scaler_keeps_a_large_mean():
    X = np.array([[1.7e9 - 1], [1.7e9 + 1]])
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, [0, 1])
    pipeline[-1].coef_[:], pipeline[-1].intercept_[:] = 1, 0
    assert lc.from_sklearn(pipeline).decision_function([1700000001.0]) == 1


def test_folding_takes_memory_in_proportion_to_the_features():
    X = scipy.sparse.random_array((20, 50_000), density=0.01, format="csr", rng=0)
    steps = preprocessing.MaxAbsScaler(), feature_selection.VarianceThreshold(), Perceptron()
    pipeline = make_pipeline(*steps).fit(X, np.arange(20) % 2)
    tracemalloc.start()
    model = lc.from_sklearn(pipeline)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 8 * X.shape[1]
    np.testing.assert_array_equal(model.predict(X.toarray()), pipeline.predict(X))


def test_sparse_weights_are_densified_up_to_a_limit():
    X, y = wine()
    estimator = LogisticRegression().fit(X, y).sparsify()
    assert_imports(estimator, X)
    estimator.coef_ = scipy.sparse.csr_array((3, 2**26))
    with pytest.raises(ValueError, match=r"LogisticRegression.*past the limit of 134,217,728"):
        lc.from_sklearn(estimator)
    wrapper = OneVsRestClassifier(LogisticRegression()).fit(X, y)
    wrapper.estimators_ *= 1000
    wide = wrapper.estimators_[0]
    wide.coef_, wide.n_features_in_ = scipy.sparse.csr_array((1, 2**16)), 2**16
    with pytest.raises(ValueError, match=r"OneVsRestClassifier.*3,000 x 65,536"):
        lc.from_sklearn(wrapper)


class Contrarian(LogisticRegression):
    def predict(self, X):
        return super().predict(-X)


def after(transformer):
    return Pipeline([("prepare", transformer), ("classify", RidgeClassifier())])


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (svm.SVC(kernel="linear"), "SVC.*one against one"),
        (svm.SVC(), "SVC.*kernel 'rbf'"),
        (OneVsOneClassifier(svm.LinearSVC()), "one against one"),
        (NearestCentroid(), "NearestCentroid.*different rules"),
        (naive_bayes.GaussianNB(), "GaussianNB.*not a linear classifier"),
        (naive_bayes.BernoulliNB(), "BernoulliNB.*binarises"),
        (linear_model.Ridge(), "Ridge.*not a linear classifier"),
        (Contrarian(), "Contrarian.*not one of scikit-learn's"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), "averages 2.*ensemble=False"),
        (CalibratedClassifierCV(svm.LinearSVC(), ensemble=False, method="isotonic"), "isotonic"),
        (CalibratedClassifierCV(naive_bayes.MultinomialNB(), ensemble=False), "probabilities"),
        (CalibratedClassifierCV(LogisticRegression(), ensemble=False), "logits are not linear"),
        (CalibratedClassifierCV(sgd("log_loss"), ensemble=False, method="temperature"), "logits"),
        (GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=2, refit=False), "refit=False"),
        (OneVsRestClassifier(DecisionTreeClassifier()), r"estimators_\[0\]' \(DecisionTree"),
        (make_pipeline(StandardScaler(), DecisionTreeClassifier()), "'decisiontreeclassifier'"),
        (after(preprocessing.Normalizer()), r"'prepare' \(Normalizer\)"),
        (after(SimpleImputer()), r"'prepare' \(SimpleImputer\)"),
        (after(preprocessing.FunctionTransformer(np.sqrt)), "'prepare'"),
        (after(preprocessing.MinMaxScaler(clip=True)), "'prepare'.*clip=True"),
        (after(preprocessing.MaxAbsScaler(clip=True)), "'prepare'.*clip=True"),
        (after(ColumnTransformer([("bin", preprocessing.Binarizer(), [0])])), "'prepare__bin'"),
    ],
    ids=short,
)
def test_refusals_name_the_step(estimator, message):
    with pytest.raises(ValueError, match=message):
        lc.from_sklearn(clone(estimator).fit(*wine()))


def test_refusals_that_depend_on_the_fit():
    X, y = wine(2)
    with np.errstate(divide="ignore"):
        bayes = naive_bayes.MultinomialNB(alpha=0).fit([[1, 0], [0, 1]], [0, 1])
    platt = svm.SVC(kernel="linear", probability=True)
    for estimator, message in [
        (bayes, "not finite.*alpha=0"),
        (FixedThresholdClassifier(platt).fit(X, y), "probability that is no link"),
        (FixedThresholdClassifier(LogisticRegression(), threshold=1).fit(X, y), "no finite score"),
        (ClassifierChain(LogisticRegression()).fit(*wine_tags()), "ClassifierChain"),
        (make_pipeline(StandardScaler().fit(X[:, :3]), RidgeClassifier().fit(X, y)), "is given 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            lc.from_sklearn(estimator)


def test_unfitted_steps_are_named():
    fitted = LogisticRegression().fit(*wine())
    for estimator, name in [
        (LogisticRegression(), "LogisticRegression"),
        (GridSearchCV(fitted, {}), "GridSearchCV"),
        (OneVsRestClassifier(fitted), "OneVsRestClassifier"),
        (FrozenEstimator(svm.LinearSVC()), "LinearSVC"),
        (make_pipeline(StandardScaler(), fitted), "'standardscaler'"),
    ]:
        with pytest.raises(NotFittedError, match=f"{name}.*not fitted"):
            lc.from_sklearn(estimator)


@pytest.mark.parametrize("thing", [None, "model.pkl", np.eye(2), LogisticRegression], ids=short)
def test_what_is_no_estimator(thing):
    with pytest.raises(TypeError, match="scikit-learn classifier"):
        lc.from_sklearn(thing)


def test_importers_load_no_library_until_called():
    code = (
        "import sys, linclass.importers, linclass.cli;"
        "assert not {'sklearn', 'scipy', 'onnx', 'torch', 'safetensors'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"pip install 'linclass\[onnx\]'"):
        lc.from_onnx("model.onnx")

"""accelerate as a stand-in for the scikit-learn estimator that it wraps."""

import pickle

import numpy as np
import pytest

pytest.importorskip("sklearn")

import scipy.sparse
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import linclass as lc
from trained import wine, wine_tags

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning"
)
METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba")
TEXTS = ["cheap pills now", "lunch at noon", "win cheap prizes", "meeting at noon"] * 3
TOPICS = ["spam", "ham"] * 6


def short(value):
    return " ".join(str(value).split())[:70]


def assert_stands_in(accelerated, original, X):
    for method in METHODS:
        assert hasattr(accelerated, method) == hasattr(original, method)
        if hasattr(original, method):
            actual, expected = getattr(accelerated, method)(X), getattr(original, method)(X)
            assert type(actual) is type(expected)
            if method == "predict":
                np.testing.assert_array_equal(actual, expected, strict=True)
            else:
                assert np.shape(actual) == np.shape(expected)
                assert np.asarray(actual).dtype == np.asarray(expected).dtype
                np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9)
    # With the wrapped estimator gone, only linclass can answer.
    alone = pickle.loads(pickle.dumps(accelerated))
    alone.estimator_ = None
    np.testing.assert_array_equal(alone.predict(X), original.predict(X))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RidgeClassifier(),
        SGDClassifier(),
        make_pipeline(StandardScaler(), LinearSVC()),
    ],
    ids=short,
)
def test_check_estimator(estimator):
    results = check_estimator(lc.accelerate(estimator), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("estimator", "n_in_front"),
    [
        (LogisticRegression(), 0),
        (LinearSVC(), 0),
        (MultinomialNB(), 0),
        (BernoulliNB(binarize=0.5), 1),
        (make_pipeline(StandardScaler(), PCA(4), LogisticRegression()), 0),
        (make_pipeline(StandardScaler(), Normalizer(), PCA(4), LogisticRegression()), 2),
        (make_pipeline(make_pipeline(Normalizer(), PCA(4)), LinearSVC()), 1),
        (make_pipeline(StandardScaler(), BernoulliNB()), 2),
        (OneVsRestClassifier(SGDClassifier(loss="modified_huber", random_state=0)), 0),
    ],
    ids=short,
)
def test_fitted_or_not(estimator, n_in_front, n_classes):
    X, y = wine(n_classes, "strings")
    original = clone(estimator).fit(X, y)
    for accelerated in (lc.accelerate(original), lc.accelerate(estimator).fit(X, y)):
        assert len(accelerated.front_) == n_in_front
        assert_stands_in(accelerated, original, X)
        assert accelerated.score(X, y) == original.score(X, y)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(TfidfVectorizer(), MaxAbsScaler(), LinearSVC()),
        make_pipeline(CountVectorizer(), Perceptron(fit_intercept=False)),
        make_pipeline(CountVectorizer(), BernoulliNB()),
        GridSearchCV(make_pipeline(TfidfVectorizer(), LogisticRegression()), {}, cv=2),
        FixedThresholdClassifier(make_pipeline(CountVectorizer(), MultinomialNB()), threshold=0.9),
        CalibratedClassifierCV(make_pipeline(TfidfVectorizer(), LinearSVC()), ensemble=False, cv=2),
    ],
    ids=short,
)
def test_a_vectoriser_stays_in_front(estimator):
    original = clone(estimator).fit(TEXTS, TOPICS)
    texts = [*TEXTS, "cheap lunch now", "nothing known"]
    if isinstance(original, CalibratedClassifierCV):
        texts.pop()  # a tie, but for rounding
    assert_stands_in(lc.accelerate(original), original, texts)


def test_data_frames():
    pandas = pytest.importorskip("pandas")
    X, y = wine()
    frame = pandas.DataFrame(
        {"a": X[:, 0], "b": X[:, 6], "town": np.where(X[:, 9] > 0.3, "x", "y")}
    )
    scaled = ("scale", StandardScaler(), ["a", "b"])
    encoded = ColumnTransformer([scaled, ("encode", OneHotEncoder(), ["town"])])
    original = make_pipeline(encoded, LogisticRegression()).fit(frame, y)
    assert_stands_in(lc.accelerate(original), original, frame)
    dropped = make_pipeline(ColumnTransformer([scaled]), LogisticRegression()).fit(frame, y)
    assert_stands_in(lc.accelerate(dropped), dropped, frame)
    bayes = lc.accelerate(BernoulliNB(binarize=0.5)).fit(frame[["a", "b"]], y)
    with pytest.raises(ValueError, match="feature names"):
        bayes.predict(frame[["b", "a"]])


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeClassifier(),
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LogisticRegression()),
    ],
    ids=short,
)
def test_multilabel(estimator):
    X, tags = wine_tags()
    original = clone(estimator).fit(X, tags)
    assert_stands_in(lc.accelerate(original), original, X)


def test_a_sparse_target_gives_sparse_predictions():
    X, tags = wine_tags()
    original = OneVsRestClassifier(LinearSVC()).fit(X, scipy.sparse.csr_array(tags))
    actual, expected = lc.accelerate(original).predict(X), original.predict(X)
    assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
    np.testing.assert_array_equal(actual.toarray(), expected.toarray())


def test_probabilities_without_a_link_come_from_the_estimator():
    X, y = wine(2)
    original = SVC(kernel="linear", probability=True).fit(X, y)
    assert_stands_in(lc.accelerate(original), original, X)


def test_in_a_pipeline_and_a_search():
    X, y = wine(raw=True)
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    fast = make_pipeline(StandardScaler(), lc.accelerate(LogisticRegression()))
    values = [1e4, 1.0]
    expected = GridSearchCV(plain, {"logisticregression__alpha": values}, cv=3).fit(X, y)
    actual = GridSearchCV(fast, {"acceleratedclassifier__estimator__alpha": values}, cv=3).fit(X, y)
    for key in ("mean_test_score", "rank_test_score"):
        np.testing.assert_array_equal(actual.cv_results_[key], expected.cv_results_[key])
    np.testing.assert_array_equal(lc.from_sklearn(actual).predict(X), expected.predict(X))
    np.testing.assert_allclose(
        cross_val_score(lc.accelerate(plain), X, y, cv=3, scoring="neg_log_loss"),
        cross_val_score(plain, X, y, cv=3, scoring="neg_log_loss"),
    )


def test_clones_are_unfitted_and_the_original_is_left_alone():
    X, y = wine()
    original = LogisticRegression().fit(X, y)
    accelerated, weights = lc.accelerate(original), original.coef_.copy()
    with pytest.raises(NotFittedError):
        clone(accelerated).predict(X)
    lc.accelerate(original).fit(-X, y)
    np.testing.assert_array_equal(original.coef_, weights)
    original.fit(-X, y)
    np.testing.assert_array_equal(accelerated.coef_, weights)


def test_sample_weights_reach_the_estimator():
    X, y = wine()
    weights = np.where(y == 7, 20.0, 1.0)
    original = LogisticRegression().fit(X, y, sample_weight=weights)
    assert_stands_in(lc.accelerate(original).fit(X, y, sample_weight=weights), original, X)
    with sklearn.config_context(enable_metadata_routing=True):
        asking = LogisticRegression().set_fit_request(sample_weight=True)
        pipeline = make_pipeline(lc.accelerate(asking)).fit(X, y, sample_weight=weights)
    np.testing.assert_array_equal(pipeline[0].coef_, original.coef_)


def test_partial_fit():
    X, y = wine()
    original = SGDClassifier(random_state=0)
    accelerated = lc.accelerate(clone(original))
    for batch in (slice(0, 90), slice(90, None)):
        for estimator in (original, accelerated):
            estimator.partial_fit(X[batch], y[batch], classes=np.unique(y))
        assert_stands_in(accelerated, original, X)
    assert not hasattr(lc.accelerate(LogisticRegression()), "partial_fit")


def test_nan_in_a_dropped_column_is_answered_as_before():
    X, y = wine()
    X[::2, 0] = np.nan
    columns = ColumnTransformer([("unused", "drop", [0])], remainder="passthrough")
    original = make_pipeline(columns, LogisticRegression()).fit(X, y)
    np.testing.assert_array_equal(lc.accelerate(original).predict(X), original.predict(X))


def test_bad_input_is_an_error():
    X, y = wine()
    accelerated = lc.accelerate(LogisticRegression()).fit(X, y)
    for bad, message in [(X * np.nan, "NaN"), (X[:, :5], "5 features"), (X[0], "2D")]:
        with pytest.raises(ValueError, match=message):
            accelerated.predict(bad)


def test_a_classifier_that_is_not_linear_is_refused_before_training():
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier())
    with pytest.raises(ValueError, match="decisiontreeclassifier"):
        lc.accelerate(pipeline).fit(None, None)
    with pytest.raises(ValueError, match="decisiontreeclassifier"):
        lc.accelerate(pipeline.fit(*wine()))

"""SciPy's sparse arrays and matrices, and SparseRow."""

import numpy as np
import pytest

import exact
import hard_inputs
import linclass as lc
from scoring_calls import assert_scores_like, every_call

sparse = pytest.importorskip("scipy.sparse")

INDEX_TYPES = [np.int32, np.int64]
# Enough for a plain call to pick the weights that it needs.
MANY = 20_000


def raw_csr(data, indices, indptr, features, index_type=np.int32):
    """Exactly these parts, however wrong."""
    X = sparse.csr_array((len(indptr) - 1, features))
    X.data = np.asarray(data)
    X.indices, X.indptr = np.array(indices, index_type), np.array(indptr, index_type)
    return X


def counts(rows=40, features=12, dtype=np.float64):
    return np.random.default_rng(0).poisson(0.4, (rows, features)).astype(dtype)


@pytest.mark.parametrize("container", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_format(form, container):
    assert_scores_like(getattr(sparse, f"{form}_{container}")(counts()), counts())


@pytest.mark.parametrize("index_type", INDEX_TYPES)
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_every_type(isa, dtype, index_type):
    dense = counts(dtype=dtype)
    X = sparse.csr_array(dense)
    assert_scores_like(raw_csr(X.data, X.indices, X.indptr, 12, index_type), dense, np.float32)


@pytest.mark.parametrize("index_type", ["i2", "u1", "u4", "u8", ">i4"])
def test_odd_index_types(index_type):
    X = sparse.csr_array(counts())
    assert_scores_like(raw_csr(X.data, X.indices, X.indptr, 12, index_type), counts())


@pytest.mark.parametrize("index_type", INDEX_TYPES)
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_one_class_on_rows_of_every_length(isa, dtype, index_type):
    rng = np.random.default_rng(0)
    lengths = rng.permutation([*range(70), *range(70), *[0] * 200, 511, 512, 513, 1024, 1025])
    indptr = np.r_[0, lengths.cumsum()]
    values = rng.integers(1, 9, indptr[-1]).astype(dtype)
    indices = rng.integers(0, 50, indptr[-1])
    X = raw_csr(values, indices, indptr, 50, index_type)
    weights = rng.integers(-9, 9, 50)
    terms = np.r_[0, (values.astype(int) * weights[indices]).cumsum()]
    model = lc.BinaryClassifier(weights.astype(np.float32), 3)
    np.testing.assert_array_equal(model.decision_function(X), np.diff(terms[indptr]) + 3)

    for row in np.flatnonzero(lengths)[::9]:
        bad_indices, bad_values = indices.copy(), values.astype(np.result_type(dtype, "f4"))
        bad_indices[indptr[row]], bad_values[indptr[row]] = 50, np.inf
        for parts in [(values, bad_indices), (bad_values, indices)]:
            with pytest.raises(ValueError, match=rf"row {row}\b"):
                model.predict(raw_csr(*parts, indptr, 50, index_type))


def test_subclasses_and_strided_parts():
    class Documents(sparse.csr_matrix):
        pass

    assert_scores_like(Documents(counts()), counts())
    X = sparse.csr_array(counts())
    X.data, X.indices, X.indptr = (np.repeat(a, 2)[::2] for a in (X.data, X.indices, X.indptr))
    assert_scores_like(X, counts())


@pytest.mark.parametrize("dense", [np.zeros((0, 4)), np.zeros((3, 4)), np.array([0, 2.0, 0, 1])])
def test_no_rows_no_values_and_one_axis(dense):
    assert_scores_like(sparse.csr_array(dense), dense)
    assert_scores_like(sparse.coo_array(dense), dense)


@pytest.mark.parametrize("index_type", INDEX_TYPES)
def test_unsorted_and_repeated_columns(isa, index_type):
    X = raw_csr([1.0, 1, 1], [2, 0, 2], [0, 3], 3, index_type)
    assert lc.scores(X, [1, 10, 100]).tolist() == [201]
    assert_scores_like(X, np.array([[1.0, 0, 2]]))
    assert X.indices.tolist() == [2, 0, 2]


def test_repeats_add_up_in_real_arithmetic(isa):
    for values in (np.float32([1e8, 1, -1e8]), np.int64([2**62 + 1, -(2**61), -(2**61)])):
        X = raw_csr(values, [0, 0, 0], [0, 3], 1)
        assert lc.BinaryClassifier(np.float32([1]), -0.5).predict(X).tolist() == [1]
    assert lc.scores(lc.SparseRow([0, 0], np.int8([100, 100])), [1.0]) == 200


@pytest.mark.parametrize("family", hard_inputs.FAMILIES)
@pytest.mark.parametrize("types", hard_inputs.TYPE_PAIRS[:2], ids=["float32", "float64"])
def test_labels_are_exact(isa, family, types):
    X, weights, bias = hard_inputs.problem(family, (12, 20, 7), types)
    rows, order = sparse.csr_array(X), exact.order(X, weights, bias, 3)
    model = lc.MulticlassClassifier(weights, bias)
    assert (model.predict(rows) == order[:, 0]).all()
    assert (model.top_k(rows, 3)[0] == order).all()
    assert (lc.predict(rows, weights, bias) == order[:, 0]).all()
    X, weights, bias = hard_inputs.problem(family, (12, 20, 1), types)
    labels = lc.BinaryClassifier(weights, bias[0]).predict(sparse.csr_array(X))
    assert (labels == exact.sides(X, weights[0], bias)).all()


@pytest.mark.parametrize("classes", [2, 17, 77, 200])
def test_long_rows_and_many_classes(isa, threads, classes):
    X, weights, bias = hard_inputs.small_integers(70, 1500, classes, np.float32)
    model, rows = lc.MulticlassClassifier(weights, bias), sparse.csr_array(X)
    scores = X @ weights.T + bias
    assert (model.decision_function(rows) == scores).all()
    assert (model.predict(rows) == scores.argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("row", "dense"),
    [
        (lc.SparseRow(np.array([2, 0]), np.array([3.0, 1.0])), [1.0, 0, 3]),
        (lc.SparseRow([2, 0, 2], [1, 1, 2]), [1.0, 0, 3]),
        (lc.SparseRow(range(2), (True, 2.0)), [1.0, 2, 0]),
        (lc.SparseRow(np.uint8([1]), np.float16([2])), [0.0, 2, 0]),
        (lc.SparseRow([], []), [0.0, 0, 0]),
    ],
)
def test_one_row(isa, row, dense):
    assert_scores_like(row, np.array(dense))


@pytest.mark.parametrize("features", [3, MANY])
@pytest.mark.parametrize(
    ("indices", "values", "error", "message"),
    [
        ([MANY], [1.0], ValueError, "index out of range for"),
        ([-1], [1.0], ValueError, "index out of range for"),
        (np.uint64([2**63]), [1.0], ValueError, "index out of range for"),
        ([0, 1], [1.0], ValueError, "2 indices for 1 values"),
        ([0.0], [1.0], TypeError, "indices of a SparseRow must be integers"),
        ([True], [1.0], TypeError, "indices of a SparseRow must be integers"),
        ([[0]], [[1.0]], ValueError, "must be 1-D"),
        ([0], ["1"], TypeError, "values of a SparseRow must hold real numbers"),
        ([0], [np.nan], ValueError, "NaN or infinity"),
    ],
)
def test_a_bad_row(features, indices, values, error, message):
    for call in every_call(features).values():
        with pytest.raises(error, match=message):
            call(lc.SparseRow(indices, values))


@pytest.mark.parametrize("index_type", INDEX_TYPES)
@pytest.mark.parametrize("features", [3, MANY])
def test_corrupt_csr(isa, features, index_type):
    largest, calls = np.iinfo(index_type).max, every_call(features)
    for indices, indptr in [
        *(([0, column, 1], [0, 1, 2, 3]) for column in (features, -1, largest, -largest - 1)),
        *(([0, 1, 2], [0, 2, end, 3]) for end in (1, -1, 4, largest)),
    ]:
        for call in calls.values():
            with pytest.raises(ValueError, match="corrupt sparse matrix: row 1 "):
                call(raw_csr(np.ones(3), indices, indptr, features, index_type))


@pytest.mark.parametrize(
    ("form", "part", "value", "message"),
    [
        ("csr", "indptr", [0, 1], "indptr has 2 entries for 3 rows"),
        ("csr", "indices", [0, 1], "2 indices for 3 values"),
        ("csr", "indptr", [-1, 1, 2, 3], "corrupt"),
        ("csc", "indices", [0, 10**9, 2], "corrupt"),
        ("csc", "indices", [0, -1, 2], "corrupt"),
        ("csc", "indptr", [0, 10**9, 0, 0], "corrupt"),
        ("bsr", "indices", [0, 10**9, 2], "corrupt"),
        ("coo", "row", [0, 10**9, 2], "corrupt"),
        ("coo", "col", [0, -5, 2], "corrupt"),
        ("coo", "data", [1], "corrupt"),
        ("dia", "offsets", [0, 1, 2], "corrupt"),
        ("lil", "data", [[1.0] * 99, [], []], "corrupt"),
    ],
)
def test_other_corruption(form, part, value, message):
    X = sparse.csr_array(np.eye(3)).asformat(form)
    setattr(X, part, np.array(value, getattr(X, part).dtype))
    with pytest.raises(ValueError, match=message):
        lc.BinaryClassifier([1, 2, 3]).predict(X)


@pytest.mark.parametrize("features", [3, MANY])
def test_other_faults(isa, features):
    for call in every_call(features).values():
        with pytest.raises(ValueError, match="NaN or infinity in row 2"):
            call(raw_csr([1, np.inf, np.nan], [0, 1, 2], [0, 1, 1, 2, 3], features))
        with pytest.raises(ValueError, match=rf"shape \(1, {features + 1}\).* {features} features"):
            call(raw_csr([1.0], [0], [0, 1], features + 1))
        with pytest.raises(TypeError, match="complex"):
            call(raw_csr([1j], [0], [0, 1], features))


@pytest.mark.parametrize("stored", [0, 1, 30])
def test_few_values_among_many_features(isa, stored):
    rng = np.random.default_rng(stored)
    indptr = [0, stored // 2, stored // 2, stored]
    X = raw_csr(rng.integers(1, 4, stored) * 1.0, rng.integers(MANY, size=stored), indptr, MANY)
    assert_scores_like(X, X.toarray())
    assert_scores_like(lc.SparseRow(X.indices, X.data), X.toarray().sum(axis=0))


def test_a_plain_call_does_not_visit_other_weights():
    """A stand-in for time: packing these weights would take 80 GB."""
    features = 10**9
    weights = np.broadcast_to(np.arange(10.0)[:, None], (10, features))
    scores = lc.scores(raw_csr([1.0, 2.0], [5, features - 1], [0, 2], features), weights)
    label = lc.predict(lc.SparseRow([features - 1], [1.0]), weights)
    assert (scores.tolist(), label) == ([list(range(0, 30, 3))], 9)


def test_a_plain_call_checks_the_weights_that_it_touches():
    weights = np.ones((2, MANY))
    weights[1, 7] = np.nan
    with pytest.raises(ValueError, match="weights have NaN or infinity in row 1"):
        lc.predict(lc.SparseRow([7], [1.0]), weights)
    weights[1, 7] = 1
    with pytest.raises(ValueError, match="overlaps"):
        lc.scores(lc.SparseRow([7], [1.0]), weights, out=weights[0, :2])

"""The geometric calls take what `predict` takes, with its errors and without a copy."""

import tracemalloc

import numpy as np
import pytest

import linclass as lc

NAMES = ["a", "b", "c"]
MODEL = lc.MulticlassClassifier(
    np.float32([[1, -2, 0], [0, 1, 1], [-1, 0, 2]]),
    [1, 0, -2],
    classes=[*"xyz"],
    feature_names=NAMES,
)
BINARY = lc.BinaryClassifier(np.float32([1, -2, 1]), 1, feature_names=NAMES, score_threshold=2)
CALLS = {
    "side": MODEL.boundary("y", "x").side,
    "distance": MODEL.boundary("y", "x").distance,
    "project": MODEL.boundary("y", "x").project,
    "contains": MODEL.region("y").contains,
    "rival": lambda X: MODEL.nearest_boundary(X)[0],
    "point": lambda X: MODEL.nearest_boundary(X)[2],
    "binary side": BINARY.boundary().side,
    "binary point": lambda X: BINARY.nearest_boundary(X)[2],
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
need = pytest.importorskip


def counts(rows):
    return np.random.default_rng(0).integers(0, 4, (rows, 3)).astype(np.float32)


def by_name(X):
    return {name: X[..., NAMES.index(name)] for name in "cab"}


def untidy_csr(X):
    """Columns in reverse, and each value in two halves."""
    values = np.tile(X[:, ::-1] / 2, 2).ravel()
    parts = values, np.tile([2, 1, 0], 2 * len(X)), np.arange(len(X) + 1) * 6
    return need("scipy.sparse").csr_array(parts, shape=X.shape)


def chunked_table(X):
    arrow = need("pyarrow")
    return arrow.concat_tables([arrow.table(by_name(part)) for part in np.array_split(X, 3)])


BATCHES = {
    "list": lambda X: X.tolist(),
    "fortran": np.asfortranarray,
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "csr": lambda X: need("scipy.sparse").csr_matrix(X.astype(np.int8)),
    "untidy csr": untidy_csr,
    "csc": lambda X: need("scipy.sparse").csc_array(X),
    "pandas": lambda X: need("pandas").DataFrame(by_name(X)),
    "polars": lambda X: need("polars").DataFrame(by_name(X)),
    "arrow": chunked_table,
    "bfloat16": lambda X: need("torch").from_numpy(X).bfloat16(),
}
ROWS = {
    "array": lambda x: x,
    "list": lambda x: x.tolist(),
    "sparse row": lambda x: lc.SparseRow([2, 0, 1, 2], [x[2] - 1, x[0], x[1], 1]),
    "dict": lambda x: {name: float(value) for name, value in by_name(x).items()},
    "series": lambda x: need("pandas").Series(x[::-1], NAMES[::-1]),
}


def assert_same(found, expected):
    assert np.shape(found) == np.shape(expected)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, atol=1e-5)
    else:
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("form", BATCHES.values(), ids=BATCHES)
def test_batches_of_several_blocks(form):
    X = counts(100)
    given = form(np.tile(X, (1400, 1)))
    for call in CALLS.values():
        assert_same(call(given), np.concatenate([call(X)] * 1400))


@pytest.mark.parametrize("form", ROWS.values(), ids=ROWS)
def test_one_object_has_no_leading_axis(form):
    X = counts(5)
    for call in CALLS.values():
        for x, expected in zip(X, call(X), strict=True):
            assert_same(call(form(x)), expected)


@every_call
def test_a_stream_is_read_once(call):
    X = counts(30)
    assert_same(call(chunked_table(X).to_reader()), call(X))


@every_call
def test_dask_input_gives_a_lazy_result(call):
    X = counts(30)
    lazy = call(need("dask.array").from_array(X, chunks=(7, 2)))
    assert_same(lazy.compute(scheduler="sync"), call(X))


def test_out_is_filled_or_refused():
    distance, X = CALLS["distance"], counts(140_000)
    for given, out in ((X, np.empty(len(X), np.float32)), (X[0], np.empty((), np.float32))):
        assert distance(given, out=out) is out
        np.testing.assert_array_equal(out, distance(given))
    with pytest.raises(ValueError, match=r"result has shape \(140000,\)"):
        distance(X, out=np.empty(5, np.float32))
    with pytest.raises(TypeError, match="result has dtype float32"):
        distance(X, out=np.empty(len(X)))
    with pytest.raises(ValueError, match="overlaps"):
        distance(X, out=X.ravel()[-len(X) :])


@every_call
def test_no_rows(call):
    assert_same(call(counts(0)), call(counts(1))[:0])


def test_points_have_the_type_of_the_scores():
    for dtype in (np.uint8, np.float32, np.int64, np.float64):
        X = counts(4).astype(dtype)
        assert CALLS["point"](X).dtype == MODEL.decision_function(X).dtype


def test_64_bit_integers_are_not_rounded():
    model = lc.MulticlassClassifier([[1, 0], [0, 1]])
    x = np.array([2**62, 2**62 + 1])
    assert model.boundary(0, 1).side(x) == -1
    assert model.region(1).contains(x)
    assert model.nearest_boundary(x)[:2] == (0, pytest.approx(0.5**0.5))


@every_call
def test_errors_name_the_row_and_shape_of_the_whole_input(call):
    X = counts(140_000)
    X[[135_001, 139_000], 1] = np.inf
    with pytest.raises(ValueError, match="row 135001"):
        call(X)
    with pytest.raises(ValueError, match=r"shape \(140000, 2\).* 3 features"):
        call(X[:, :2])
    with pytest.raises(TypeError, match="complex"):
        call(X.astype(complex))


@every_call
@pytest.mark.parametrize(("part", "at"), [("indices", 6 * 135_001), ("indptr", 135_002)])
def test_a_corrupt_sparse_matrix_is_refused(call, part, at):
    X = untidy_csr(counts(140_000))
    getattr(X, part)[at] = -1
    with pytest.raises(ValueError, match="corrupt sparse matrix: row 135001"):
        call(X)


@pytest.mark.parametrize("shape", [(1_000_000, 2), (4000, 500), (40, 50_000)], ids=str)
@pytest.mark.parametrize("form", ["fortran", "csr"])
def test_memory_is_the_result_and_a_few_mebibytes(shape, form):
    rng = np.random.default_rng(0)
    model = lc.MulticlassClassifier(rng.normal(size=(4, shape[1])))
    X = BATCHES[form](rng.integers(0, 3, shape, np.int8))
    plane = model.boundary(0, 1)
    for call in (model.nearest_boundary, plane.project, plane.distance, model.region(0).contains):
        tracemalloc.start()
        try:
            result = call(X)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        parts = result if isinstance(result, tuple) else [result]
        assert peak < sum(part.nbytes for part in parts) + (4 << 20)

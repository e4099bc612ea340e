"""Lazy results, on Dask's own schedulers and on a cluster of two processes."""

import os

import numpy as np
import pytest

import linclass as lc
from scoring_calls import assert_same, every_call

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")

NAMES = ["a", "b", "c", "d"]
DENSE = np.random.default_rng(0).integers(0, 4, (60, 4)).astype(np.float32)
FRAME = pd.DataFrame(DENSE, columns=NAMES)


def forbid_computing(*args, **options):
    raise AssertionError("something was computed")


def assert_lazy_like(X, dense, calls):
    for name, call in calls.items():
        with dask.config.set(scheduler=forbid_computing):
            lazy = call(X)
        expected = call(dense)
        pairs = zip(lazy, expected, strict=True) if isinstance(lazy, tuple) else [(lazy, expected)]
        for part, whole in pairs:
            assert isinstance(part, da.Array), name
            assert (part.dtype, part.shape[1:]) == (whole.dtype, whole.shape[1:]), name
        assert_same(dask.compute(lazy, scheduler="synchronous")[0], expected, name)


@pytest.mark.parametrize("chunks", [(60, 4), (25, 4), (25, 3), ((0, 60, 0), (4,))], ids=str)
def test_arrays(chunks):
    assert_lazy_like(da.from_array(DENSE, chunks), DENSE, every_call(4, np.float32))


def test_unknown_numbers_of_rows():
    X = da.from_array(DENSE, (25, 2))
    assert_lazy_like(X[X[:, 0] > 1], DENSE[DENSE[:, 0] > 1], every_call(4))


def test_sparse_blocks():
    X = da.from_array(DENSE, (25, 4)).map_blocks(pytest.importorskip("scipy.sparse").csr_matrix)
    assert_lazy_like(X, DENSE, every_call(4))


def test_one_object():
    calls = {name: call for name, call in every_call(4).items() if "objects" not in name}
    assert_lazy_like(da.from_array(DENSE[0], 3), DENSE[0], calls)


def test_argmax_and_sign():
    calls = {"argmax": lc.argmax, "sign": lc.sign}
    assert_lazy_like(da.from_array(DENSE - 1, (25, 3)), DENSE - 1, calls)


def test_frames():
    assert_lazy_like(dd.from_pandas(FRAME, npartitions=3), DENSE, every_call(4, np.float32, NAMES))


def test_frames_are_matched_by_name_and_take_the_result_as_a_column():
    model = lc.BinaryClassifier([1, 10], feature_names=["c", "a"])
    frame = dd.from_pandas(FRAME.assign(note="text"), npartitions=3)
    scored = frame.assign(score=model.decision_function(frame)).compute()
    assert (scored.score == FRAME.c + 10 * FRAME.a).all()


def test_joining_columns_does_not_grow_the_blocks():
    labels = lc.predict(da.zeros((10**6, 1000), chunks=(10**5, 100)), np.ones(1000))
    assert labels.chunksize[0] * 1000 <= 10**5 * 100


def test_faults_in_the_call_show_at_once():
    model = lc.BinaryClassifier(np.ones(4), feature_names=NAMES)
    X, frame = da.from_array(DENSE, (25, 4)), dd.from_pandas(FRAME, npartitions=2)
    for call, error, message in [
        (lambda: model.predict(X[:, :3]), ValueError, r"shape \(60, 3\).*need 4 features"),
        (lambda: model.predict(X[None]), ValueError, "3-D"),
        (lambda: model.predict_proba(X), ValueError, "no link"),
        (lambda: model.predict(X, out=np.empty(60)), TypeError, "lazy"),
        (lambda: model.predict(frame[NAMES[1:]]), ValueError, "lacks the model's column 'a'"),
        (lambda: model.predict(frame.assign(b="x")), TypeError, "column 'b' of X holds text"),
        (lambda: model.predict(frame.a), TypeError, "Dask Series"),
        (lambda: model.predict(dask.delayed(DENSE)), TypeError, "Dask Delayed"),
        (lambda: model.predict([X[0], X[1]]), TypeError, r"\.compute\(\)"),
        (lambda: model.predict(dict.fromkeys(NAMES, X[0])), TypeError, r"\.compute\(\)"),
        (lambda: lc.predict(DENSE, X), TypeError, r"weights .* \.compute\(\)"),
    ]:
        with dask.config.set(scheduler=forbid_computing), pytest.raises(error, match=message):
            call()


def test_faults_in_the_data_name_their_block():
    X = DENSE.copy()
    X[47, 1] = np.nan
    frame = dd.from_pandas(pd.DataFrame(X), npartitions=3)
    for lazy in (da.from_array(X, (20, 4)), frame):
        with pytest.raises(ValueError, match="block 2: X has NaN or infinity in row 7"):
            lc.predict(lazy, np.ones(4)).compute()


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("kind", ["array", "frame"])
def test_a_cluster_gets_the_model_once_for_each_worker(client, kind):
    def count_arrivals():
        from linclass import storage

        def counted(content, original=storage.from_content):
            counted.arrivals += 1
            return original(content)

        counted.arrivals = 0
        counted.__module__, counted.__qualname__ = storage.__name__, "from_content"
        storage.from_content = counted

    weights = np.random.default_rng(len(kind)).normal(size=(5, 4))
    model = lc.MulticlassClassifier(weights, link="softmax", feature_names=NAMES)
    X = da.from_array(DENSE, (2, 4)) if kind == "array" else dd.from_pandas(FRAME, npartitions=30)
    client.run(count_arrivals)
    lazy = (model.predict(X), model.predict_proba(X), *model.top_k(X, 2))
    results = client.compute(lazy, sync=True)
    expected = (model.predict(DENSE), model.predict_proba(DENSE), *model.top_k(DENSE, 2))
    assert_same(tuple(results), expected)

    arrivals = client.run(lambda: (os.getpid(), lc.storage.from_content.arrivals))
    assert len({os.getpid(), *(pid for pid, _ in arrivals.values())}) == 3
    assert [count for _, count in arrivals.values()] == [1, 1]

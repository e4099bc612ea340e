"""pandas, Polars and Arrow tables, and rows with names."""

import datetime
import decimal
import gc
from collections import defaultdict, namedtuple
from types import MappingProxyType

import numpy as np
import pytest

import exact
import linclass as lc
from scoring_calls import assert_same, assert_scores_like, every_call, peak_bytes

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

NARROW = ["float32", "float16", "int8", "uint8", "int16", "uint16", "bool"]
WIDE = ["float64", "int32", "uint32", "int64", "uint64"]


def chunked(columns):
    """Each column is cut at places of its own, and starts within its buffers."""

    def cut(values, step):
        array = pa.array(np.concatenate([values[:3], values]))[len(values[:3]) :]
        chunks = [array[:0]] + [array[at : at + step] for at in range(0, len(array), step)]
        return pa.chunked_array(chunks)

    step = max(len(next(iter(columns.values()))) // 4, 1)
    return pa.table({name: cut(v, step + i) for i, (name, v) in enumerate(columns.items())})


class Foreign:
    """Another library's table, which has only the Arrow stream interface."""

    def __init__(self, table):
        self.__arrow_c_stream = table.__arrow_c_stream__

    def __arrow_c_stream__(self, requested_schema=None):
        return self.__arrow_c_stream(requested_schema)


def nullable(columns):
    return pd.DataFrame({k: v if v.dtype == "f2" else pd.array(v) for k, v in columns.items()})


MAKERS = {
    "pandas": pd.DataFrame,
    "pandas nullable": nullable,
    "pandas on Arrow": lambda columns: chunked(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": pl.DataFrame,
    "Polars chunked": lambda columns: pl.from_arrow(chunked(columns), rechunk=False),
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
    "Arrow chunked": chunked,
    "stream": lambda columns: Foreign(chunked(columns)),
    "structured": lambda columns: np.rec.fromarrays(list(columns.values()), names=list(columns)),
}
FROM_ARROW = {
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": lambda table: pl.from_arrow(table, rechunk=False),
    "Arrow": lambda table: table,
    "stream": Foreign,
}
ROWS = {
    "dict": dict,
    "mapping": MappingProxyType,
    "Series": lambda row: pd.Series(row, dtype=object),
    "named tuple": lambda row: namedtuple("Row", row)(**row),
}


def each(name, makers):
    return pytest.mark.parametrize(name, makers.values(), ids=makers)


def small_columns(types, rows):
    rng = np.random.default_rng(rows)
    return {f"{t}_{i}": rng.integers(0, 4, rows).astype(t) for i, t in enumerate(types)}


def stacked(columns, dtype=np.float64):
    return np.column_stack(list(columns.values())).astype(dtype)


@pytest.fixture
def model():
    return lc.BinaryClassifier([1.0, 10.0], feature_names=["a", "b"])


@each("make", MAKERS)
@pytest.mark.parametrize("rows", [0, 1, 75])
@pytest.mark.parametrize(
    ("types", "result_type"),
    [
        (NARROW, "float32"),
        (NARROW + WIDE, "float64"),
        (["float32", "uint8", "int16"], "float32"),
        (["float32", "int32"], "float64"),
        (["float32"] * 3, "float32"),
    ],
)
def test_every_call(make, rows, types, result_type):
    columns = small_columns(types, rows)
    assert_scores_like(make(columns), stacked(columns, result_type), np.float32, list(columns))


@each("make", MAKERS)
def test_labels_are_exact(isa, make):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(4, 3))
    columns = {"a": rng.integers(-99, 99, 200), "b": rng.normal(size=200).astype(np.float32)}
    normal = weights[0] - weights[1]
    columns["c"] = -(stacked(columns) @ normal[:2]) / normal[2]  # onto a boundary
    X = stacked(columns)
    assert (
        lc.MulticlassClassifier(weights).predict(make(columns)) == exact.labels(X, weights)
    ).all()
    assert (lc.predict(make(columns), normal) == exact.sides(X, normal)).all()


@pytest.mark.parametrize("classes", range(1, 7))
@pytest.mark.parametrize(
    "types", [["float32", "int8", "float32"], ["float64", "int64", "float32", "float64", "bool"]]
)
def test_long_columns_in_place_beside_converted_ones(isa, threads, types, classes):
    rng = np.random.default_rng(classes)
    for rows, repeats in [(16, 1), (112, 3), (203, 7), (9001, 4)]:
        columns = small_columns(types * repeats, rows)
        weights = rng.integers(-9, 9, (classes, len(columns))).astype(types[0])
        X, expected = pa.table(columns), stacked(columns) @ weights.T + 0.5
        assert (lc.scores(X, weights, 0.5) == expected).all()
        assert (lc.predict(X, weights, 0.5) == expected.argmax(axis=1)).all()
        assert (lc.predict(X, weights[0], 0.5) == np.sign(expected[:, 0])).all()
        *_, last = (name for name in columns if name.startswith(types[0]))
        columns[last][rows // 2] = np.nan
        with pytest.raises(ValueError, match=f"row {rows // 2}, column '{last}'"):
            lc.predict(pa.table(columns), weights)


@each("make", MAKERS)
@pytest.mark.parametrize("rows", [1, 9])
@pytest.mark.parametrize("other", ["float64", "int64"])
@pytest.mark.parametrize(("dtype", "power"), [("int64", 53), ("int64", 62), ("uint64", 63)])
def test_64_bit_integers_are_not_rounded(make, rows, other, dtype, power):
    columns = {"a": np.full(rows, 2**power + 1, dtype), "b": np.ones(rows, other)}
    model = lc.BinaryClassifier([1, -(2.0**power)], -0.5, feature_names=["a", "b"])
    assert model.predict(make(columns)).tolist() == [1] * rows


@each("make", {**MAKERS, "dict of columns": dict})
@pytest.mark.parametrize("rows", [1, 6])
class TestNames:
    def test_order_does_not_matter(self, model, make, rows):
        X = make({"b": np.full(rows, 2.0), "a": np.full(rows, 1.0)})
        assert model.decision_function(X).tolist() == [21] * rows

    def test_other_columns_are_ignored(self, model, make, rows):
        others = {"id": np.full(rows, "x"), "gap": np.full(rows, np.nan)}
        X = make({"b": np.full(rows, 2), **others, "a": np.full(rows, 1.0)})
        assert model.decision_function(X).tolist() == [21] * rows

    def test_missing(self, model, make, rows):
        with pytest.raises(ValueError, match=r"lacks the model's column 'b'; it has .*'a', 'B'"):
            model.predict(make({"a": np.ones(rows), "B": np.ones(rows)}))

    def test_text(self, model, make, rows):
        with pytest.raises(TypeError, match=r"column 'b' of X holds .*text"):
            model.predict(make({"a": np.ones(rows), "b": np.full(rows, "1")}))


@each("make", MAKERS)
def test_a_model_without_names_goes_by_position(make):
    X = make({"b": np.full(3, 2.0), "a": np.ones(3)})
    assert lc.scores(X, [1, 10]).tolist() == [12] * 3
    with pytest.raises(ValueError, match=r"shape \(.+, 2\).* need 3 features"):
        lc.BinaryClassifier([1, 2, 3]).predict(X)


@pytest.mark.parametrize("rows", [1, 4])
def test_duplicate_names(model, rows):
    names = ["a", "b", "b"]
    for X in (
        pd.DataFrame(np.ones((rows, 3)), columns=names),
        pa.table([np.ones(rows)] * 3, names=names),
        pd.Series(np.ones(3), index=names),
    ):
        with pytest.raises(ValueError, match="duplicate column 'b'"):
            model.predict(X)
    unused = pd.DataFrame(np.ones((rows, 4)), columns=["x", "a", "x", "b"])
    assert model.decision_function(unused).tolist() == [11] * rows


def test_numbered_columns_do_not_pass_for_names(model):
    with pytest.raises(ValueError, match="lacks the model's columns 'a', 'b'; it has columns 0, 1"):
        model.predict(pd.DataFrame(np.ones((3, 2))))


@each("convert", FROM_ARROW)
@pytest.mark.parametrize("kind", [pa.float64(), pa.int64(), pa.bool_()], ids=str)
def test_nulls_are_found_over_all_chunks(model, convert, kind):
    values = pa.array([1] * 29 + [None] + [1] * 5).cast(kind)
    table = pa.table({"a": np.ones(35), "b": pa.chunked_array([values[:11], values[11:]])})
    for X, row in ((table, 29), (table[3:], 26), (table[29:30], 0)):
        with pytest.raises(ValueError, match=f"null in row {row}, column 'b'"):
            model.predict(convert(X))
    assert len(model.predict(convert(table[:29]))) == 29
    assert len(model.predict(convert(table[30:]))) == 5


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "boolean", "category", "Sparse[float64]"])
def test_pandas_extension_columns(model, dtype):
    X = pd.DataFrame({"a": [1.0, 2, 3], "b": pd.Series([1, 0, None]).astype(dtype)})
    assert model.decision_function(X[:2]).tolist() == [11, 2]
    assert model.decision_function(X[1:2]).tolist() == [2]
    with pytest.raises(ValueError, match="null in row 2, column 'b'"):
        model.predict(X)


@each("make", {name: make for name, make in MAKERS.items() if "nullable" not in name})
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("rows", [1, 50])
def test_the_lowest_row_that_is_not_finite_is_named(make, bad, rows):
    columns = {"a": np.ones(rows), "b": np.ones(rows)}
    columns["b"][rows * 3 // 4 :] = bad
    for call in every_call(2, names=["a", "b"]).values():
        with pytest.raises(ValueError, match=f"infinity in row {rows * 3 // 4}, column 'b'"):
            call(make(columns))


@each("convert", FROM_ARROW)
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    "values",
    [
        pa.array([datetime.datetime(2020, 1, 1)]),
        pa.array([datetime.timedelta(1)]),
        pa.array([decimal.Decimal("1.5")]),
        pa.array(["red"]).dictionary_encode(),
        pa.array([[1.0]]),
        pa.array([b"1"]),
        pa.nulls(1),
    ],
    ids=lambda values: str(values.type),
)
def test_columns_of_other_types(model, convert, rows, values):
    table = pa.table({"a": np.ones(rows), "b": pa.concat_arrays([values] * rows)})
    with pytest.raises(TypeError, match="column 'b' of X holds"):
        model.predict(convert(table))


@pytest.mark.parametrize(
    "values",
    [
        pd.date_range("2020", periods=2),
        pd.date_range("2020", periods=2, tz="UTC"),
        pd.period_range("2020", periods=2),
        pd.Categorical(["x", "y"]),
        pd.interval_range(0, 2),
        np.array([1j, 2]),
        np.array([1, 2], object),
    ],
    ids=lambda values: str(values.dtype),
)
def test_pandas_columns_of_other_types(model, values):
    for X in (pd.DataFrame({"a": 1.0, "b": values}), pd.DataFrame({"a": values, "b": values})):
        with pytest.raises(TypeError, match=r"column '[ab]' of X holds"):
            model.predict(X)


@pytest.mark.parametrize("rows", [1, 2])
def test_codes_do_not_pass_for_values(model, rows):
    periods = pa.array(pd.period_range("2020", periods=rows))
    for values in (periods, pa.array([7.0] * rows).dictionary_encode()):
        with pytest.raises(TypeError, match="column 'b' of X holds"):
            model.predict(pa.table({"a": np.ones(rows), "b": values}))


def test_struct_arrays_with_offsets_and_nulls(model):
    rows = pa.array([None, {"a": 1, "b": True}, {"a": 2, "b": False}, None])
    assert model.decision_function(pa.chunked_array([rows[1:3]])).tolist() == [11, 2]
    with pytest.raises(ValueError, match="null in place of row 2"):
        model.predict(pa.chunked_array([rows[1:]]))


def test_a_failing_stream_gives_its_cause(model):
    batch = pa.record_batch({"a": [1.0], "b": [2.0]})

    def batches():
        yield batch
        raise RuntimeError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        model.predict(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_a_lazy_polars_frame_is_not_collected(model):
    with pytest.raises(TypeError, match="LazyFrame"):
        model.predict(pl.LazyFrame({"a": [1.0], "b": [2.0]}))


@each("make", MAKERS)
def test_a_wrong_out_is_refused(model, make):
    X = make({"a": np.ones(20), "b": np.ones(20)})
    read_only = np.empty(20)
    read_only.flags.writeable = False
    for out, error, message in [
        (np.empty(19), ValueError, r"shape \(19,\), but the result has shape \(20,\)"),
        (np.empty(21), ValueError, r"shape \(21,\), but the result has shape \(20,\)"),
        (np.empty(20, np.float32), TypeError, "dtype float32"),
        (np.empty(40)[::2], ValueError, "contiguous"),
        (read_only, ValueError, "read-only"),
        ([0.0] * 20, TypeError, "NumPy array"),
    ]:
        with pytest.raises(error, match=message):
            model.decision_function(X, out=out)


def test_out_may_not_overlap_a_later_chunk(model):
    out = np.ones(4)
    X = pa.table({"a": np.ones(4), "b": pa.chunked_array([out[2:], out[:2]])})
    with pytest.raises(ValueError, match="overlaps"):
        model.decision_function(X, out=out)
    assert (out == 1).all()


@each("make", MAKERS)
def test_columns_are_read_in_place(make):
    columns = small_columns(["float64", "int32", "bool", "bool"] * 8, 400_000)
    X = make(columns)
    model = lc.BinaryClassifier(np.arange(32.0), feature_names=list(columns)[::-1])
    chunks = X.n_chunks("all") if isinstance(X, pl.DataFrame) else None
    out = np.empty(400_000)
    arrow_bytes = pa.total_allocated_bytes()
    assert (
        peak_bytes(lambda: model.decision_function(X, out=out)) < 6_000_000
    )  # booleans alone: 6.4 MB
    assert pa.total_allocated_bytes() <= arrow_bytes
    assert chunks is None or X.n_chunks("all") == chunks
    assert (out == sum(w * v.astype(float) for w, v in enumerate(reversed(columns.values())))).all()


def test_top_k_of_large_chunks_holds_little_beside_its_result():
    columns = small_columns(["float64"] * 4, 400_000)
    model, X = lc.MulticlassClassifier(np.eye(4)), pa.concat_tables([pa.table(columns)] * 2)
    assert peak_bytes(lambda: model.top_k(X, 2)) < 800_000 * 32 + (4 << 20)
    assert_same(model.top_k(X, 2), model.top_k(np.tile(stacked(columns), (2, 1)), 2))


@each("convert", FROM_ARROW)
def test_arrow_memory_is_released(model, convert):
    gc.collect()
    before = pa.total_allocated_bytes()
    table = pa.table({"a": [1.0] * 999, "b": [1.0] * 998 + [None]})
    model.predict(convert(table[:900]))
    with pytest.raises(ValueError, match="null"):
        model.predict(convert(table))
    assert pa.total_allocated_bytes() > before
    del table
    gc.collect()
    assert pa.total_allocated_bytes() == before


def test_pandas_without_its_private_accessors(monkeypatch):
    monkeypatch.delattr(pd.DataFrame, "_get_column_array")
    monkeypatch.delattr(pd.DataFrame, "_can_fast_transpose")
    columns = small_columns(WIDE, 20)
    for make in (pd.DataFrame, nullable):
        assert_scores_like(make(columns), stacked(columns), names=list(columns))


@each("make", {**ROWS, "float Series": lambda row: pd.Series(row, dtype=float)})
def test_one_named_row(model, make):
    assert model.decision_function(make({"b": 2, "a": 1.0})) == 21
    row, dense = {"c": True, "a": np.float32(2), "b": 3}, np.array([2.0, 3, 1])
    for name, call in every_call(3, names=["a", "b", "c"]).items():
        if "." in name or "top_k" in name:  # The plain functions have no names.
            assert_same(call(make(row)), call(dense), name)
    out = np.empty(())
    assert model.decision_function(make({"b": 2, "a": 1.0}), out=out) is out
    assert out == 21


@each("make", ROWS)
def test_faults_in_a_named_row(model, make):
    assert model.decision_function(make({"id": "x", "b": 2, "a": 1, "gap": None})) == 21
    with pytest.raises(ValueError, match="lacks the model's column 'b'"):
        model.predict(make({"a": 1.0, "c": 2.0}))
    for value, error in [
        (None, ValueError),
        (pd.NA, ValueError),
        (np.nan, ValueError),
        ("2", TypeError),
        (2j, TypeError),
        (2**64, TypeError),
        ([2.0], TypeError),
        (decimal.Decimal(2), TypeError),
    ]:
        with pytest.raises(error, match="column 'b'"):
            model.predict(make({"a": 1.0, "b": value}))


@each("make", ROWS)
def test_a_named_row_keeps_its_64_bit_integers(make):
    model = lc.BinaryClassifier([1, -(2.0**53)], -0.5, feature_names=["a", "b"])
    assert model.predict(make({"a": 2**53 + 1, "b": 1.0})) == 1


@each("make", ROWS)
def test_a_list_of_named_rows(model, make):
    rows = [make({"b": 2, "a": 1.0}), make({"a": 3, "id": "x", "b": True})]
    assert model.decision_function(rows).tolist() == [21, 13]
    for last, message in [
        (make({"a": 1}), "row 2: X lacks the model's column 'b'"),
        (make({"a": 1, "b": None}), "null in row 2, column 'b'"),
        ([1, 2], "row 2: X mixes rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict([*rows, last])


def test_a_list_keeps_its_64_bit_integers_beside_floats():
    weights, row = [1, -(2.0**53)], [2**53 + 1, 1.0]
    assert lc.predict(row, weights, -0.5) == 1
    assert lc.predict([row, (2**53, 1.0)], weights, -0.5).tolist() == [1, -1]


def test_a_default_is_not_a_value(model):
    with pytest.raises(ValueError, match="lacks the model's column 'b'"):
        model.predict(defaultdict(float, a=1.0))


def test_a_dict_needs_names():
    with pytest.raises(TypeError, match="feature_names"):
        lc.BinaryClassifier([1, 10]).predict({"a": 1, "b": 2})


def test_a_dict_of_uneven_columns(model):
    with pytest.raises(ValueError, match="column 'b' of X has 1 rows, but column 'a' has 2"):
        model.predict({"a": [1, 2], "b": [1]})
    with pytest.raises(ValueError, match="one value for 'b'"):
        model.predict({"a": [1, 2], "b": 1})


def test_a_dict_of_series_needs_one_index(model):
    a, b = pd.Series([1, 3]), pd.Series([2, 4])
    assert model.decision_function({"a": a, "b": b}).tolist() == [21, 43]
    with pytest.raises(ValueError, match=r"'a' and 'b' .* different indexes"):
        model.predict({"a": a, "b": b[::-1]})


def test_a_record_is_a_named_row(model):
    assert model.decision_function(np.array([(2, 1.0)], [("b", "i4"), ("a", ">f8")])[0]) == 21


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array, lambda v: pa.chunked_array([v])])
def test_a_single_column_is_one_object(make):
    assert_scores_like(make([1.0, 2.0, 3.0]), np.array([1.0, 2.0, 3.0]))
    with pytest.raises(ValueError, match="NaN"):
        lc.predict(make([1.0, None]), [1, 2])

"""The lossy export in integers."""

import numpy as np
import pytest

import linclass as lc
from firmware.cases import KINDS, build, digits, gaussian_model, library_decisions
from firmware.host import TRAP_UNDEFINED, UNTOUCHED, Exported


def count_changes(model, exported, X):
    changed = exported.predict(X) != library_decisions(model, X)
    return int(changed.reshape(len(X), -1).any(axis=1).sum())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("quantize", "dtype"), [("int8", "float32"), ("int8", "int16"), ("int16", "float64")]
)
def test_report_counts_the_labels_that_the_c_changes(tmp_path, kind, quantize, dtype):
    rng = np.random.default_rng(1)
    model = gaussian_model(kind, np.float64, rng, thresholds=[300, -200, 0, 50])
    X = rng.normal(100, 500, size=(4000, 7)).astype(dtype)
    exported = Exported(
        model, tmp_path, TRAP_UNDEFINED, quantize=quantize, calibration=X, dtype=dtype
    )
    report = exported.report
    assert (report.n_calibration_rows, report.input_type) == (4000, f"{quantize}_t")
    assert report.n_changed == count_changes(model, exported, X)
    assert 0 < report.n_changed < 120 if quantize == "int8" else report.n_changed < 3
    note = f"{report.n_changed} of 4000 calibration rows"
    assert note in str(report)
    assert note in (tmp_path / "model.h").read_text()


def test_features_are_scaled_before_they_are_rounded(tmp_path):
    """A folded scaler: features of very different sizes, some far from zero."""
    rng = np.random.default_rng(2)
    mean, scale = np.array([1.7e9, 0, -40, 1e-3]), np.array([1, 1e5, 0.01, 1e-7])
    weights = rng.normal(size=(3, 4)) / scale
    model = lc.MulticlassClassifier(weights, -weights @ mean)
    X = mean + scale * rng.normal(size=(2000, 4))
    exported = Exported(model, tmp_path, quantize="int8", calibration=X[:1000])
    assert count_changes(model, exported, X[1000:]) < 20


def test_what_all_classes_share_costs_no_precision(tmp_path):
    rng = np.random.default_rng(3)
    model = lc.MulticlassClassifier(rng.normal(size=(3, 5)) - 1000, [1e6] * 3)
    X = rng.normal(size=(1000, 5))
    assert model.export_c(tmp_path / "m.h", quantize="int8", calibration=X).n_changed < 20


def test_weights_that_round_to_zero_do_not_shift_the_boundary(tmp_path):
    rng = np.random.default_rng(4)
    model = lc.BinaryClassifier([1] + [0.003] * 50, -0.5)
    X = np.c_[rng.random(1000), rng.random((1000, 50)) < 0.02]
    assert model.export_c(tmp_path / "m.h", quantize="int8", calibration=X).n_changed < 15


def test_digits_in_int8(tmp_path):
    _, model, X = digits(np.float32)
    exported = Exported(model, tmp_path, quantize="int8", calibration=X[:900], dtype="uint8")
    assert count_changes(model, exported, X[900:]) <= 3


@pytest.mark.parametrize(
    ("quantize", "n_features"), [("int8", 50), ("int8", 140_000), ("int16", 2), ("int16", 50)]
)
def test_sums_cannot_overflow(tmp_path, quantize, n_features):
    ones = np.ones(n_features)
    model = lc.MultilabelClassifier([ones, -ones], [1e30, 0])
    options = {"quantize": quantize, "calibration": [ones, -ones], "dtype": "int32"}
    exported = Exported(model, tmp_path, TRAP_UNDEFINED, **options)
    X = [ones * (2**31 - 1), ones * -(2**31)]
    assert exported.predict(X).tolist() == [[1, 0], [1, 1]]
    top = n_features * np.iinfo(quantize).max ** 2
    assert exported.scores(X)[:, 1].tolist() == [-top, top]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("later_wins", [False, True])
def test_ties_and_impossible_classes(tmp_path, kind, later_wins):
    weights = np.array([[1.0, -1], [99, 99], [-1, 1]])
    model = build(kind, weights, [0, -np.inf, 0], later_wins=later_wins)
    X = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1], [0, 0]])
    exported = Exported(model, tmp_path, quantize="int8", calibration=X)
    assert exported.report.n_changed == count_changes(model, exported, X) == 0


@pytest.mark.parametrize("bias", [[0, 1e-9, -1], [0, 0, 0]])
def test_bias_alone_decides_when_weights_are_zero(tmp_path, bias):
    model = lc.MulticlassClassifier(np.zeros((3, 2)), bias)
    assert model.export_c(tmp_path / "m.h", quantize="int8", calibration=[[1, 2]]).n_changed == 0


def test_labels_of_any_type_are_counted(tmp_path):
    model = lc.MulticlassClassifier(np.eye(3), classes=[["a"], None, 2])
    assert model.export_c(tmp_path / "m.h", quantize="int8", calibration=np.eye(3)).n_changed == 0


def test_feature_that_was_constant_still_counts(tmp_path):
    model = lc.BinaryClassifier([1.0, 1.0], -5)
    exported = Exported(model, tmp_path, quantize="int8", calibration=[[-1, 5], [1, 5]])
    assert exported.predict([[0.2, 4.5], [-0.2, 5.5]]).tolist() == [0, 1]


def test_features_saturate_and_must_be_finite(tmp_path):
    model = lc.BinaryClassifier([1.0])
    exported = Exported(model, tmp_path, TRAP_UNDEFINED, quantize="int8", calibration=[[-1], [1]])
    assert exported.scores([[1e308], [-1e308], [0.5]]).tolist() == [127**2, -(127**2), 64 * 127]
    statuses, output = exported.call("predict", [[np.nan], [np.inf]])
    assert statuses.tolist() == [1, 1]
    assert (output == UNTOUCHED).all()


def test_frames_and_sparse_rows_calibrate_like_arrays(tmp_path):
    pandas, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    model = lc.BinaryClassifier([1.0, 10.0], feature_names=["a", "b"], classes=["no", "yes"])
    X = np.array([[1.0, -200], [0, 300], [-3, 0]])
    headers = set()
    columns = {"b": X[:, 1], "a": X[:, 0].astype(int)}
    for rows in [X, X.tolist(), columns, pandas.DataFrame(columns), sparse.csr_array(X)]:
        model.export_c(tmp_path / "m.h", quantize="int8", calibration=rows)
        headers.add((tmp_path / "m.h").read_text())
    assert len(headers) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantize": "int8"}, "needs both"),
        ({"calibration": [[1, 2]]}, "needs both"),
        ({"dtype": "int8"}, "dtype must be one of float32, float64, not int8"),
        ({"quantize": "tiny", "calibration": [[1, 2]]}, "int8, int16, not 'tiny'"),
        ({"quantize": "int8", "calibration": np.empty((0, 2))}, "at least one row"),
        ({"quantize": "int8", "calibration": [1, 2]}, r"shape \(2,\)"),
        ({"quantize": "int8", "calibration": [[1, 2, 3]]}, "3"),
        ({"quantize": "int8", "calibration": [[1, 2], [np.nan, 0]]}, "row 1"),
        ({"quantize": "int8", "calibration": [[1, 2], [0.5, 0]], "dtype": "int16"}, "row 1"),
        ({"quantize": "int8", "calibration": [[-1, 2]], "dtype": "uint8"}, "uint8 cannot hold"),
        ({"quantize": "int8", "calibration": [[1e300, 2]], "dtype": "float32"}, "cannot hold"),
        ({"quantize": "int8", "calibration": [[1e308, 1e308]]}, "overflow"),
    ],
)
def test_bad_options_leave_the_file_alone(tmp_path, options, message):
    path = tmp_path / "m.h"
    path.write_text("kept")
    with pytest.raises(ValueError, match=message):
        lc.BinaryClassifier([10.0, 10.0]).export_c(path, **options)
    assert path.read_text() == "kept"

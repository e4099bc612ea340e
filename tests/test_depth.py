"""Depth and the nearest rival, against rational arithmetic."""

import math
import mmap
import runpy
import sys
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import exact
import linclass as lc
from linclass import _linclass

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])
# Classes in lanes, a row at a time, with the int8 screen, and with no table of norms.
SHAPES = [(2, 1), (3, 2), (7, 5), (17, 33), (70, 9), (100, 48), (1030, 3), (1030, 7), (1030, 24)]
every_path = pytest.mark.parametrize("shape", SHAPES, ids=str)


def decimal(value):
    return Decimal(value.numerator) / value.denominator


def true_distances(model, x, own):
    """To the boundary with each class, to 28 digits. Infinite where there is none."""
    scores = exact.scores(x[None], model.weights, model.bias)[0]
    ratios = [[w.as_integer_ratio() for w in row] for row in model.weights.tolist()]
    unit = max(denominator for row in ratios for _, denominator in row)
    integers = np.array([[n * (unit // d) for n, d in row] for row in ratios], object)
    squares = ((integers - integers[own]) ** 2).sum(axis=1)
    return [
        decimal(scores[own] - score) / decimal(Fraction(square, unit**2)).sqrt()
        if square and score != -math.inf
        else Decimal("inf")
        for score, square in zip(scores, squares, strict=True)
    ]


def check(model, X, rtol, atol=0.0):
    """All rows for labels and consistency, and a sample of them for distances."""
    depth = model.depth(X)
    rival, distance, _ = model.nearest_boundary(X)
    own = exact.labels(X, model.weights, model.bias, model.ties)
    np.testing.assert_array_equal(model._engine.nearest(X, False)[0], own)
    np.testing.assert_array_equal(distance, depth)
    assert depth.dtype == np.result_type(X, model.weights, np.float32)
    assert not np.signbit(depth).any()
    for row in np.unique(np.linspace(0, len(X) - 1, max(2, 3000 // model.weights.size), dtype=int)):
        distances = [float(value) for value in true_distances(model, X[row], own[row])]
        expected = pytest.approx(min(distances), rel=rtol, abs=atol)
        assert depth[row] == expected
        assert distances[rival[row]] == expected


def gaussian(shape, dtype, rows=37):
    rng = np.random.default_rng(shape)
    sizes = shape, shape[0], (rows, shape[1])
    return [rng.normal(size=size).astype(dtype) for size in sizes]


@both_types
@every_path
def test_depth_is_the_least_gap_over_separation(isa, shape, dtype):
    weights, bias, X = gaussian(shape, dtype)
    tolerance = 1e-5 if dtype == np.float32 else 1e-12
    check(lc.MulticlassClassifier(weights, bias), X, tolerance, tolerance)


@both_types
@every_path
@pytest.mark.parametrize("ties", ["first", "last"])
def test_ties_and_equal_weights(isa, shape, dtype, ties):
    rng = np.random.default_rng(shape)
    weights = rng.integers(-1, 2, shape).astype(dtype)
    weights[-1] = weights[0]
    X = rng.integers(-1, 2, (20, shape[1])).astype(dtype)
    X[0] = 0
    check(lc.MulticlassClassifier(weights, rng.integers(0, 2, shape[0]), ties=ties), X, 1e-6)


@both_types
@every_path
def test_weights_that_differ_in_their_last_bits(isa, shape, dtype):
    weights, _, X = gaussian(shape, dtype, rows=9)
    ulps = np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)
    check(lc.MulticlassClassifier(weights[0] + np.spacing(weights[0]) * ulps), X, 1e-6)


@every_path
@pytest.mark.parametrize("spread", [1e-2, 1e-4, 1e-5])
def test_nearly_equal_weights_stay_within_the_stated_error(isa, shape, spread):
    weights, _, X = gaussian(shape, np.float32, rows=20)
    weights = weights[0] + weights * np.float32(spread)
    check(lc.MulticlassClassifier(weights), X, rtol=0.125)


@every_path
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float64, 1e200), (np.float64, 1e-200), (np.float32, 1e30), (np.float32, 1e-30)],
)
def test_scaling_the_model_leaves_depth_unchanged(isa, shape, dtype, scale):
    weights, bias, X = gaussian(shape, dtype, rows=9)
    scaled = lc.MulticlassClassifier(weights * dtype(scale), bias * dtype(scale))
    tolerance = 1e-5 if dtype == np.float32 else 1e-12
    expected = lc.MulticlassClassifier(weights, bias).depth(X)
    np.testing.assert_allclose(scaled.depth(X), expected, rtol=tolerance, atol=tolerance)


@both_types
@every_path
@pytest.mark.parametrize("power", [0.75, -0.75], ids=["overflow", "underflow"])
def test_scores_out_of_range(isa, shape, dtype, power):
    weights, _, X = gaussian(shape, dtype, rows=3)
    scale = dtype(float(np.finfo(dtype).max) ** power)
    check(lc.MulticlassClassifier(weights * scale), X * scale, 1e-6)


@both_types
def test_weights_whose_difference_overflows(isa, dtype):
    largest = np.finfo(dtype).max
    model = lc.MulticlassClassifier(np.array([[largest, 0], [-largest, 0]], dtype))
    rival, distance, point = model.nearest_boundary(np.array([[3, 5], [-0.25, 1]], dtype))
    assert rival.tolist() == [1, 0]
    np.testing.assert_allclose(distance, [3, 0.25], rtol=1e-6)
    np.testing.assert_allclose(point, [[0, 5], [0, 1]], atol=1e-6)


@both_types
@every_path
def test_rows_on_a_boundary_have_depth_zero_only_if_they_tie(isa, shape, dtype):
    weights, bias, X = gaussian(shape, dtype, rows=20)
    model = lc.MulticlassClassifier(weights, bias)
    check(model, model.nearest_boundary(X)[2], rtol=0.125)


@every_path
def test_a_class_that_cannot_win_is_no_rival(isa, shape):
    weights, bias, X = gaussian(shape, np.float32)
    bias[::2] = -np.inf
    check(lc.MulticlassClassifier(weights, bias), X, 1e-5, 1e-5)


@every_path
@pytest.mark.parametrize("form", ["fortran", "strided", "sparse", "uint8", "float64"])
def test_layouts_and_types(isa, shape, form):
    weights, bias, X = gaussian(shape, np.float32, rows=70)
    X = np.round(np.maximum(X, 0) * 3)
    model = lc.MulticlassClassifier(weights, bias)
    other = {
        "fortran": np.asfortranarray,
        "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        "sparse": lambda X: pytest.importorskip("scipy.sparse").csr_array(X),
    }.get(form, lambda X: X.astype(form))(X)
    for found, expected in zip(
        model.nearest_boundary(other), model.nearest_boundary(X), strict=True
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("shape", [(300, 96), (1030, 64)], ids=str)
def test_the_screen_does_not_change_depth(isa, shape):
    weights, bias, X = gaussian(shape, np.float32, rows=200)
    model = lc.MulticlassClassifier(weights, bias)
    before = _linclass.screened_rows()
    screened = model.depth(X)
    assert _linclass.screened_rows() > before or isa in ("baseline", "neon")
    _linclass.allow_screen(False)
    try:
        np.testing.assert_allclose(model.depth(X), screened, rtol=2e-7)
    finally:
        _linclass.allow_screen(True)


@every_path
def test_a_row_has_the_same_depth_in_any_batch(isa, threads, shape):
    weights, bias, X = gaussian(shape, np.float32, rows=2000)
    model = lc.MulticlassClassifier(weights, bias)
    out = np.empty(len(X), np.float32)
    assert model.depth(X, out=out) is out
    assert [model.depth(x) for x in X[::97]] == out[::97].tolist()


@every_path
def test_a_shorter_step_keeps_the_label_and_a_longer_one_reaches_the_rival(shape):
    weights, bias, X = gaussian(shape, np.float64, rows=200)
    model = lc.MulticlassClassifier(weights, bias)
    labels = model.predict(X)
    rival, depth, point = model.nearest_boundary(X)
    np.testing.assert_allclose(np.linalg.norm(point - X, axis=1), depth, atol=1e-12)
    steps = np.random.default_rng(1).normal(size=X.shape)
    steps *= (depth / np.linalg.norm(steps, axis=1))[:, None]
    for step in (steps, point - X):
        np.testing.assert_array_equal(model.predict(X + 0.999999 * step), labels)
    np.testing.assert_array_equal(model.predict(X + 1.000001 * (point - X)), rival)


def test_the_nearest_rival_need_not_be_the_runner_up(isa):
    model = lc.MulticlassClassifier([[0, 0], [1, 0], [0, 10]], [0, -1, -5], classes=list("abc"))
    assert model.top_k([0, 0], 2)[0].tolist() == ["a", "b"]
    rival, distance, point = model.nearest_boundary([0, 0])
    assert (rival, distance, point.tolist()) == ("c", 0.5, [0, 0.5])


@pytest.mark.parametrize(
    "model",
    [
        lambda: lc.MulticlassClassifier([[1, 2]], classes=["a"]),
        lambda: lc.MulticlassClassifier([[1, 2], [1, 2]], [1, 0], classes=["a", "b"]),
        lambda: lc.MulticlassClassifier([[1, 2], [3, 4]], [1, -np.inf], classes=["a", "b"]),
        lambda: lc.MulticlassClassifier(np.ones((1100, 2)), classes=["a", *map(str, range(1099))]),
        lambda: lc.BinaryClassifier([0, 0], 0, classes=["b", "a"]),
        lambda: lc.BinaryClassifier([1, 2], -np.inf, classes=["a", "b"]),
    ],
    ids=["one class", "same weights", "dead rival", "many the same", "zero binary", "dead binary"],
)
def test_without_a_rival_depth_is_infinite(isa, model):
    X = np.arange(20.0).reshape(10, 2)
    rival, distance, point = model().nearest_boundary(X)
    assert model().depth(X).tolist() == distance.tolist() == [np.inf] * 10
    assert rival.tolist() == ["a"] * 10
    assert np.isnan(point).all()


def test_binary_depth_is_the_size_of_the_distance(isa):
    model = lc.BinaryClassifier([3, 4], -5, classes=["ham", "spam"])
    X = [[3, 4], [0, 0], [3, -1]]
    assert model.depth(X).tolist() == [4, 1, 0]
    rival, distance, point = model.nearest_boundary(X)
    assert rival.tolist() == ["ham", "spam", "ham"]
    np.testing.assert_allclose(distance, [4, 1, 0])
    np.testing.assert_allclose(point, [[0.6, 0.8], [0.6, 0.8], [3, -1]])


@every_path
def test_a_row_that_is_not_finite_is_named(isa, shape):
    weights, bias, X = gaussian(shape, np.float32)
    X[[21, 30], -1] = np.nan
    with pytest.raises(ValueError, match="row 21"):
        lc.MulticlassClassifier(weights, bias).depth(X)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_thousand_classes_need_no_table_of_pairs():
    weights, bias, X = gaussian((10_000, 8), np.float32, rows=100)
    before = resident_bytes()
    model = lc.MulticlassClassifier(weights, bias)
    tracemalloc.start()
    try:
        model.nearest_boundary(X)
        assert model.region(7).A.shape == (9_999, 8)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()
    assert resident_bytes() - before < 40e6  # The table would take 400e6.
    check(model, X, 1e-6)


def test_reviewing_shallow_rows_raises_the_accuracy_of_the_rest(capsys):
    pytest.importorskip("sklearn")
    runpy.run_path(Path(__file__).parents[1] / "examples/review_shallow.py")["main"]()
    table = capsys.readouterr().out.splitlines()[1:6]
    accuracy = [float(line.split()[-1].rstrip("%")) for line in table]
    assert accuracy == sorted(accuracy)
    assert accuracy[0] < 98 < accuracy[-1]

"""The generated C gives the labels of real arithmetic, however it is compiled and run."""

import itertools
import platform

import numpy as np
import pytest

import linclass as lc
from firmware.cases import (
    KINDS,
    TYPE_PAIRS,
    any_finite,
    build,
    gaussian_model,
    hard_rows,
    library_decisions,
    rational_decisions,
)
from firmware.host import TRAP_UNDEFINED, UNTOUCHED, Exported

F32, F64 = np.float32, np.float64
FLOAT_MODES = ["default", "flush", "upward", "toward-zero"]

NATIVE = ["-march=native"] if platform.machine() == "x86_64" else []


def assert_exact(model, exported, X, modes=FLOAT_MODES):
    expected = rational_decisions(model, X)
    for mode in modes:
        np.testing.assert_array_equal(exported.predict(X, mode), expected, err_msg=mode)
    np.testing.assert_array_equal(library_decisions(model, X), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("weight_type", "input_type"), TYPE_PAIRS)
def test_hard_rows_in_every_pair_of_types(tmp_path, kind, weight_type, input_type):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(4, 7)).astype(weight_type)
    model = build(kind, weights, rng.normal(size=4), thresholds=rng.normal(size=4))
    exported = Exported(model, tmp_path, TRAP_UNDEFINED, dtype=input_type)
    assert_exact(model, exported, hard_rows(model, input_type, rng, 20))


@pytest.mark.parametrize("dtype", [F32, F64])
@pytest.mark.parametrize("weights", ["plain", "subnormal", "huge", "wild"])
def test_extreme_weights(tmp_path, dtype, weights):
    rng = np.random.default_rng(2)
    info, plain = np.finfo(dtype), rng.uniform(-1, 1, (3, 4)).astype(dtype)
    table = {
        "plain": plain,
        "subnormal": plain * info.smallest_normal * 2,
        "huge": np.sign(plain) * info.max,
        "wild": any_finite(rng, plain.shape, dtype),
    }[weights]
    model = lc.MulticlassClassifier(table)
    assert_exact(model, Exported(model, tmp_path, TRAP_UNDEFINED), hard_rows(model, dtype, rng))


def test_float64_bias_outside_the_range_of_float32_weights(tmp_path):
    rng = np.random.default_rng(3)
    model = lc.MultilabelClassifier(
        np.array([[1, -1], [2, 1], [3e38, 0], [1, -1]], F32), [-5e-324, 1e300, -1e70, 1e-60]
    )
    assert_exact(model, Exported(model, tmp_path, TRAP_UNDEFINED), hard_rows(model, F32, rng))


@pytest.mark.parametrize("dtype", [F32, F64])
def test_class_masked_by_the_most_negative_bias(tmp_path, dtype):
    rng = np.random.default_rng(7)
    bias = [np.finfo(dtype).min, 0, 1, np.finfo(dtype).min]
    model = lc.MulticlassClassifier(rng.normal(size=(4, 7)).astype(dtype), bias)
    assert_exact(model, Exported(model, tmp_path), hard_rows(model, dtype, rng, 10))


def test_biases_that_both_overflow_float32(tmp_path):
    model = lc.MulticlassClassifier(F32([[-1e18], [0]]), [1e40, 1e39])
    assert_exact(model, Exported(model, tmp_path, ["-O0"]), F32([[1e17], [1e23]]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("later_wins", [False, True])
def test_true_ties_follow_the_rule(tmp_path, kind, later_wins):
    weights = np.array([[1, -1, 0], [0, 1, 1], [1, -1, 0], [-1, 0, 1]], F32)
    model = build(kind, weights, [0, 1, 0, 0], later_wins=later_wins, thresholds=[1, 0, 0, -1])
    X = np.array(list(itertools.product([-1, -0.0, 1, 2], repeat=3)), F32)
    assert_exact(model, Exported(model, tmp_path), X)


@pytest.mark.parametrize("kind", KINDS)
def test_bias_of_minus_infinity_never_wins(tmp_path, kind):
    rng = np.random.default_rng(4)
    weights = np.array([[9, 9], [1, -1], [-1, 2], [-9, 9]], F32)
    model = build(kind, weights, [-np.inf, 0, 1, -np.inf], later_wins=True)
    assert_exact(model, Exported(model, tmp_path), hard_rows(model, F32, rng, 10))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [
        ["-O0"],
        ["-O2", "-ffp-contract=off"],
        ["-O2", "-ffp-contract=fast", *NATIVE],
        ["-O3", "-ffast-math", *NATIVE],
    ],
    ids=" ".join,
)
def test_compiler_options_change_no_label(tmp_path, compiler, flags):
    rng = np.random.default_rng(5)
    model = gaussian_model("multiclass", F32, rng, shape=(3, 19))
    exported = Exported(model, tmp_path, flags, compiler)
    X = hard_rows(model, F32, rng, 10)
    assert_exact(model, exported, X)

    X = np.ones((3, 19))
    X[:, 18] = [np.nan, np.inf, -np.inf]
    assert exported.call("predict", X)[0].tolist() == [1, 1, 1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x87")
def test_excess_precision(tmp_path):
    rng = np.random.default_rng(6)
    model = gaussian_model("multiclass", F64, rng)
    exported = Exported(model, tmp_path, ["-O2", "-mfpmath=387", "-Wno-double-promotion"])
    assert_exact(model, exported, hard_rows(model, F64, rng, 10), ["default"])


def test_roundings_that_all_go_one_way(tmp_path):
    """Every small term is lost beside the first, so the error nears its bound."""
    small = np.full(300, 2.0**-23 * 0.99)
    model = lc.BinaryClassifier(np.ones(302, F32))
    X = [[1, *small, -1 - k * 2.0**-23] for k in range(0, 600, 7)]
    assert_exact(model, Exported(model, tmp_path), np.array(X, F32))


@pytest.mark.parametrize(
    ("weights", "bias", "dtype", "X", "index"),
    [
        (F64([1]), -1.0000000000000002, F64, [[1]], 0),
        (F64([1]), -1.0000000000000002, F32, [[1]], 0),
        (F32([1, 1, 1]), -0.5, F32, list(itertools.permutations([1e8, 1, -1e8])), 1),
        (F32([1, -1]), -0.5, F64, [[16777217, 16777216]], 1),
        (F64([10, -10]), 0, F64, [[1e308, 1e308]], 1),
        (F64([0, 0]), 0, F64, [[1, 2]], 1),
        (F32([1e30, -1]), 0, F32, [[1e-40, 1e-11]], 1),
        (F32([1e-40, -1]), 0, F32, [[1e15, 1e-26]], 1),
        (F32([1e-20] * 21), 0, F32, [[9e-19] * 20 + [-3e-18]], 1),
    ],
    ids=[
        *("lossy", "lossy-float-input", "cancellation", "narrowing", "overflow", "no-weights"),
        *("subnormal-input", "subnormal-weight", "subnormal-products"),
    ],
)
def test_known_answers(tmp_path, weights, bias, dtype, X, index):
    exported = Exported(lc.BinaryClassifier(weights, bias), tmp_path, dtype=dtype)
    for mode in FLOAT_MODES:
        assert exported.predict(X, mode).tolist() == [index] * len(X)


def test_probability_threshold_is_not_on_the_score(tmp_path):
    model = lc.BinaryClassifier([1.0], link="logistic", probability_threshold=0.8)
    assert Exported(model, tmp_path).predict([[1], [1.5]]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_non_finite_input_is_an_error_even_behind_a_zero_weight(tmp_path, kind):
    link = "softmax" if kind == "multiclass" else "logistic"
    exported = Exported(build(kind, np.array([[0.0, 1], [0, 2]]), [0, 0], link=link), tmp_path)
    for function in ["predict", "scores", "distance", "predict_proba"]:
        statuses, output = exported.call(function, [[np.nan, 1], [np.inf, 1], [1, -np.inf]])
        assert statuses.tolist() == [1, 1, 1]
        assert (output == UNTOUCHED).all()

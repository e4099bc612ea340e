"""Another library may have changed how this thread rounds. Answers stay, and so does that."""

import contextlib
import ctypes
import itertools
import pickle
import platform
import sys

import numpy as np
import pytest

import exact
import hard_inputs as hard
import linclass as lc
from routes import assert_same, every_route

# Which 32-bit word of fenv_t is the control register, and the bits to set in it.
CONTROLS = {
    "x86_64": (7, {"flush": 0x8040, "down": 0x2000, "up": 0x4000, "to zero": 0x6000}),
    "aarch64": (0, {"flush": 1 << 24, "down": 2 << 22, "up": 1 << 22, "to zero": 3 << 22}),
}
if sys.platform != "linux" or platform.machine() not in CONTROLS:
    pytest.skip("the layout of fenv_t is not known here", allow_module_level=True)

WORD, MODES = CONTROLS[platform.machine()]
STICKY_FLAGS = 0x3F
LIBM = ctypes.CDLL(None)


def environment():
    words = (ctypes.c_uint32 * 8)()
    assert LIBM.fegetenv(words) == 0
    return words


@contextlib.contextmanager
def rounding(mode):
    saved, changed = environment(), environment()
    changed[WORD] |= MODES[mode]
    assert LIBM.fesetenv(changed) == 0
    try:
        yield
        assert environment()[WORD] | STICKY_FLAGS == changed[WORD] | STICKY_FLAGS
    finally:
        LIBM.fesetenv(saved)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_really_changes_arithmetic(mode):
    def probes(tiny=5e-324, small=1e-30):
        return np.array([tiny * 3, 1 + small, 1 - small]).tobytes()

    with rounding(mode):
        changed = probes()
    assert changed != probes()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("types", hard.TYPE_PAIRS)
def test_labels_and_bits_stay_the_same(isa, mode, types):
    families = [hard.boundary, hard.underflow, hard.subnormal_rows, hard.subnormal_weights]
    for family, shape in itertools.product(families, [(20, 20, 1), (20, 9, 5), (3, 44, 100)]):
        X, weights, bias = hard.problem(family, shape, types)
        parameters = (weights[0], bias[0]) if len(weights) == 1 else (weights, bias)

        def results(X=X, parameters=parameters):
            return [dict(every_route(name, X, *parameters)) for name in ("predict", "scores")]

        with rounding(mode):
            changed = results()
        for actual, expected in zip(changed, results(), strict=True):
            for route in expected:
                assert_same(actual[route], expected[route], (family, shape, route))


def test_threads_keep_subnormals(threads):
    X, weights, bias = hard.problem(hard.subnormal_rows, (50, 20, 4), hard.TYPE_PAIRS[0])
    many = np.tile(X, (400, 1))
    with rounding("flush"):
        labels = lc.predict(many, weights, bias)
    assert_same(labels, np.tile(exact.labels(X, weights, bias), 400))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_argmax_and_sign_see_subnormals(isa, dtype):
    values = np.array([[-1, 0, 1, 2]] * 20, dtype) * np.finfo(dtype).smallest_subnormal
    with rounding("flush"):
        labels, signs = lc.argmax(values), lc.sign(values)
    assert_same(labels, [3] * 20)
    assert_same(signs, [[-1, 1, 1, 1]] * 20)


@pytest.mark.parametrize("weight_type", [np.float32, np.float64])
@pytest.mark.parametrize(
    "bias", [np.float32(-1e-45), np.float64(-5e-324), np.float64(-(2.0**-149))]
)
def test_a_subnormal_bias_survives(weight_type, bias):
    weights = np.ones(1, weight_type)
    with rounding("flush"):
        model = lc.BinaryClassifier(weights, bias)
        twin = pickle.loads(pickle.dumps(model))
        labels = [model.predict([0]), twin.predict([0]), lc.predict([0], weights, bias)]
    assert labels == [-1, -1, -1]
    assert float(model.bias) == float(twin.bias) == float(bias)


def test_the_setting_survives_an_error():
    with rounding("flush"), pytest.raises(ValueError, match="NaN"):
        lc.predict([np.nan], [1.0])

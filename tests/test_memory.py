"""X is read in place, however large it is."""

import json

import numpy as np
import pytest

import linclass as lc
from fresh_process import IMPORTS, linux_only, run
from routes import assert_same, both_calls

PEAK_GROWTH = """
import json

def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024

def growth(call, *arguments):
    before = peak()
    call(*arguments)
    return peak() - before

lc.set_num_threads(2)
rng = np.random.default_rng(0)
"""


@linux_only
def test_no_copy_of_the_rows_and_no_matrix_of_scores():
    code = """
    rows = 200_000
    memory = np.ones(rows * 64 + 1, np.float32)
    X = memory[1:].reshape(rows, 64)
    forms = {
        "C order": X,
        "Fortran order": memory[1:].reshape(64, rows).T,
        "strided": memory[1:].reshape(rows // 2, 128)[::-1, ::2],
        "unaligned": memory.view(np.uint8)[1:-3].view(np.int32).reshape(rows, 64),
        "byte-swapped": X.view(">i4"),
        "float16": X.view(np.float16)[:, :64],
        "subclass": X.view(np.memmap),
    }
    weights = rng.normal(size=(100, 64))
    calls = {
        "float64 model": lc.MulticlassClassifier(weights[:3]).predict,
        "many classes": lc.MulticlassClassifier(weights.astype(np.float32)).predict,
        "binary distance": lc.BinaryClassifier(weights[0]).distance,
        "function": lambda X: lc.predict(X, weights[:3]),
        "argmax": lc.argmax,
    }
    grown = {f"{a}, {b}": growth(calls[a], forms[b]) for a in calls for b in forms}
    print(json.dumps([grown, growth(X.copy)]))
    """
    grown, by_a_copy = json.loads(run(IMPORTS, PEAK_GROWTH, code))
    assert sum(grown.values()) < 12, grown
    assert by_a_copy > 35


@linux_only
def test_argmax_does_not_convert_a_whole_long_row():
    code = """
    row = np.ones(20_000_000, np.int8)
    print(sum(growth(lc.argmax, row.view(dtype)) for dtype in "b?e"))
    """
    assert float(run(IMPORTS, PEAK_GROWTH, code)) < 4


@linux_only
def test_a_function_does_not_copy_large_weights():
    code = """
    weights = rng.standard_normal((4000, 3000), np.float32)
    print(sum(growth(lc.predict, weights[:rows], weights) for rows in (1, 20)))
    """
    assert float(run(IMPORTS, PEAK_GROWTH, code)) < 12


@linux_only
@pytest.mark.parametrize("order", "CF")
def test_offsets_past_32_bits(isa, tmp_path, order):
    """The file has holes, so it takes next to no disk or memory."""
    step = 2**31 + 16
    file = np.memmap(tmp_path / "holes", np.float32, "w+", shape=(3, step))
    spread = np.asarray(file[:, :40] if order == "C" else file[:, :40].T)
    spread[...] = np.random.default_rng(0).integers(1, 9, spread.shape)
    compact = spread.copy()
    for name in ("scores", "predict"):
        expected = getattr(lc, name)(compact, compact)
        for call in both_calls(name, spread, None).values():
            assert_same(call(spread), expected)
            assert_same(call(spread[:2]), expected[:2])
    assert_same(lc.argmax(spread), compact.argmax(axis=1))
    (tmp_path / "holes").unlink()


@pytest.mark.slow
def test_more_rows_than_32_bits_count():
    X = np.zeros((2**31 + 100, 1), np.float16)
    X[-2] = 1
    model = lc.BinaryClassifier(np.ones(1, np.float32), -0.5, classes=[False, True])
    assert np.flatnonzero(model.predict(X)).tolist() == [len(X) - 2]
    X[-1] = np.nan
    with pytest.raises(ValueError, match=f"row {len(X) - 1}$"):
        model.predict(X)

import sys
import tracemalloc

import numpy as np
import pytest

import linclass as lc
from buffers import LAYOUTS, Fenced
from routes import assert_same

FLOATS = [np.float32, np.float64]
SHAPES = [(rows, width) for rows in (1, 7, 16, 37) for width in [*range(1, 36), 63, 64, 65, 1025]]


def values_with_ties(shape, dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    choices = np.array([-np.inf, -1, -tiny, -0.0, 0.0, tiny, 1, np.inf], dtype)
    rng = np.random.default_rng(shape)
    return choices[rng.integers(rng.integers(1, 9, (shape[0], 1)), size=shape)]


def references(values):
    return {lc.argmax: values.argmax(axis=-1), lc.sign: np.where(values < 0, -1, 1)}


def check(values):
    for call, expected in references(values).items():
        result = call(values)
        assert result.dtype == np.int64
        assert_same(result, expected, (call, values.shape, values.strides))


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("order", "CF")
def test_ragged_sizes_against_guard_pages(isa, dtype, order):
    fence, out_fence = Fenced(), Fenced()
    for shape in SHAPES:
        values = values_with_ties(shape, dtype)
        for call, expected in references(values).items():
            for at_end in (True, False):
                out = out_fence.copy(np.full(expected.shape, 77), at_end)
                assert call(fence.copy(values, at_end, order), out=out) is out
                assert_same(out, expected, (call, shape))


@pytest.mark.parametrize("dtype", [np.float16, *FLOATS])
def test_layouts(isa, dtype):
    for move in LAYOUTS.values():
        for shape in [(70, 1), (70, 3), (35, 40), (35, 100), (3, 5000)]:
            values = values_with_ties(shape, dtype)
            check(move(values))
            check(move(values[0]))


@pytest.mark.parametrize("width", [3, 17, 100])
def test_the_maximum_in_each_place(isa, width):
    assert_same(lc.argmax(np.eye(width, dtype=np.float32)), np.arange(width))
    assert_same(lc.argmax(np.triu(np.ones((width, width)))), np.arange(width))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i8"])
def test_integers_are_compared_exactly(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = np.array([[high - 1, high, high], [low, low, low + 1], [0, low, 0]], dtype)
    check(values)
    check(values[0])
    out = np.empty(3, np.int64)
    assert lc.argmax(values, out=out) is out
    assert_same(out, [1, 2, 0])


def test_lists_scalars_and_more_axes():
    assert lc.argmax([1, 3.0, 3]) == 1
    assert lc.argmax([[False, True]]).tolist() == [1]
    assert [lc.sign(value) for value in (-0.0, 0, -3, -np.inf)] == [1, 1, -1, -1]
    assert type(lc.sign(2.0)) is type(lc.argmax([2.0])) is np.int64
    cube = values_with_ties((6, 20), np.float32).reshape(6, 4, 5).transpose(2, 0, 1)
    out = np.empty(cube.shape, np.int64)
    assert lc.sign(cube, out=out) is out
    assert_same(out, np.where(cube < 0, -1, 1))
    assert_same(lc.sign(cube), out)


def test_empty_input():
    check(np.empty((0, 3)))
    for shape in [(0,), (3, 0), (0, 0), (2, 0, 4), (0, 2, 4)]:
        assert lc.sign(np.empty(shape)).shape == shape
    for shape in [(0,), (3, 0)]:
        with pytest.raises(ValueError, match="classes"):
            lc.argmax(np.empty(shape))


@pytest.mark.parametrize("call", [lc.argmax, lc.sign])
@pytest.mark.parametrize("order", "CF")
def test_nan_is_an_error_that_names_the_lowest_row(isa, threads, call, order):
    for rows, width in [(5, 3), (200_000, 3), (20_000, 37), (300, 2100)]:
        values = np.full((rows, width), np.inf, np.float32, order)
        values[rows // 2, -1] = -np.nan
        values[rows // 2 + 1 :, 0] = np.nan
        with pytest.raises(ValueError, match=f"NaN in row {rows // 2}$"):
            call(values)


def test_signs_keep_column_order(isa):
    values = np.asfortranarray(values_with_ties((37, 21), np.float32))
    for view in (values, values[::2, ::-3]):
        assert lc.sign(view).flags.f_contiguous
        assert_same(lc.sign(view), np.where(view < 0, -1, 1))
        assert_same(lc.sign(view, out=np.empty(view.shape, np.int64)), lc.sign(view))


def test_long_input(threads):
    values = values_with_ties((100_000, 5), np.float32)
    check(values)
    check(values.ravel())


def test_what_is_not_a_matrix_of_real_numbers():
    with pytest.raises(ValueError, match=r"\(2, 2, 2\)"):
        lc.argmax(np.zeros((2, 2, 2)))
    for call in (lc.argmax, lc.sign):
        for values, cause in [([1j], "complex"), (["1"], "text"), (np.ma.ones(2), "masked")]:
            with pytest.raises(TypeError, match=cause):
                call(values)


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "i4", "i8", "f2"])
def test_argmax_of_very_long_rows(dtype):
    values = np.zeros((3, 200_000), dtype, order="F")
    values[1, [70_000, 150_000]] = values[2, -1] = 1
    assert_same(lc.argmax(values), [0, 70_000, 199_999])
    assert (lc.argmax(values[1]), type(lc.argmax(values[1]))) == (70_000, np.int64)
    out = np.empty((), np.int64)
    assert lc.argmax(values[2], out=out) is out
    assert out == 199_999
    with pytest.raises(TypeError, match="int32"):
        lc.argmax(values, out=np.empty(3, np.int32))


def test_very_long_rows_refuse_nan_and_an_overlapping_out():
    values = np.full((3, 200_000), np.inf, np.float16)
    values[1, -1] = values[2, 0] = np.nan
    with pytest.raises(ValueError, match=r"NaN in row 1$"):
        lc.argmax(values)
    integers = np.zeros((2, 200_000), np.int64)
    with pytest.raises(ValueError, match="overlaps"):
        lc.argmax(integers, out=integers[1, :2])


def test_argmax_does_not_copy_64_bit_integers():
    values = np.random.default_rng(0).integers(0, 9, (100, 20_000)).T
    tracemalloc.start()
    result = lc.argmax(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(result, values.argmax(axis=1))
    assert peak < values.nbytes / 8

"""What the tests of both screens share."""

import contextlib

import numpy as np

import linclass as lc
from hard_inputs import Problem
from linclass import _linclass

WITH_A_SCREEN = [isa for isa in lc.available_isas() if isa not in ("baseline", "neon")]


@contextlib.contextmanager
def screen_forbidden():
    before = _linclass.screened_rows()
    _linclass.allow_screen(False)
    try:
        yield
    finally:
        _linclass.allow_screen(True)
    assert _linclass.screened_rows() == before


def rows_screened_by(call, *arguments):
    before = _linclass.screened_rows()
    call(*arguments)
    return _linclass.screened_rows() - before


def gaussian_problem(dtype, rows, features, classes):
    rng = np.random.default_rng(0)
    shapes = (rows, features), (classes, features), classes
    return Problem(*(rng.normal(size=shape).astype(dtype) for shape in shapes))

"""The widest model that has an int8 screen. It takes over a gigabyte."""

import numpy as np
import pytest

import linclass as lc
from routes import assert_same
from screening import WITH_A_SCREEN, rows_screened_by


@pytest.mark.slow
@pytest.mark.parametrize("isa", WITH_A_SCREEN, indirect=True)
def test_the_largest_sums_fit_32_bits(isa):
    classes = 1400
    weights = np.zeros((classes, 65_536), np.float32)
    for c in range(classes):
        weights[c, c::classes] = 1
    weights[:2] = [[1], [-1]]
    model = lc.MulticlassClassifier(weights)
    X = weights[[0, 1, 1, 0]]
    assert rows_screened_by(model.predict, X) == len(X)
    assert_same(model.predict(X), [0, 1, 1, 0])

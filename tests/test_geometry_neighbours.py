"""Empty regions and neighbours, against Delaunay triangulations and rational arithmetic."""

import itertools
import sys

import numpy as np
import pytest

import exact
import linclass as lc

spatial = pytest.importorskip("scipy.spatial")


def nearest_centre(centres):
    """Weights and biases whose regions are the Voronoi cells of the centres."""
    return centres, -(centres**2).sum(axis=1) / 2


def neighbours(model):
    return [model.region(label).neighbours().tolist() for label in model.classes]


def empty(model):
    return [model.region(label).is_empty() for label in model.classes]


def delaunay_neighbours(centres):
    starts, others = spatial.Delaunay(centres).vertex_neighbor_vertices
    return [sorted(others[start:stop].tolist()) for start, stop in itertools.pairwise(starts)]


@pytest.mark.parametrize(
    "change",
    [
        lambda w, b: (w, b),
        lambda w, b: (w * 1e200, b * 1e200),
        lambda w, b: (w * 1e-200, b * 1e-200),
        lambda w, b: (w, b * 1e-100),
        lambda w, b: (w * [1e-30, 1e30], b),
        lambda w, b: (w, b - w @ [1.7e9, 1.7e9]),
        lambda w, b: (np.hstack([w, 2 * w, 0 * w]), b),
    ],
    ids=["plain", "huge", "tiny", "small cells", "mixed units", "far off", "repeated features"],
)
def test_voronoi_cells(change):
    centres = np.random.default_rng(0).normal(size=(9, 2))
    model = lc.MulticlassClassifier(*change(*nearest_centre(centres)))
    assert neighbours(model) == delaunay_neighbours(centres)
    assert not any(empty(model))


@pytest.mark.parametrize("shape", [(10_000, 2), (200, 3), (30, 5)], ids=str)
def test_one_cell_among_many(shape):
    centres = np.random.default_rng(1).normal(size=shape)
    region = lc.MulticlassClassifier(*nearest_centre(centres)).region(3)
    assert region.neighbours().tolist() == delaunay_neighbours(centres)[3]


@pytest.mark.parametrize("ties", ["first", "last"])
@pytest.mark.parametrize("seed", range(12))
def test_lines_that_tie_and_coincide(ties, seed):
    slopes, bias = np.random.default_rng(seed).integers(-2, 3, (2, 6))
    model = lc.MulticlassClassifier(slopes[:, None], bias, ties=ties)
    # All crossings are at multiples of 1/12 within 4 of the origin.
    labels = exact.labels(np.arange(-120, 121)[:, None], slopes[:, None], bias * 24, ties)
    assert empty(model) == [label not in labels for label in range(6)]
    between_crossings = labels[1::2].tolist()
    touching = {frozenset(pair) for pair in itertools.pairwise(between_crossings)}
    expected = [[j for j in range(6) if j != i and {i, j} in touching] for i in range(6)]
    assert neighbours(model) == expected


def test_classes_that_meet_at_a_corner_are_not_neighbours():
    quadrants = lc.MulticlassClassifier([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    assert neighbours(quadrants) == [[1, 3], [0, 2], [1, 3], [0, 2]]


@pytest.mark.parametrize("width", [1e-3, 1e-12, -1e-12, -1e-3])
def test_a_thin_region(width):
    model = lc.MulticlassClassifier([[-1], [0], [1]], [1, width, -1])
    assert empty(model) == [False, width < 0, False]
    assert neighbours(model) == ([[2], [], [0]] if width < 0 else [[1], [0, 2], [1]])


@pytest.mark.parametrize("masked", [-1e9, -1e30, -np.inf])
def test_masked_classes(masked):
    model = lc.MulticlassClassifier([[-2], [-1], [0], [1], [2]], [0, masked, 1, masked, 0])
    assert empty(model) == [False, True, False, True, False]
    assert neighbours(model) == [[2], [], [0, 4], [], [2]]


def test_with_more_features_than_classes_all_are_neighbours():
    model = lc.MulticlassClassifier(np.random.default_rng(2).normal(size=(150, 384)))
    assert model.region(0).neighbours().tolist() == list(range(1, 150))
    assert not model.region(0).is_empty()


def test_one_class_and_binary_models():
    only = lc.MulticlassClassifier([[1, 2]], classes=["a"])
    assert (empty(only), neighbours(only)) == ([False], [[]])
    assert neighbours(lc.BinaryClassifier([1, 2], classes=["a", "b"])) == [["b"], ["a"]]
    assert empty(lc.BinaryClassifier([0, 0])) == [True, False]


def test_without_scipy_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.optimize", None)
    with pytest.raises(ModuleNotFoundError, match=r"linclass\[geometry\]"):
        lc.MulticlassClassifier([[-1], [0], [1]]).region(1).is_empty()


def test_underflow_is_no_error_where_numpy_raises():
    weights = [[1e300, 1e-300], [1e-300, 1], [0, 0], [1, 1]]
    model = lc.MulticlassClassifier(weights, [1e-300, 1, 0, 2])
    expected = neighbours(model), empty(model)
    with np.errstate(all="raise"):
        assert (neighbours(model), empty(model)) == expected

"""What the plots draw, read back from their axes."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import linclass as lc
from linclass.plots import plot_depth, plot_distance, plot_regions

figures = pytest.importorskip("matplotlib.figure")

BOX = ((-3, 3), (-2, 2))
FAN = lc.MulticlassClassifier([[0, 0], [1, 0], [0, 1]], [1, 0, 0], classes=["a", "b", "c"])


@pytest.fixture
def ax():
    return figures.Figure().subplots()


def corners(ax):
    return [patch.get_xy()[:-1] for patch in ax.patches]


def area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_regions_are_exact_polygons(ax):
    assert plot_regions(FAN, limits=BOX, ax=ax) is ax
    assert [set(map(tuple, polygon.round(12).tolist())) for polygon in corners(ax)] == [
        {(-3, -2), (1, -2), (1, 1), (-3, 1)},
        {(1, -2), (3, -2), (3, 2), (2, 2), (1, 1)},
        {(-3, 1), (1, 1), (2, 2), (-3, 2)},
    ]
    assert (ax.get_xlim(), ax.get_ylim()) == BOX
    assert legend(ax) == ["a", "b", "c"]


@pytest.mark.parametrize("ties", ["first", "last"])
@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_polygons_tile_the_box(ax, ties, scale):
    centres = np.random.default_rng(0).normal(size=(16, 2))
    centres[9] = centres[2]
    bias = -(centres**2).sum(axis=1) / 2
    bias[[4, 5]] = -np.inf, -100
    model = lc.MulticlassClassifier(centres * scale, bias * scale, ties=ties)
    polygons = corners(plot_regions(model, limits=BOX, ax=ax))
    assert sum(map(area, polygons)) == pytest.approx(24)
    assert [str(model.predict(polygon.mean(axis=0))) for polygon in polygons] == legend(ax)


def test_a_slice_holds_the_other_features(ax):
    model = lc.BinaryClassifier([1, 2, 0], 1, feature_names=[*"xyz"], score_threshold=4)
    plot_regions(model, features=("z", "x"), through=[9, 1, 9], limits=BOX, ax=ax)
    assert list(map(area, corners(ax))) == pytest.approx([18, 6])  # Cut at x = 1.
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("z", "x")


def test_points_and_paths(ax):
    X = np.array([[0, -4], [4, 0], [0, 3]])
    plot_regions(FAN, X, ["a", "a", "c"], paths=[0.5, -1], ax=ax)
    dots, (arrow,) = ax.collections[0], ax.texts
    np.testing.assert_array_equal(dots.get_offsets(), X)
    fills = [ax.patches[index].get_facecolor()[:3] for index in (0, 0, 2)]
    np.testing.assert_array_equal(dots.get_facecolors()[:, :3], fills)
    np.testing.assert_allclose([arrow.xyann, arrow.xy], [[0.5, -1], [1, -1]])
    assert ax.get_xlim()[0] < 0 < 4 < ax.get_xlim()[1]
    assert ax.get_aspect() == 1


def test_one_class_fills_the_box_and_has_no_path(ax):
    model = lc.MulticlassClassifier([[0, 0]], classes=["only"])
    plot_regions(model, paths=[0, 0], limits=BOX, ax=ax)
    assert (list(map(area, corners(ax))), len(ax.texts)) == ([24], 0)
    assert plot_depth(model, [[0, 0]], ax=ax).get_xlabel() == "depth (1 infinite, not shown)"


def test_labels_are_drawn_as_text(ax):
    model = lc.BinaryClassifier([1, 1], classes=["_hidden", r"$\oops$"], feature_names=["$^$", "b"])
    plot_regions(model, limits=BOX, ax=ax).figure.draw_without_rendering()
    assert legend(ax) == ["_hidden", r"\$\oops\$"]


def counts(ax):
    return [patch.get_data().values.tolist() for patch in ax.patches]


def test_depth_by_predicted_class(ax):
    X = [[0.5, 0], [-1.5, -0.5], [0, 0.75], [2.5, -9]]
    assert plot_depth(FAN, X, bins=[0, 1, 2], ax=ax) is ax
    assert (counts(ax), legend(ax)) == ([[2, 1], [0, 1]], ["a", "b"])


@pytest.mark.parametrize("as_plane", [False, True])
def test_signed_distance_by_true_class(ax, as_plane):
    model = lc.BinaryClassifier([10], classes=["no", "yes"])
    boundary = model.boundary() if as_plane else model
    y = ["no", "yes", "yes"]
    assert plot_distance(boundary, [[-1], [-1], [1]], y, bins=[-2, 0, 2], ax=ax) is ax
    assert (counts(ax), legend(ax)) == ([[1, 0], [1, 1]], ["no", "yes"])


def test_without_axes_a_figure_is_made():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    ax = plot_regions(FAN, [[0, 0]])
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_the_example_draws_its_picture(tmp_path):
    pytest.importorskip("sklearn")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    example = runpy.run_path(Path(__file__).parents[1] / "examples/plot_regions.py")
    example["main"](tmp_path / "regions.png")
    assert legend(pyplot.gcf().axes[0]) == ["setosa", "versicolor", "virginica"]
    assert pyplot.imread(tmp_path / "regions.png").std() > 0
    pyplot.close()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"through": None}, "3 features: pass through="),
        ({"through": np.eye(3)}, "one point"),
        ({"features": (1, 1)}, "two different"),
        ({"features": (0, 3)}, "two different"),
        ({"features": (0, "age")}, "unknown feature 'age'"),
        ({"limits": ((1, 0), (0, 1))}, "rising"),
        ({"X": np.eye(3), "y": [0, 1]}, "X has 3 rows"),
        ({"X": np.eye(3), "y": [0, 1, 7]}, "unknown label"),
    ],
)
def test_bad_options_draw_nothing(ax, options, message):
    with pytest.raises(ValueError, match=message):
        plot_regions(lc.MulticlassClassifier(np.eye(3)), **{"through": [0] * 3, **options}, ax=ax)
    assert not ax.has_data()


def test_the_wrong_kind_of_model_is_refused(ax):
    with pytest.raises(TypeError, match="Hyperplane"):
        plot_distance(FAN, [[0, 0]], ax=ax)
    with pytest.raises(TypeError, match="multiclass or binary"):
        plot_regions(lc.MultilabelClassifier(np.eye(2)), limits=BOX, ax=ax)

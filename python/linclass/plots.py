"""Pictures of a model's geometry. They need Matplotlib, draw on `ax` and return it."""

# Otherwise `inspect.signature` would look for the names that only type checkers import.
from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array
from ._optional import require
from ._parameters import label_array
from .geometry import Hyperplane
from .geometry.classes import index_of
from .geometry.polygons import polygons
from .models import BinaryClassifier, MulticlassClassifier, MultilabelClassifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_depth", "plot_distance", "plot_regions"]

Classifier = MulticlassClassifier | BinaryClassifier

_INK = "0.15"
_FILL = 0.22  # opacity
_MOST_LEGEND_ENTRIES = 20


def plot_regions(
    model: Classifier,
    X: object = None,
    y: object = None,
    *,
    features: Sequence[int | str] = (0, 1),
    through: object = None,
    limits: object = None,
    paths: object = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each region as a polygon in the plane of two `features`, by position or name.

    With more features, the others keep their values in the point `through`. The rows of `X` are
    dots, coloured by the labels `y` or else by prediction. Each row of `paths` gets an arrow to
    its nearest boundary in that plane. `limits` is ((left, right), (bottom, top)).
    """
    model = _multiclass(model)
    chosen = _feature_indices(model, features)
    plane = _slice(model, chosen, through)
    dots, starts = _coordinates(model, chosen, X), _coordinates(model, chosen, paths)
    dot_classes = np.zeros(0, int) if X is None else _class_indices(model, X, y)
    ends = plane.nearest_boundary(starts)[2]
    centre = _coordinates(model, chosen, through)
    box = _limits(limits, np.concatenate([dots, starts, ends, centre]))

    ax = _axes(ax)
    colours = _colours(model.n_classes)
    regions = dict(polygons(plane, box))
    for index, corners in regions.items():
        fill = (*colours[index], _FILL)
        ax.fill(*corners.T, facecolor=fill, edgecolor=_INK, linewidth=0.9, zorder=0)
    if len(dots):
        ax.scatter(dots[:, 0], dots[:, 1], 22, colours[dot_classes], edgecolors="white", lw=0.5)
    for start, end in zip(starts, ends, strict=True):
        ax.plot(*start, "o", markersize=7, markerfacecolor="none", markeredgecolor=_INK)
        if np.isfinite(end).all():
            arrow = {"arrowstyle": "-|>", "color": _INK, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", end, start, arrowprops=arrow)
    if len(starts):
        ax.set_aspect("equal")  # Only then does the shortest path look shortest.
    names = [model.feature_names[d] if model.feature_names else f"feature {d}" for d in chosen]
    ax.set(xlim=box[0], ylim=box[1], xlabel=_literal(names[0]), ylabel=_literal(names[1]))
    shown = np.union1d(np.fromiter(regions, int), dot_classes)
    _legend(ax, model.classes[shown], colours[shown])
    return ax


def plot_depth(
    model: Classifier, X: object, y: object = None, *, bins: Any = 30, ax: Axes | None = None
) -> Axes:
    """Draw a histogram of depth for each class: the labels `y`, or else the predictions."""
    classes = _class_indices(_multiclass(model), X, y)
    return _histograms(model.depth(X), "depth", classes, model.classes, bins, ax)


def plot_distance(
    boundary: BinaryClassifier | Hyperplane,
    X: object,
    y: object = None,
    *,
    bins: Any = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of signed distance for each class: the labels `y`, or else the sides."""
    if isinstance(boundary, BinaryClassifier):
        labels, classes = boundary.classes, _class_indices(boundary, X, y)
    elif isinstance(boundary, Hyperplane):
        sides = np.atleast_1d(boundary.side(X))
        given = sides if y is None else _one_for_each_row(y, len(sides))
        labels, classes = np.unique(given, return_inverse=True)
    else:
        raise TypeError(
            "a signed distance needs a binary model or a Hyperplane, such as "
            f"model.boundary(...), got {type(boundary).__name__}"
        )
    ax = _histograms(boundary.distance(X), "signed distance", classes, labels, bins, ax)
    ax.axvline(0, color=_INK, linewidth=0.9)
    return ax


def _histograms(
    values: Any, name: str, classes: Array, labels: Array, bins: Any, ax: Axes | None
) -> Axes:
    values = np.atleast_1d(np.asarray(values, np.float64))
    finite = np.isfinite(values)
    edges = np.histogram_bin_edges(values[finite], bins)
    ax = _axes(ax)
    colours = _colours(len(labels))
    shown = np.unique(classes)
    for index in shown:
        counts = np.histogram(values[finite & (classes == index)], edges)[0]
        fill, line = (*colours[index], _FILL), colours[index]
        ax.stairs(counts, edges, fill=True, facecolor=fill, edgecolor=line, linewidth=1.2)
    left_out = "" if finite.all() else f" ({np.count_nonzero(~finite)} infinite, not shown)"
    ax.set(xlabel=name + left_out, ylabel="rows")
    ax.yaxis.set_major_locator(require("matplotlib.ticker", extra="plot").MaxNLocator(integer=True))
    _legend(ax, labels[shown], colours[shown])
    return ax


def _multiclass(model: object) -> MulticlassClassifier:
    if isinstance(model, BinaryClassifier):
        return model.to_multiclass()
    if not isinstance(model, MulticlassClassifier):
        raise TypeError(f"this plot needs a multiclass or binary model, got {type(model).__name__}")
    return model


def _feature_indices(model: Classifier, features: Sequence[int | str]) -> list[int]:
    names = model.feature_names or ()
    chosen = []
    for feature in features:
        if isinstance(feature, str) and feature not in names:
            raise ValueError(f"unknown feature {feature!r}; feature_names is {model.feature_names}")
        chosen.append(names.index(feature) if isinstance(feature, str) else operator.index(feature))
    if len(chosen) != 2 or len(set(chosen) & set(range(model.n_features))) != 2:
        raise ValueError(
            f"features must be two different ones of the model's {model.n_features}, got {features}"
        )
    return chosen


def _slice(model: MulticlassClassifier, chosen: list[int], through: object) -> MulticlassClassifier:
    """The model of two features that remains when the others are held."""
    bias = model.bias
    if through is not None:
        held = model.weights.astype(np.float64)
        held[:, chosen] = 0
        rest = MultilabelClassifier(held, bias, feature_names=model.feature_names)
        bias = np.atleast_2d(rest.decision_function(through))
        if len(bias) != 1:
            raise ValueError(f"through must be one point, got {len(bias)} rows")
    elif model.n_features > 2:
        raise ValueError(
            f"the model has {model.n_features} features: pass through=, a point that gives "
            "the values of those that are not drawn"
        )
    return MulticlassClassifier(
        model.weights[:, chosen], bias.ravel(), classes=model.classes, ties=model.ties
    )


def _coordinates(model: Classifier, chosen: list[int], X: object) -> Array:
    """Two columns of X. A model picks them, so that X may be anything that `predict` takes."""
    if X is None:
        return np.zeros((0, 2))
    picks = np.zeros((2, model.n_features))
    picks[[0, 1], chosen] = 1
    picker = MultilabelClassifier(picks, feature_names=model.feature_names)
    return np.atleast_2d(np.asarray(picker.decision_function(X)))


def _limits(given: object, points: Array) -> Array:
    if given is not None:
        box = np.asarray(given, np.float64)
        if box.shape != (2, 2) or not np.isfinite(box).all() or (box[:, 0] >= box[:, 1]).any():
            raise ValueError(f"limits must be ((left, right), (bottom, top)), rising, got {given}")
        return box
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise ValueError("pass X or limits=((left, right), (bottom, top)), to say what to show")
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high > low, 0.08 * (high - low), np.maximum(1, 0.08 * np.abs(high)))
    return np.column_stack([low - margin, high + margin])


def _one_for_each_row(y: object, rows: int) -> Array:
    labels = label_array(y)
    if labels.shape != (rows,):
        raise ValueError(f"y has shape {labels.shape}, but X has {rows} rows")
    return labels


def _class_indices(model: Classifier, X: object, y: object) -> Array:
    # Unlike `predict`, this gives an array for one object, whatever the type of its label.
    predicted = np.ravel(_multiclass(model).top_k(X, 1)[0])
    labels = predicted if y is None else _one_for_each_row(y, len(predicted))
    if labels.dtype.hasobject:  # Objects need not be sortable.
        return np.array([index_of(model, label) for label in labels], int)
    distinct, inverse = np.unique(labels, return_inverse=True)
    return np.array([index_of(model, label) for label in distinct], int)[inverse]


def _axes(ax: Axes | None) -> Axes:
    return ax or require("matplotlib.pyplot", extra="plot").subplots()[1]


def _colours(count: int) -> Array:
    """One RGB row for each class, the same in every plot of a model."""
    maps = require("matplotlib", extra="plot").colormaps
    if count <= 10:
        return np.array(maps["tab10"].colors[:count])
    # Steps of the golden ratio keep classes with close indices apart.
    return np.array(maps["turbo"](np.arange(count) * 0.618034 % 1)[:, :3])


def _literal(text: object) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def _legend(ax: Axes, labels: Array, colours: Array) -> None:
    if 0 < len(labels) <= _MOST_LEGEND_ENTRIES:
        patch = require("matplotlib.patches", extra="plot").Patch
        handles = [patch(facecolor=(*colour, _FILL), edgecolor=colour) for colour in colours]
        ax.legend(handles, [_literal(label) for label in labels], fontsize="small")

"""The regions of a model with two features, as polygons."""

from collections.abc import Iterator

import numpy as np

from .._arrays import Array
from ..models import MulticlassClassifier
from .classes import can_win


def polygons(model: MulticlassClassifier, limits: Array) -> Iterator[tuple[int, Array]]:
    """The index and corners of each class with an area in ((left, right), (bottom, top))."""
    (left, right), (bottom, top) = limits
    box = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    live = np.flatnonzero(can_win(model))
    scores = np.column_stack([model.weights[live], model.bias[live]]).astype(np.float64)
    scores = np.ldexp(scores, -np.frexp(np.abs(scores).max())[1])  # No difference can overflow.
    # Of classes with equal parameters, keep the one that wins their ties.
    order = np.arange(len(live))[:: -1 if model.ties == "last" else 1]
    distinct = np.sort(order[np.unique(scores[order], axis=0, return_index=True)[1]])
    planes = np.ascontiguousarray(scores[distinct].T)
    for index, own in zip(live[distinct], scores[distinct], strict=True):
        corners = _cut_by_all(box, planes - own[:, None])
        if len(corners):
            yield int(index), corners


def _cut_by_all(corners: Array, planes: Array) -> Array:
    """Where `(x, y, 1) @ planes <= 0`. The deepest cut comes first, so few are made."""
    while len(corners):
        excess = corners @ planes[:2] + planes[2]
        worst = excess.max(axis=0, initial=0)
        if not worst.any():
            break
        deepest = worst.argmax()
        corners = _cut(corners, excess[:, deepest].tolist())
        worst[deepest] = 0
        planes = planes.compress(worst > 0, axis=1)
    return corners


def _cut(corners: Array, excess: list[float]) -> Array:
    """The part of a convex polygon where a linear function, given at the corners, is <= 0."""
    if min(excess) >= 0:
        return corners[:0]
    kept = []
    for end, after in enumerate(excess):
        before = excess[end - 1]
        if min(before, after) < 0 < max(before, after):
            share = before / (before - after)
            kept.append(corners[end - 1] + share * (corners[end] - corners[end - 1]))
        if after <= 0:
            kept.append(corners[end])
    return np.array(kept)

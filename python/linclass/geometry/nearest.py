"""The shortest step from each row to another class."""

from typing import Any

import numpy as np

from ..models import MulticlassClassifier
from .blocks import Results, map_rows

_BLOCK_VALUES = 1 << 18


def nearest_boundary(model: MulticlassClassifier, X: object) -> tuple[Any, Any, Any]:
    rival, distance, point = map_rows(_nearest, _block_rows(model), model, X)
    return rival, distance, point


def nearest_point(model: MulticlassClassifier, X: object) -> Any:
    return map_rows(_point, _block_rows(model), model, X)


def _point(model: MulticlassClassifier, X: object) -> Results:
    found = _nearest(model, X)
    return found and found[2:]


def _block_rows(model: MulticlassClassifier) -> int:
    # A row also takes a few indices and lengths.
    return max(1, _BLOCK_VALUES // (model.n_features + 4))


def _nearest(model: MulticlassClassifier, X: object) -> Results:
    found = model._engine.nearest(X, True)
    if found is None:
        return None
    own, rival, distance, point = found
    return model.classes[np.where(rival < 0, own, rival)[()]], distance, point

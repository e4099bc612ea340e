"""Other ways to write a model that give the same labels."""

from typing import Any

import numpy as np

from .. import _parameters
from .._arrays import Array
from ..models import BinaryClassifier, MulticlassClassifier
from .classes import can_win, index_of, label_at, overflowed, subtract


def _relative_to(model: MulticlassClassifier, reference: int) -> tuple[Array, Array]:
    """Every score less that of one class. A class that cannot win stays as it is."""
    weights, bias = subtract(model, slice(None), reference)
    live = can_win(model)
    weights[~live] = model.weights[~live]
    if (large := np.flatnonzero(overflowed(weights, bias) & live)).size:
        raise ValueError(
            f"the difference of classes {label_at(model, large[0])!r} and "
            f"{label_at(model, reference)!r} overflows float64; halve the weights and biases first"
        )
    return weights, bias


def reduced(model: MulticlassClassifier) -> MulticlassClassifier:
    return MulticlassClassifier(
        *_relative_to(model, int(np.flatnonzero(can_win(model))[-1])),
        classes=model.classes,
        ties=model.ties,
        link="softmax" if model.link == "softmax" else None,
        feature_names=model.feature_names,
    )


def reduced_parameters(model: MulticlassClassifier) -> tuple[Array, Array]:
    if not can_win(model)[-1]:
        raise ValueError(
            f"the last class, {label_at(model, -1)!r}, has a bias of -inf, so its score cannot be "
            "made zero; use reduced(), or put another class last"
        )
    weights, bias = _relative_to(model, -1)
    return weights[:-1], bias[:-1]


def with_zero_class(weights: object, bias: object) -> tuple[Array, Array]:
    """Reduced parameters, with the class that they leave out."""
    rows = _parameters.weights_array(weights)
    if rows.ndim != 2:
        raise ValueError(f"weights must have shape (classes - 1, features), got {rows.shape}")
    biases = _parameters.per_row(0.0 if bias is None else bias, "bias", len(rows))
    return np.concatenate([rows, np.zeros((1, rows.shape[1]), rows.dtype)]), np.append(biases, 0.0)


def to_binary(model: MulticlassClassifier, positive: Any) -> BinaryClassifier:
    if model.n_classes != 2:
        raise ValueError(
            f"to_binary needs two classes, but the model has {model.n_classes}; "
            "for the hyperplane between two of them, use boundary"
        )
    high = 1 if positive is ... else index_of(model, positive)
    low = 1 - high
    if not can_win(model)[low]:
        raise ValueError(
            f"class {label_at(model, low)!r} has a bias of -inf, which only the positive class "
            f"of a binary model can have; pass positive={label_at(model, low)!r}"
        )
    weights, bias = _relative_to(model, low)
    return BinaryClassifier(
        weights[high],
        bias[high],
        classes=model.classes[[low, high]],
        ties="positive" if (model.ties == "last") == (high > low) else "negative",
        link="logistic" if model.link == "softmax" else None,
        feature_names=model.feature_names,
    )


def to_multiclass(model: BinaryClassifier) -> MulticlassClassifier:
    # The threshold is the score of the negative class, so nothing is subtracted or rounded.
    return MulticlassClassifier(
        np.stack([np.zeros_like(model.weights), model.weights]),
        np.append(model.threshold, _parameters.per_row(model.bias, "bias", 1)),
        classes=model.classes,
        ties="last" if model.ties == "positive" else "first",
        link="softmax" if model.link == "logistic" and model.threshold == 0 else None,
        feature_names=model.feature_names,
    )

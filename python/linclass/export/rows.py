"""The three kinds of model in the one shape that the exporters work on."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from linclass.models import (
    BinaryClassifier,
    LinearModel,
    MulticlassClassifier,
    MultilabelClassifier,
)


@dataclass(frozen=True)
class Rows:
    """One row of weights, one bias and one threshold for each score."""

    kind: Literal["multiclass", "binary", "multilabel"]
    weights: NDArray[Any]
    bias: NDArray[Any]
    thresholds: NDArray[np.float64]
    # Whether a row beats an equal earlier row, or a threshold that it equals.
    wins_ties: bool
    link: str | None

    @classmethod
    def of(cls, model: LinearModel) -> Rows:
        kind: Literal["multiclass", "binary", "multilabel"]
        threshold: float | NDArray[Any]
        if isinstance(model, MulticlassClassifier):
            kind, threshold = "multiclass", 0.0
        elif isinstance(model, BinaryClassifier):
            kind, threshold = "binary", model.threshold
        elif isinstance(model, MultilabelClassifier):
            kind, threshold = "multilabel", model.threshold
        else:
            raise TypeError(f"expected a linclass model, not {type(model).__name__}")
        bias = np.atleast_1d(model.bias)
        return cls(
            kind=kind,
            weights=np.atleast_2d(model.weights),
            bias=bias,
            thresholds=np.full(len(bias), threshold, np.float64),
            wins_ties=model.ties in ("last", "positive"),
            link=model.link,
        )

    @property
    def beats(self) -> str:
        """The C operator that applies the tie rule."""
        return ">=" if self.wins_ties else ">"

    def decide(self, margins: NDArray[Any]) -> NDArray[Any]:
        """What the C entry writes, given exact (N, rows) scores less their thresholds."""
        if self.kind != "multiclass":
            return margins >= 0 if self.wins_ties else margins > 0
        if self.wins_ties:
            return np.asarray(margins.shape[1] - 1 - margins[:, ::-1].argmax(axis=1))
        return np.asarray(margins.argmax(axis=1))

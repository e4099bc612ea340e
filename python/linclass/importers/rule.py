"""What every importer produces: scores, and how they become labels and probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from linclass.importers.affine import Affine
from linclass.models import (
    BinaryClassifier,
    LinearModel,
    MulticlassClassifier,
    MultilabelClassifier,
)

Kind = Literal["binary", "multiclass", "multilabel"]
Labels = Sequence[Any] | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Rule:
    """A linear classifier that is still open to changes by the wrappers around it."""

    kind: Kind
    scores: Affine
    classes: Labels | None = None
    link: str | None = None
    # Most sources give a tie to the earlier class: the first maximum, or `score > 0`.
    later_class_wins_ties: bool = False
    score_threshold: Any = None
    probability_threshold: Any = None
    is_float32: bool = False
    # The source's own scores level off this far from zero, where these go on.
    reach: float = math.inf

    @classmethod
    def for_outputs(cls, scores: Affine, *, multilabel: bool, **fields: Any) -> Self:
        """The rule for a layer's outputs, which carry no labels: one output is a binary score."""
        kind: Kind = "multilabel" if multilabel else "binary" if scores.width == 1 else "multiclass"
        return cls(kind, scores, **fields)

    def described(
        self, classes: Labels | None, link: str | None, feature_names: Sequence[str] | None
    ) -> Self:
        """Add what the caller knows and the source does not say."""
        if isinstance(feature_names, str):
            raise TypeError("feature_names must be a sequence of names, not one string")
        if link is not None and self.link not in (None, link):
            raise ValueError(f"the source's link is {self.link!r}, not {link!r}")
        scores = self.scores
        if feature_names is not None:
            scores = replace(scores, feature_names=tuple(feature_names))
        classes = self.classes if classes is None else classes
        return replace(self, scores=scores, classes=classes, link=link or self.link)

    def build(self) -> LinearModel:
        """Return the model. It is float32 only if the source is and nothing had to be rounded."""
        weights: NDArray[Any] = self.scores.matrix()
        bias: NDArray[Any] = self.scores.offset
        if self.is_float32:
            with np.errstate(all="ignore"):
                narrow_weights, narrow_bias = weights.astype(np.float32), bias.astype(np.float32)
            if np.array_equal(narrow_weights, weights) and np.array_equal(narrow_bias, bias):
                weights, bias = narrow_weights, narrow_bias

        options: dict[str, Any] = {
            "classes": self.classes,
            "link": self.link,
            "feature_names": self.scores.feature_names,
        }
        if self.kind == "multiclass":
            options["ties"] = "last" if self.later_class_wins_ties else "first"
            return MulticlassClassifier(weights, bias, **options)
        options |= {
            "ties": "positive" if self.later_class_wins_ties else "negative",
            "score_threshold": self.score_threshold,
            "probability_threshold": self.probability_threshold,
        }
        if self.kind == "multilabel":
            return MultilabelClassifier(weights, bias, **options)
        if self.classes is None:
            options["classes"] = (0, 1)
        return BinaryClassifier(weights[0], bias[0], **options)

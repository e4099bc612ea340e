"""What a tensor in an ONNX graph stands for, as a function of one row of input."""

import enum
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linclass.importers.affine import Affine

# Stands in for a batch size that the graph leaves open, so that every shape is concrete.
ANY_BATCH = 1_000_000_007


class Form(enum.Enum):
    """A function of linear scores s: a link, or one of the steps that exporters spell it with."""

    LINEAR = "linear scores"
    SIGMOID = "sigmoids"
    SOFTMAX = "a softmax"
    LOG_SOFTMAX = "a log-softmax"
    OVR = "normalised sigmoids"
    HUBER = "clipped scores"  # (clip(s, -1, 1) + 1) / 2
    OPAQUE = "values that are no link of the scores"

    EXP = "exp(s)"
    ONE_PLUS_EXP = "1 + exp(s)"
    LOG_SUM_EXP = "log(sum(exp(s)))"
    CLIP = "clip(s)"
    ONE_PLUS_CLIP = "1 + clip(s)"
    LINEAR_SUM = "a sum of scores"
    SIGN = "sign(s)"
    CENTRED_SIGMOID = "a sigmoid less 1/2"
    ONE = "a sum of probabilities"
    # skl2onnx guards the division by a sum of sigmoids, which is zero only by underflow.
    SIGMOID_SUM = "a sum of sigmoids"
    TRUE = "a test that always holds"
    ZERO = "zero, or a test that never holds"


_PER_ROW = {Form.LOG_SUM_EXP, Form.LINEAR_SUM, Form.SIGMOID_SUM, Form.ONE, Form.TRUE, Form.ZERO}


@dataclass(frozen=True, eq=False)
class Values:
    """`form` applied to `scores`, for each of the `rows` of a batch, laid out in `shape`."""

    scores: Affine
    shape: tuple[int, ...]
    rows: int
    form: Form = Form.LINEAR

    @property
    def width(self) -> int:
        return 1 if self.form in _PER_ROW else self.scores.width

    def becomes(self, form: Form, scores: Affine | None = None) -> Self:
        return replace(self, form=form, scores=scores or self.scores)

    def resized(self, scores: Affine) -> Self:
        """The same form of other scores, which fill the last axis."""
        return replace(self, scores=scores, shape=(*self.shape[:-1], scores.width))

    def reshaped(self, shape: tuple[int, ...]) -> Self:
        if math.prod(shape) != self.rows * self.width or (self.rows > 1 and shape[0] != self.rows):
            raise ValueError("it mixes the rows of a batch")
        return replace(self, shape=shape)

    def layout(self) -> NDArray[Any]:
        """An array of this shape that takes no memory, for NumPy to work out a new shape on."""
        return np.empty(self.shape, dtype=[])

    def check_axis(self, axis: int) -> None:
        """Refuse an operation unless `axis` is the last one and holds one whole row."""
        rank = len(self.shape)
        is_batch_axis = rank == 1 and self.rows > 1
        if axis not in (-1, rank - 1) or self.shape[-1:] != (self.width,) or is_batch_axis:
            raise ValueError(f"its axis {axis} does not run along one whole row")

    def per_entry(self, constant: NDArray[Any]) -> NDArray[Any]:
        """Broadcast a constant against one row."""
        if constant.dtype.kind in "iubO":
            raise ValueError(f"its arithmetic is in {constant.dtype}, not in floating point")
        row_shape = self.shape if self.rows == 1 else (1, *self.shape[1:])
        if np.broadcast_shapes(constant.shape, row_shape) != row_shape:
            raise ValueError(f"its constant of shape {constant.shape} does not fit one row")
        return np.broadcast_to(constant, row_shape).reshape(-1)


@dataclass(frozen=True, eq=False)
class Winner:
    """The label of the highest score."""

    scores: Affine
    classes: NDArray[Any]
    last_wins_ties: bool = False


@dataclass(frozen=True, eq=False)
class Decisions:
    """For each score, whether it is past its threshold, which is on its sigmoid if so marked."""

    scores: Affine
    thresholds: NDArray[Any]
    on_sigmoid: bool = False
    inclusive: bool = False


Tensor = NDArray[Any] | Values | Winner | Decisions


def is_opposite_pair(scores: Affine) -> bool:
    """Whether the scores are [-s, s], which is how exporters write a binary model."""
    return scores.width == 2 and scores.select([0]).times(-1).equals(scores.select([1]))

"""The ONNX operators that compute: linear steps, the arithmetic of links, and decisions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass.importers.affine import Affine, concatenate
from linclass.importers.onnx.node import Node
from linclass.importers.onnx.values import (
    Decisions,
    Form,
    Tensor,
    Values,
    Winner,
    is_opposite_pair,
)

_BY_CONSTANT = {"Add": Affine.plus, "Sub": Affine.minus, "Mul": Affine.times, "Div": Affine.over}

# The steps of a link, each from the forms that it takes to the form that it gives.
_UNARY = {
    ("Abs", Form.SIGMOID): Form.SIGMOID,
    ("Abs", Form.SOFTMAX): Form.SOFTMAX,
    ("Exp", Form.LINEAR): Form.EXP,
    ("Exp", Form.LOG_SOFTMAX): Form.SOFTMAX,
    ("Log", Form.SOFTMAX): Form.LOG_SOFTMAX,
    ("Not", Form.TRUE): Form.ZERO,
    ("Sigmoid", Form.LINEAR): Form.SIGMOID,
    ("Sign", Form.LINEAR): Form.SIGN,
    ("Sign", Form.CENTRED_SIGMOID): Form.SIGN,
}
_WITH_NUMBER = {
    ("Add", Form.EXP, 1.0): Form.ONE_PLUS_EXP,
    ("Add", Form.CLIP, 1.0): Form.ONE_PLUS_CLIP,
    ("Div", Form.ONE_PLUS_CLIP, 2.0): Form.HUBER,
    ("Sub", Form.SIGMOID, 0.5): Form.CENTRED_SIGMOID,
}
# With 1 on the left, these give the same kind of function of -s.
_FROM_ONE = {
    ("Div", Form.ONE_PLUS_EXP): Form.SIGMOID,
    ("Sub", Form.SIGMOID): Form.SIGMOID,
    ("Sub", Form.HUBER): Form.HUBER,
}
_REDUCTIONS = {
    ("ReduceLogSumExp", Form.LINEAR): Form.LOG_SUM_EXP,
    ("ReduceSum", Form.LINEAR): Form.LINEAR_SUM,
    ("ReduceSum", Form.SIGMOID): Form.SIGMOID_SUM,
}
# Sums that are positive in real arithmetic.
_POSITIVE = (Form.SIGMOID_SUM, Form.ONE)
_WITH_REDUCTION = {
    ("Sub", Form.LINEAR, Form.LOG_SUM_EXP): Form.LOG_SOFTMAX,
    ("Div", Form.LINEAR, Form.LINEAR_SUM): Form.OPAQUE,
    ("Div", Form.SIGMOID, Form.SIGMOID_SUM): Form.OVR,
}
_POST_TRANSFORMS = {b"NONE": Form.LINEAR, b"LOGISTIC": Form.SIGMOID, b"SOFTMAX": Form.SOFTMAX}
# The forms that keep the order of the scores, in real arithmetic.
_RANKED_AS_SCORES = (Form.LINEAR, Form.SIGMOID, Form.SOFTMAX, Form.LOG_SOFTMAX, Form.OVR)
_CLIPPED_TIES = (
    "clipped (modified Huber) scores of several classes tie over whole regions, "
    "so the graph's labels are not those of a linear classifier"
)


def _row(node: Node) -> Values:
    value = node.linear()
    value.check_axis(-1)
    return value


def _floats(constant: Any) -> NDArray[np.float64]:
    return np.asarray(constant, dtype=np.float64)


def _matmul(node: Node) -> Tensor:
    value, weights = _row(node), _floats(node.constant(1))
    result = value.resized(value.scores.project(np.atleast_2d(weights.T)))
    return result.reshaped(result.shape[:-1]) if weights.ndim == 1 else result


def _gemm(node: Node) -> Tensor:
    if node.attributes.get("transA"):
        raise ValueError("with transA it mixes the rows of a batch")
    value, weights = _row(node), node.constant(1)
    scores = value.scores.project(weights if node.attributes.get("transB") else weights.T)
    result = value.resized(scores.times(node.attributes.get("alpha", 1)))
    bias = result.per_entry(_floats(node.argument(2, "C", 0))) * node.attributes.get("beta", 1)
    return result.resized(result.scores.plus(bias))


def _scaler(node: Node) -> Tensor:
    value = _row(node)
    centred = value.scores.minus(node.attributes.get("offset", 0))
    return value.resized(centred.times(node.attributes.get("scale", 1)))


def _batch_normalization(node: Node) -> Tensor:
    if node.attributes.get("training_mode"):
        raise ValueError("in training mode it mixes the rows of a batch")
    value = node.linear()
    per_channel = (-1,) + (1,) * (len(value.shape) - 2)
    gain, shift, mean, variance = (
        value.per_entry(_floats(node.constant(index)).reshape(per_channel)) for index in range(1, 5)
    )
    deviation = np.sqrt(variance + node.attributes.get("epsilon", 1e-5))
    return replace(value, scores=value.scores.minus(mean).over(deviation).times(gain).plus(shift))


def linear_classifier(node: Node) -> tuple[Tensor, Tensor]:
    """Return the node's two outputs. Its label comes from the scores before the transform."""
    value, attributes = _row(node), node.attributes
    weights = _floats(attributes["coefficients"]).reshape(-1, value.width)
    scores = value.scores.project(weights).plus(attributes.get("intercepts", 0))
    names = [name.decode() for name in attributes.get("classlabels_strings", ())]
    classes = np.array(names or attributes.get("classlabels_ints", ()))
    form = _POST_TRANSFORMS.get(attributes.get("post_transform", b"NONE"), Form.OPAQUE)
    if scores.width == 1:
        scores = concatenate([scores.times(-1), scores])
        form = form if form is Form.SIGMOID else Form.OPAQUE  # ONNX Runtime gives [1 - s, s]
    if len(classes) != scores.width:
        raise ValueError(f"it has {len(classes)} labels for {scores.width} scores")
    return Winner(scores, classes), Values(scores, (value.rows, scores.width), value.rows, form)


def _unary(node: Node) -> Tensor:
    value = node.values()
    if (node.op_type, value.form) not in _UNARY:
        raise node.refusal()
    return value.becomes(_UNARY[node.op_type, value.form])


def _negative(node: Node) -> Tensor:
    return replace(node.linear(), scores=node.linear().scores.times(-1))


def _reciprocal(node: Node) -> Tensor:
    return _binary(Node("Div", [np.array(1.0), node.inputs[0]], {}))


def _sum(node: Node) -> Tensor:
    total: Tensor = node.values()
    for term in node.inputs[1:]:
        total = _binary(Node("Add", [total, term], {}))
    return total


def _binary(node: Node) -> Tensor:
    left, right = node.inputs
    if isinstance(left, np.ndarray):
        if node.op_type in ("Add", "Mul"):
            return _with_constant(node, node.values(1), left)
        return _from_constant(node, left, node.values(1))
    if isinstance(right, np.ndarray):
        return _with_constant(node, node.values(), right)
    return _with_values(node, node.values(0), node.values(1))


def _with_constant(node: Node, value: Values, constant: NDArray[Any]) -> Tensor:
    numbers = value.per_entry(constant)
    if value.form is Form.LINEAR:
        return replace(value, scores=_BY_CONSTANT[node.op_type](value.scores, numbers))
    if (numbers == numbers[0]).all():
        number = float(numbers[0])
        if (node.op_type, number) == ("Div", 1) or (node.op_type, value.form) == ("Mul", Form.ZERO):
            return value
        if form := _WITH_NUMBER.get((node.op_type, value.form, number)):
            return value.becomes(form)
    raise node.refusal()


def _from_constant(node: Node, constant: NDArray[Any], value: Values) -> Tensor:
    numbers = value.per_entry(constant)
    if (node.op_type, value.form) == ("Sub", Form.LINEAR):
        return replace(value, scores=value.scores.times(-1).plus(numbers))
    if (numbers == 1).all() and (form := _FROM_ONE.get((node.op_type, value.form))):
        return value.becomes(form, value.scores.times(-1))
    raise node.refusal()


def _with_values(node: Node, left: Values, right: Values) -> Tensor:
    operation = node.op_type
    if left.form is right.form is Form.LINEAR and left.shape == right.shape:
        if operation not in ("Add", "Sub"):
            raise node.refusal()
        addend = right.scores if operation == "Add" else right.scores.times(-1)
        return replace(left, scores=left.scores.add(addend))
    if right.shape != (*left.shape[:-1], 1):
        raise node.refusal()
    if operation == "Sub" and left is right and left.form in _POSITIVE:
        return left.becomes(Form.ZERO)
    if (operation, right.form) in (("Add", Form.ZERO), ("Div", Form.ONE)):
        return left
    form = _WITH_REDUCTION.get((operation, left.form, right.form))
    if form is None or not left.scores.equals(right.scores):
        raise node.refusal()
    return left.becomes(form)


def _sums_to_one(value: Values) -> bool:
    is_complementary = value.form in (Form.SIGMOID, Form.HUBER) and is_opposite_pair(value.scores)
    return is_complementary or value.form in (Form.SOFTMAX, Form.OVR)


def _reduction(node: Node) -> Tensor:
    value, axes = node.values(), node.argument(1, "axes", ())
    if len(axes) != 1:
        raise ValueError("it does not reduce along one row")
    value.check_axis(int(axes[0]))
    form = _REDUCTIONS.get((node.op_type, value.form))
    if node.op_type == "ReduceSum" and _sums_to_one(value):
        form = Form.ONE
    if form is None:
        raise ValueError(_CLIPPED_TIES) if value.form is Form.HUBER else node.refusal()
    kept = (1,) if node.attributes.get("keepdims", 1) else ()
    return replace(value, form=form, shape=(*value.shape[:-1], *kept))


def _softmax(node: Node) -> Tensor:
    value = node.linear()
    value.check_axis(node.attributes.get("axis", -1))
    if value.width == 1:
        raise ValueError("the softmax of one score is a constant")
    return value.becomes(Form.SOFTMAX if node.op_type == "Softmax" else Form.LOG_SOFTMAX)


def _normalizer(node: Node) -> Tensor:
    value = node.values()
    value.check_axis(-1)
    if node.attributes.get("norm") == b"L1":
        if _sums_to_one(value):
            return value
        if value.form is Form.SIGMOID and value.width > 1:
            return value.becomes(Form.OVR)
    raise node.refusal()


def _clip(node: Node) -> Tensor:
    value = node.values()
    bounds = float(node.argument(1, "min", -np.inf)), float(node.argument(2, "max", np.inf))
    if value.form is Form.LINEAR and bounds == (-1, 1):
        return value.becomes(Form.CLIP)
    if value.form is Form.SIGN and bounds[0] == 0 and bounds[1] >= 1:
        return Decisions(value.scores, np.zeros(value.width))
    raise node.refusal()


def _argmax(node: Node) -> Tensor:
    value = node.values()
    value.check_axis(node.attributes.get("axis", 0))
    if value.form is Form.HUBER and not is_opposite_pair(value.scores):
        raise ValueError(_CLIPPED_TIES)
    if value.form not in (*_RANKED_AS_SCORES, Form.HUBER):
        raise node.refusal()
    last_wins_ties = bool(node.attributes.get("select_last_index"))
    return Winner(value.scores, np.arange(value.width), last_wins_ties)


def _comparison(node: Node) -> Tensor:
    value = node.values(forms=(Form.LINEAR, Form.SIGMOID))
    thresholds = value.per_entry(_floats(node.argument(1, "threshold", 0)))
    inclusive = node.op_type == "GreaterOrEqual"
    return Decisions(value.scores, thresholds, value.form is Form.SIGMOID, inclusive)


def _equal(node: Node) -> Tensor:
    total, zero = node.values(0, forms=_POSITIVE), node.values(1, forms=(Form.ZERO,))
    if total.shape != zero.shape:
        raise node.refusal()
    return zero


def _where(node: Node) -> Tensor:
    never, unused, value = node.values(0, forms=(Form.ZERO,)), node.values(1), node.values(2)
    if unused.shape != value.shape or never.shape != (*value.shape[:-1], 1):
        raise node.refusal()
    return value


ARITHMETIC_OPERATORS: dict[str, Callable[[Node], Tensor]] = {
    **dict.fromkeys(_BY_CONSTANT, _binary),
    **{operation: _unary for operation, _ in _UNARY},
    **{operation: _reduction for operation, _ in _REDUCTIONS},
    "ArgMax": _argmax,
    "BatchNormalization": _batch_normalization,
    "Binarizer": _comparison,
    "Clip": _clip,
    "Equal": _equal,
    "Gemm": _gemm,
    "Greater": _comparison,
    "GreaterOrEqual": _comparison,
    "LogSoftmax": _softmax,
    "MatMul": _matmul,
    "Neg": _negative,
    "Normalizer": _normalizer,
    "Reciprocal": _reciprocal,
    "Scaler": _scaler,
    "Softmax": _softmax,
    "Sum": _sum,
    "Where": _where,
}

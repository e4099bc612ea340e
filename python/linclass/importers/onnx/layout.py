"""The ONNX operators that move, pick or retype values without computing new ones."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from linclass.importers.affine import concatenate
from linclass.importers.onnx.node import Node
from linclass.importers.onnx.values import Decisions, Form, Tensor, Values, Winner

_ELEMENTWISE = (Form.LINEAR, Form.SIGMOID, Form.HUBER)


def _identity(node: Node) -> Tensor:
    value = node.inputs[0]
    if value is None:
        raise node.refusal()
    return value


def _dropout(node: Node) -> Tensor:
    if node.argument(2, "training_mode", False):
        raise ValueError("it is in training mode")
    return _identity(node)


def _cast(node: Node) -> Tensor:
    from onnx.helper import tensor_dtype_to_np_dtype

    value, dtype = _identity(node), tensor_dtype_to_np_dtype(node.attributes["to"])
    if isinstance(value, Winner):
        if (dtype.kind == "O") != (value.classes.dtype.kind in "OU"):
            raise ValueError("it converts labels between text and numbers")
        return value if dtype.kind == "O" else replace(value, classes=value.classes.astype(dtype))
    if isinstance(value, Decisions):
        return value
    value = node.values()
    if dtype in (np.float32, np.float64):
        return value
    if dtype.kind == "i" and value.form is Form.SIGN:
        return value
    if dtype.kind == "b" and value.form is Form.SIGMOID_SUM:
        return value.becomes(Form.TRUE)
    raise ValueError(f"rounding {value.form.value} to {dtype} is not linear")


def _shape(node: Node) -> Tensor:
    axes = slice(node.attributes.get("start"), node.attributes.get("end"))
    return np.array(node.values().shape[axes], dtype=np.int64)


def _reshaping(new_shape: Callable[[Node, Values], Any]) -> Callable[[Node], Tensor]:
    def reshape(node: Node) -> Tensor:
        value = _identity(node)
        if isinstance(value, Winner | Decisions):
            return value
        return node.values().reshaped(tuple(new_shape(node, node.values())))

    return reshape


def _reshaped(node: Node, value: Values) -> Any:
    sizes = node.constant(1).tolist()
    if not node.attributes.get("allowzero"):
        sizes = [size or value.shape[axis] for axis, size in enumerate(sizes)]
    return value.layout().reshape(sizes).shape


def _flattened(node: Node, value: Values) -> Any:
    axis = node.attributes.get("axis", 1)
    return math.prod(value.shape[:axis]), math.prod(value.shape[axis:])


def _squeezed(node: Node, value: Values) -> Any:
    axes = node.argument(1, "axes")
    return value.layout().squeeze(None if axes is None else tuple(axes)).shape


def _unsqueezed(node: Node, value: Values) -> Any:
    return np.expand_dims(value.layout(), tuple(node.argument(1, "axes"))).shape


def _concat(node: Node) -> Tensor:
    form = node.values(forms=_ELEMENTWISE).form
    parts = [node.values(index, forms=(form,)) for index in range(len(node.inputs))]
    for part in parts:
        part.check_axis(node.attributes["axis"])
    return parts[0].resized(concatenate([part.scores for part in parts]))


def _columns(node: Node, axis: int, columns: Any) -> Values:
    value = node.values()
    value.check_axis(axis)
    if value.form is Form.SOFTMAX and value.width == 2:
        score = value.scores.difference()
        value = value.becomes(Form.SIGMOID, concatenate([score.times(-1), score]))
    if value.form not in _ELEMENTWISE:
        raise node.refusal()
    return value.resized(value.scores.select(columns))


def _slice(node: Node) -> Tensor:
    starts, ends = node.argument(1, "starts"), node.argument(2, "ends")
    if len(starts) != 1:
        raise ValueError("it slices more than one axis")
    (axis,), (step,) = node.argument(3, "axes", [0]), node.argument(4, "steps", [1])
    return _columns(node, int(axis), slice(int(starts[0]), int(ends[0]), int(step)))


def _lookup(node: Node) -> Winner | None:
    """The labels that a table gives for the index of the highest score, if the node is that."""
    winner = node.inputs[1]
    if not isinstance(winner, Winner):
        return None
    table = node.constant(0)
    if table.ndim != 1:
        raise node.refusal()
    return replace(winner, classes=table[winner.classes])


def _array_feature_extractor(node: Node) -> Tensor:
    return _lookup(node) or _columns(node, -1, node.constant(1).reshape(-1))


def _gather(node: Node) -> Tensor:
    if winner := _lookup(node):
        return winner
    indices = node.constant(1)
    picked = _columns(node, node.attributes.get("axis", 0), indices.reshape(-1))
    return picked.reshaped((*picked.shape[:-1], *indices.shape))


LAYOUT_OPERATORS: dict[str, Callable[[Node], Tensor]] = {
    "ArrayFeatureExtractor": _array_feature_extractor,
    "Cast": _cast,
    "Concat": _concat,
    "Dropout": _dropout,
    "Flatten": _reshaping(_flattened),
    "Gather": _gather,
    "Identity": _identity,
    "Reshape": _reshaping(_reshaped),
    "Shape": _shape,
    "Slice": _slice,
    "Squeeze": _reshaping(_squeezed),
    "Unsqueeze": _reshaping(_unsqueezed),
    "ZipMap": _identity,
}

"""Walking an ONNX graph from its inputs to what each of its outputs stands for."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass.importers.affine import Affine, check_expansion
from linclass.importers.onnx.arithmetic import ARITHMETIC_OPERATORS, linear_classifier
from linclass.importers.onnx.layout import LAYOUT_OPERATORS
from linclass.importers.onnx.node import Node
from linclass.importers.onnx.values import ANY_BATCH, Tensor, Values

_OPERATORS = LAYOUT_OPERATORS | ARITHMETIC_OPERATORS
_ONLY_ON_CONSTANTS = ("Constant", "Sqrt", "Transpose")
_BROADCASTING = ("Add", "Sub", "Mul", "Div", "Sum", "Equal", "Greater", "GreaterOrEqual", "Where")
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# Before this operator set, arithmetic broadcast by other rules.
_OLDEST_OPSET = 7
# The largest number of features. A graph only states it, and each one takes memory.
_MAX_FEATURES = 2**24


def evaluate(model: Any) -> dict[str, Tensor]:
    """Return the outputs of an `onnx.ModelProto` by name. A refusal names its node."""
    import onnx

    for node in model.graph.node:
        is_known = node.op_type in (*_OPERATORS, *_ONLY_ON_CONSTANTS, "LinearClassifier")
        if not is_known or node.domain not in _DOMAINS:
            raise ValueError(f"{_name(node)} is not an operator of a linear classifier")
    onnx.checker.check_model(model)
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    uses_core = any(node.domain != "ai.onnx.ml" for node in model.graph.node)
    if uses_core and opsets.get("", opsets.get("ai.onnx", 0)) < _OLDEST_OPSET:
        raise ValueError(f"operator sets before {_OLDEST_OPSET} are not supported")

    tensors: dict[str, Tensor] = {
        constant.name: onnx.numpy_helper.to_array(constant) for constant in model.graph.initializer
    }
    tensors |= _inputs([each for each in model.graph.input if each.name not in tensors])
    for node in model.graph.node:
        try:
            inputs = [tensors[name] if name else None for name in node.input]
            tensors.update(zip(node.output, _run(node, inputs, opsets), strict=False))
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"{_name(node)}: {error}") from error
    if missing := [each.name for each in model.graph.output if each.name not in tensors]:
        raise ValueError(f"the output {missing[0]!r} is no part of a classifier")
    return {each.name: tensors[each.name] for each in model.graph.output}


def _name(node: Any) -> str:
    return f"node {node.name or next(iter(node.output), '')!r} ({node.op_type})"


def _inputs(declared: list[Any]) -> dict[str, Values]:
    """Lay the inputs side by side as the features of one row."""
    if not declared:
        raise ValueError("the graph has no input")
    shapes = {each.name: _input_shape(each) for each in declared}
    batch_sizes = {_rows(shape) for shape in shapes.values()}
    if len(batch_sizes) > 1:
        raise ValueError("the inputs differ in their number of rows")
    rows = batch_sizes.pop()
    widths = [math.prod(shape) // rows for shape in shapes.values()]
    if sum(widths) > _MAX_FEATURES:
        raise ValueError(f"it takes {sum(widths):,} features, past the limit of {_MAX_FEATURES:,}")
    # skl2onnx gives each column of a data frame an input of its name.
    is_frame = len(widths) > 1 and set(widths) == {1}
    features = Affine.identity(sum(widths), list(shapes) if is_frame else None)
    ends = np.cumsum(widths)
    return {
        name: Values(features.select(slice(end - width, end)), shape, rows)
        for (name, shape), width, end in zip(shapes.items(), widths, ends, strict=True)
    }


def _input_shape(declared: Any) -> tuple[int, ...]:
    tensor = declared.type.tensor_type
    sizes = [dimension.dim_value for dimension in tensor.shape.dim]
    if not sizes or min(sizes[1:], default=1) < 1:
        raise ValueError(f"the input {declared.name!r} does not state its number of features")
    return (sizes[0] if sizes[0] > 0 else ANY_BATCH, *sizes[1:])


def _rows(shape: tuple[int, ...]) -> int:
    """The first axis is the batch, except in a vector of fixed length, which is one row."""
    return shape[0] if len(shape) > 1 or shape[0] == ANY_BATCH else 1


def _run(proto: Any, inputs: list[Tensor | None], opsets: dict[str, int]) -> list[Tensor]:
    from onnx.helper import get_attribute_value

    constants = {
        name: value
        for name, value in zip(proto.input, inputs, strict=True)
        if isinstance(value, np.ndarray)
    }
    if all(name in constants for name in proto.input if name):
        return _fold_constants(proto, constants, opsets)
    attributes = {attribute.name: get_attribute_value(attribute) for attribute in proto.attribute}
    node = Node(proto.op_type, inputs, attributes)
    if node.op_type == "LinearClassifier":
        return list(linear_classifier(node))
    if node.op_type in _ONLY_ON_CONSTANTS:
        raise node.refusal()
    return [_OPERATORS[node.op_type](node)]


def _fold_constants(
    proto: Any, constants: dict[str, NDArray[Any]], opsets: dict[str, int]
) -> list[Tensor]:
    from onnx.reference import ReferenceEvaluator

    operands = [constants[name] for name in proto.input if name]
    only_moves = proto.op_type in LAYOUT_OPERATORS and proto.op_type != "Cast"
    if not only_moves and any(each.dtype.kind == "i" and ANY_BATCH in each for each in operands):
        raise ValueError("it computes with the size of the batch")
    check_expansion(1, _largest_result(proto.op_type, operands))
    results = ReferenceEvaluator(proto, opsets=opsets).run(None, constants)
    return [np.asarray(result) for result in results]


def _largest_result(op_type: str, operands: list[NDArray[Any]]) -> int:
    """Bound the size of a folded constant, so that a small file cannot fill the memory."""
    if op_type in _BROADCASTING:
        return math.prod(np.broadcast_shapes(*(each.shape for each in operands)))
    if op_type in ("MatMul", "Gemm", "Gather", "ArrayFeatureExtractor"):
        left, right = operands[:2]
        return left.size * right.size // max(1, min(left.shape, default=1))
    return sum(each.size for each in operands)

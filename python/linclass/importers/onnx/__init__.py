"""ONNX graphs of linear classifiers, as skl2onnx and PyTorch write them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linclass._optional import require
from linclass.importers.onnx.graph import evaluate
from linclass.importers.onnx.outputs import to_rule
from linclass.importers.rule import Labels
from linclass.models import LinearModel


def from_onnx(
    path: Any,
    *,
    multilabel: bool = False,
    classes: Labels | None = None,
    link: str | None = None,
    feature_names: Sequence[str] | None = None,
) -> LinearModel:
    """Import an ONNX file, or an `onnx.ModelProto`, with the answers that ONNX Runtime gives.

    Linear steps before the classifier are folded into the weights. Any node that is neither such
    a step nor part of a known link is a `ValueError` that names it.

    The keywords add what a graph does not say. One that ends in bare scores has no labels and no
    link, and its scores are rival classes unless `multilabel` is set.
    """
    onnx = require("onnx", extra="onnx")
    protobuf = require("google.protobuf.message", extra="onnx")

    is_loaded = isinstance(path, onnx.ModelProto)
    name = "the ONNX model" if is_loaded else os.fspath(path)
    try:
        model = path if is_loaded else onnx.load(name, format="protobuf")
        with np.errstate(all="ignore"):  # the model itself reports weights that are not finite
            rule = to_rule(evaluate(model), multilabel)
            types = {each.type.tensor_type.elem_type for each in model.graph.input}
            rule = replace(rule, is_float32=onnx.TensorProto.DOUBLE not in types)
            return rule.described(classes, link, feature_names).build()
    except (protobuf.DecodeError, onnx.checker.ValidationError) as error:
        raise ValueError(
            f"cannot import {name}: it is truncated, damaged or not an ONNX model ({error})"
        ) from error
    except ValueError as error:
        raise ValueError(f"cannot import {name}: {error}") from error

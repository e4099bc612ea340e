"""One linear layer, from PyTorch or from a safetensors file."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass._files import FilePath
from linclass._optional import require
from linclass.importers.affine import Affine
from linclass.importers.rule import Labels, Rule
from linclass.models import LinearModel

_FLOAT_TYPES = ("float16", "bfloat16", "float32", "float64")
_SAFETENSORS_FLOAT_TYPES = ("F16", "BF16", "F32", "F64")
_NAMES_SHOWN = 8


def from_torch(
    layer: Any,
    *,
    prefix: str | None = None,
    multilabel: bool = False,
    classes: Labels | None = None,
    link: str | None = None,
    feature_names: Sequence[str] | None = None,
) -> LinearModel:
    """Import a `torch.nn.Linear`, or one such layer from a state dict.

    `prefix` names the layer in a state dict that holds several, as "fc" does for "fc.weight".
    Tensors hold no labels and no link, so those are yours to give. Several outputs are rival
    classes unless `multilabel` is set. One output is a binary score, for classes 0 and 1.
    """
    torch = require("torch", extra="torch")
    if isinstance(layer, Mapping):
        tensors = {key: layer[key] for key in _layer_keys(layer.keys(), prefix)}
    elif prefix is not None:
        raise TypeError("prefix picks a layer from a state dict: pass module.state_dict()")
    else:
        tensors = _layer_tensors(layer, torch)
    arrays = [_to_numpy(key, tensor, torch) for key, tensor in tensors.items()]
    return _rule(arrays, multilabel).described(classes, link, feature_names).build()


def from_safetensors(
    path: FilePath,
    *,
    prefix: str | None = None,
    multilabel: bool = False,
    classes: Labels | None = None,
    link: str | None = None,
    feature_names: Sequence[str] | None = None,
) -> LinearModel:
    """Import one linear layer, stored as PyTorch stores it, from a safetensors file.

    Only that layer is read, and PyTorch is not needed. The keywords are those of `from_torch`.
    """
    safetensors = require("safetensors", extra="safetensors")
    name = os.fspath(path)
    open(name, "rb").close()  # for the usual OSError, which names the file
    try:
        with safetensors.safe_open(name, framework="numpy") as file:
            arrays = [_read_tensor(file, key) for key in _layer_keys(file.keys(), prefix)]
        return _rule(arrays, multilabel).described(classes, link, feature_names).build()
    except safetensors.SafetensorError as error:
        raise ValueError(
            f"cannot import {name}: it is truncated, damaged or not a safetensors file ({error})"
        ) from error
    except ValueError as error:
        raise ValueError(f"cannot import {name}: {error}") from error


def _layer_keys(keys: Collection[str], prefix: str | None) -> list[str]:
    """Return the key of the layer's weight, then that of its bias if it has one."""
    weight_keys = [key for key in keys if str(key).rpartition(".")[2] == "weight"]
    if prefix is None and len(weight_keys) == 1:
        stem, scope = weight_keys[0].removesuffix("weight"), list(keys)
    elif prefix is None and weight_keys:
        layers = [key.rpartition(".")[0] for key in weight_keys]
        raise ValueError(f"there are several layers: pick one of {_some(layers)} with prefix")
    else:
        stem = prefix.removesuffix(".") + "." if prefix else ""
        scope = [key for key in keys if str(key).startswith(stem)]
    if f"{stem}weight" not in scope:
        raise ValueError(f"there is no '{stem}weight' among {_some(weight_keys or list(keys))}")

    wanted = [key for key in (f"{stem}weight", f"{stem}bias") if key in scope]
    # A quantisation scale, an adapter or a stored mean would change the answers.
    if others := [key for key in scope if key not in wanted]:
        raise ValueError(
            f"a plain linear layer has only a weight and a bias, but there is also {_some(others)};"
            " if those belong to other layers, name this one with prefix"
        )
    return wanted


def _some(names: Sequence[str]) -> str:
    # The last ones, since a classifier's head comes last.
    shown = ", ".join(map(repr, names[-_NAMES_SHOWN:])) or "no tensors"
    return shown if len(names) <= _NAMES_SHOWN else f"{shown} and {len(names) - _NAMES_SHOWN} more"


def _layer_tensors(layer: Any, torch: Any) -> dict[str, Any]:
    forward = getattr(getattr(layer, "forward", None), "__func__", None)
    if forward is not torch.nn.Linear.forward:
        raise TypeError(
            f"expected a plain torch.nn.Linear or a state dict, got {type(layer).__name__}: "
            "pass its linear layer, or export a chain of linear steps to ONNX"
        )
    if torch.nn.parameter.is_lazy(layer.weight):
        raise ValueError("the layer has no weights yet")
    if layer._forward_hooks or layer._forward_pre_hooks:
        raise ValueError("the layer has forward hooks, which may change its answers: remove them")
    return {"weight": layer.weight} | ({} if layer.bias is None else {"bias": layer.bias})


def _to_numpy(key: str, tensor: Any, torch: Any) -> NDArray[Any]:
    if not isinstance(tensor, torch.Tensor | np.ndarray):
        raise TypeError(f"{key!r} is a {type(tensor).__name__}, not a tensor")
    _check_type(key, str(tensor.dtype).removeprefix("torch."), _FLOAT_TYPES)
    if isinstance(tensor, np.ndarray):
        return tensor
    if tensor.is_meta or tensor.layout != torch.strided:
        raise ValueError(f"{key!r} is a meta or sparse tensor, without dense values to read")
    # NumPy has no bfloat16. Widening is exact.
    widened = tensor.detach().cpu().to(torch.promote_types(tensor.dtype, torch.float32))
    return np.asarray(widened.numpy(force=True))


def _read_tensor(file: Any, key: str) -> NDArray[Any]:
    stored_type = file.get_slice(key).get_dtype()
    _check_type(key, stored_type, _SAFETENSORS_FLOAT_TYPES)
    if stored_type == "BF16":
        require("ml_dtypes", extra="safetensors")  # importing it teaches NumPy the type
    return np.asarray(file.get_tensor(key))


def _check_type(key: str, name: str, allowed: Sequence[str]) -> None:
    if name not in allowed:
        raise ValueError(
            f"{key!r} has type {name}, not one of {', '.join(allowed)}: dequantise it first"
        )


def _rule(arrays: Sequence[NDArray[Any]], multilabel: bool) -> Rule:
    weight = arrays[0]
    bias = arrays[1] if len(arrays) > 1 else np.zeros(weight.shape[:1])
    if weight.ndim != 2 or weight.size == 0 or bias.shape != weight.shape[:1]:
        raise ValueError(
            "a linear layer has a weight of shape (outputs, features) and a bias of shape "
            f"(outputs,), not {weight.shape} and {bias.shape}"
        )
    with np.errstate(all="ignore"):  # the model itself reports weights that are not finite
        scores = Affine.identity(weight.shape[1]).project(weight).plus(bias)
    return Rule.for_outputs(scores, multilabel=multilabel, is_float32=weight.itemsize <= 4)

"""Turns array-likes into NumPy arrays of real numbers, or says why not."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]

# NumPy has no bfloat16. The extension reads this record as one.
BFLOAT16 = np.dtype([("linclass.bfloat16", np.uint16)])

_KIND_NAMES = {"c": "complex", "U": "text", "S": "text", "T": "text", "O": "Python objects"}


def is_from(kind: type, package: str, *names: str) -> bool:
    """Whether a type derives from one of a package's classes, without importing the package."""
    return any(
        base.__name__ in names and base.__module__.partition(".")[0] == package
        for base in kind.__mro__
    )


def is_dask(values: object) -> bool:
    """Whether it is a lazy collection. An xarray object is one only if it wraps one."""
    if not hasattr(type(values), "__dask_graph__"):
        return False
    return not is_from(type(values), "xarray", "DataArray") or bool(getattr(values, "chunks", ()))


def _one_of_each_type(values: object) -> Iterable[object]:
    """From the items of a list or tuple, which NumPy converts one by one."""
    items = values if isinstance(values, list | tuple) else (values,)
    return dict(zip(map(type, items), items, strict=True)).values()


def refuse_masked(values: object, name: str) -> None:
    masked = sys.modules.get("numpy.ma")  # Nothing is masked before that is imported.
    if masked is None:
        return
    if any(isinstance(item, masked.MaskedArray) for item in _one_of_each_type(values)):
        raise TypeError(f"{name} is a masked array; fill or drop the masked values first")


def real_view(array: Array) -> Array | None:
    """The array as the extension reads it, or None if it does not hold real numbers."""
    dtype = array.dtype
    if (dtype.kind in "fiub" and dtype.char != "g" and dtype.isbuiltin != 2) or dtype == BFLOAT16:
        return array
    return array.view(BFLOAT16) if dtype.type.__name__ == "bfloat16" else None


def widened_bfloat16(array: Array) -> Array:
    """bfloat16 as float32, and any other type as it is."""
    if array.dtype != BFLOAT16:
        return array
    return (array.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)


def describe_dtype(dtype: np.dtype[Any]) -> str:
    return f"dtype {dtype}" + (f" ({_KIND_NAMES[dtype.kind]})" if dtype.kind in _KIND_NAMES else "")


def as_array(values: object, name: str) -> Array:
    """`np.asarray`, which also views tensors, and neither drops a mask nor gathers a cluster."""
    if type(values) is np.ndarray:
        return values
    refuse_masked(values, name)
    if "dask" in sys.modules and any(map(is_dask, _one_of_each_type(values))):
        raise TypeError(f"{name} is a Dask collection; call .compute() to gather it here")
    if hasattr(type(values), "__dlpack__") and not isinstance(values, np.ndarray):
        from ._tensors import tensor_view

        return tensor_view(values, name)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None


def real_array(values: object, name: str) -> Array:
    """A plain array that the extension can read. Arrays and tensors are not copied."""
    array = as_array(values, name)
    if (real := real_view(array)) is not None:
        return real
    is_one_object = array.ndim == 0 and array.dtype.kind == "O"
    got = type(values).__name__ if is_one_object else describe_dtype(array.dtype)
    raise TypeError(f"{name} must hold real numbers of at most 64 bits, got {got}")


def one_or_two_axes(values: object, name: str, meaning: str) -> Array:
    array = real_array(values, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be {meaning}, got {array.ndim}-D with shape {array.shape}")
    return array

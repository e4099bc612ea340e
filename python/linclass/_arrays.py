"""Turns array-likes into NumPy arrays of real numbers, or says why not."""

import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

# NumPy has no bfloat16. The extension reads this record as one.
BFLOAT16 = np.dtype([("linclass.bfloat16", np.uint16)])

_KIND_NAMES = {"c": "complex", "U": "text", "S": "text", "T": "text", "O": "Python objects"}


def _is_masked(values: object) -> bool:
    masked = sys.modules.get("numpy.ma")  # Nothing is masked before that is imported.
    if masked is None:
        return False
    items = values if isinstance(values, list | tuple) else (values,)
    return any(issubclass(kind, masked.MaskedArray) for kind in set(map(type, items)))


def real_array(values: object, name: str) -> Array:
    """A plain array that the extension can read. Arrays are not copied."""
    if _is_masked(values):
        raise TypeError(f"{name} is a masked array; fill or drop the masked values first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    dtype = array.dtype
    if (dtype.kind in "fiub" and dtype.char != "g" and dtype.isbuiltin != 2) or dtype == BFLOAT16:
        return array
    if dtype.name == "bfloat16":
        return array.view(BFLOAT16)
    kind = f" ({_KIND_NAMES[dtype.kind]})" if dtype.kind in _KIND_NAMES else ""
    got = type(values).__name__ if array.ndim == 0 and dtype.kind == "O" else f"dtype {dtype}{kind}"
    raise TypeError(f"{name} must hold real numbers of at most 64 bits, got {got}")


def one_or_two_axes(values: object, name: str, meaning: str) -> Array:
    array = real_array(values, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be {meaning}, got {array.ndim}-D with shape {array.shape}")
    return array

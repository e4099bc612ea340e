"""Checks the parameters of a model. The extension checks that their values are finite."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from ._arrays import Array, one_or_two_axes, real_array, refuse_masked, widened_bfloat16


def frozen(array: Array) -> Array:
    """A read-only copy."""
    copy = array.copy()
    copy.flags.writeable = False
    return copy.view()  # A view of a read-only array cannot be made writeable.


def weights_array(weights: object) -> Array:
    return one_or_two_axes(weights, "weights", "(features,) or (classes, features)")


def per_row(values: object, name: str, rows: int) -> Array:
    """One float64 for each row of weights, from that many numbers or from one."""
    array = widened_bfloat16(real_array(values, name))
    if array.shape not in ((), (rows,)):
        raise ValueError(f"{name} has shape {array.shape}, but the weights need shape ({rows},)")
    if array.dtype.kind in "iu" or isinstance(values, list | tuple):
        _refuse_rounding(values if isinstance(values, list | tuple) else array.flat, name)
    if array.dtype == np.float32:
        return _widened(np.broadcast_to(array, rows))
    return np.broadcast_to(array, rows).astype(np.float64)


def _refuse_rounding(numbers: Iterable[object], name: str) -> None:
    for number in numbers:
        if isinstance(number, int | np.integer) and int(float(number)) != int(number):
            raise ValueError(
                f"{name} has the integer {number}, which float64 cannot hold; "
                "convert it to a float to accept the rounding"
            )


def _widened(values: Array) -> Array:
    """float32 as float64. A cast would lose subnormals if denormals-are-zero is on."""
    bits = values.view(np.uint32)
    subnormal = (bits & 0x7FFFFF) * np.where(bits >> 31, -(2.0**-149), 2.0**-149)
    return np.where(bits & 0x7F800000, values.astype(np.float64), subnormal)


def narrowed_if_exact(values: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(all="ignore"):
        narrow = values.astype(dtype)
    # As bits, since a subnormal equals zero if denormals-are-zero is on.
    return narrow if narrow.astype(values.dtype).tobytes() == values.tobytes() else values


def one_of(value: object, name: str, allowed: Sequence[str | None]) -> None:
    if not isinstance(value, str | None) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}")


def _ordered(items: object, name: str) -> list[Any]:
    if isinstance(items, str | bytes | Set | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a sequence, got {type(items).__name__}")
    return list(items)


def label_array(classes: object) -> Array:
    """NumPy's own type where that keeps every label as it is, and objects otherwise."""
    refuse_masked(classes, "classes")
    if hasattr(classes, "__array__"):
        return np.asarray(classes)
    labels = _ordered(classes, "classes")
    kinds = set(map(type, labels))
    if len(kinds) == 1 and (kinds <= {int, float, bool, str, bytes} or hasattr(labels[0], "dtype")):
        array = np.array(labels)
        rounded = kinds == {int} and array.dtype.kind == "f"
        if array.ndim == 1 and not rounded and list(array) == labels:
            return array
    return np.fromiter(labels, dtype=object, count=len(labels))


def _first_repeat(items: list[Any]) -> list[Any]:
    try:
        return [item for item, count in Counter(items).items() if count > 1][:1]
    except TypeError:  # Labels need not be hashable.
        return [item for i, item in enumerate(items) if item in items[:i]][:1]


def labels(classes: object, count: int) -> Array:
    if classes is None:
        return frozen(np.arange(count, dtype=np.int64))
    array = label_array(classes)
    if array.shape != (count,):
        raise ValueError(f"classes has shape {array.shape}, but the model needs {count} labels")
    items = array.tolist()
    if any(isinstance(item, float | np.floating) and item != item for item in items):
        raise ValueError("classes has a NaN label, which equals no label")
    if array.dtype.kind in "mM" and np.isnat(array).any():
        raise ValueError("classes has a NaT label, which equals no label")
    if any(isinstance(item, np.ndarray) for item in items):
        raise TypeError("classes has an array as a label; use a tuple")
    if repeat := _first_repeat(items):
        raise ValueError(f"classes has the duplicate label {repeat[0]!r}")
    return frozen(array)


def names(feature_names: object, count: int) -> tuple[str, ...] | None:
    if feature_names is None:
        return None
    given = _ordered(feature_names, "feature_names")
    if len(given) != count:
        raise ValueError(f"there are {len(given)} feature_names for {count} features")
    for name in given:
        if not isinstance(name, str):
            raise TypeError(f"feature_names must be strings, got {name!r}")
    plain = list(map(str.__str__, given))  # `str` would give the name of an enumeration member.
    if repeat := _first_repeat(plain):
        raise ValueError(f"feature_names has the duplicate name {repeat[0]!r}")
    return tuple(plain)


def score_for_probability(probability: Array, link: str | None) -> Array:
    """The score at which the link reaches each probability."""
    if link is None:
        raise ValueError(
            'probability_threshold needs a link, such as link="logistic"; or use score_threshold'
        )
    outside = probability[~((probability > 0) & (probability < 1))]
    if outside.size:
        raise ValueError(f"probability_threshold must be above 0 and below 1, got {outside[0]}")
    if link == "modified_huber":
        return np.asarray(2 * probability - 1)
    # Rounded correctly, so that the labels do not depend on a platform's logarithm.
    from decimal import Context, Decimal

    context = Context(prec=50)
    odds = (context.divide(p, context.subtract(1, p)) for p in map(Decimal, probability.tolist()))
    return np.array([float(context.ln(value)) for value in odds])

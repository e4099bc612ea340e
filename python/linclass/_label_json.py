"""Labels that NumPy could only pickle, as JSON that gives each one back with its type."""

import datetime
import decimal
import fractions
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Types that text holds whole. Each is written as {type name: text}.
_TEXT_FORMS: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    float: (repr, float),
    complex: (repr, complex),
    bytes: (bytes.hex, bytes.fromhex),
    decimal.Decimal: (str, decimal.Decimal),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    uuid.UUID: (str, uuid.UUID),
}
_PARSERS = {kind.__name__: parse for kind, (_, parse) in _TEXT_FORMS.items()}
_JSON_TYPES = (str, int, bool, type(None))
_NUMPY_KINDS = "biufcmMSU"


def encode(classes: NDArray[Any]) -> dict[str, Any]:
    """Describe an array of objects or of NumPy's variable-width strings."""
    if classes.dtype.kind not in "OT":
        raise _cannot_hold(f"labels of type {classes.dtype}")
    return {"dtype": classes.dtype.kind, "labels": [_encode(label) for label in classes]}


def decode(description: Any) -> NDArray[Any]:
    """Undo `encode`. Anything that it could not have written is a ValueError."""
    match description:
        case {"dtype": "O" | "T" as kind, "labels": list(labels)}:
            classes = np.fromiter(map(_decode, labels), dtype=object, count=len(labels))
            return classes.astype("T") if kind == "T" else classes
    raise ValueError("the classes in the description are not a list of labels with a dtype")


def _encode(label: Any) -> Any:
    # Exact types only: a subclass, such as an enumeration, would come back as its base.
    kind = type(label)
    if kind in _JSON_TYPES:
        return label
    if kind in _TEXT_FORMS:
        return {kind.__name__: _TEXT_FORMS[kind][0](label)}
    if kind is tuple:
        return [_encode(part) for part in label]
    if kind is fractions.Fraction:
        return {"Fraction": [label.numerator, label.denominator]}
    if isinstance(label, np.generic) and label.dtype.kind in _NUMPY_KINDS:
        array = np.array(label)
        return {"numpy": [array.dtype.str, array.tobytes().hex()]}
    raise _cannot_hold(f"the label {label!r} of type {kind.__name__}")


def _decode(item: Any) -> Any:
    if isinstance(item, list):
        return tuple(map(_decode, item))
    if not isinstance(item, dict):
        return item
    try:
        match list(item.items()):
            case [(name, str(text))] if name in _PARSERS:
                return _PARSERS[name](text)
            case [("Fraction", [int(numerator), int(denominator)])]:
                return fractions.Fraction(numerator, denominator)
            case [("numpy", [str(dtype), str(digits)])] if np.dtype(dtype).kind in _NUMPY_KINDS:
                (label,) = np.frombuffer(bytes.fromhex(digits), dtype)
                return label
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"the label {item!r} cannot be read ({error})") from error
    raise ValueError(f"the label {item!r} is of no known type")


def _cannot_hold(what: str) -> TypeError:
    return TypeError(
        f"a model file cannot hold {what} without pickle: "
        "use strings, numbers or tuples of them as classes, or pickle the model"
    )

"""Spelling templates, numbers and text in C that is also C++."""

import re
import string
from collections.abc import Sequence
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# C99 promises 63 significant characters, and the rest is for our suffixes.
_LONGEST_NAME = 40
_KEYWORDS = re.compile(
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|"
    "inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|"
    "union|unsigned|void|volatile|while"
)
_LINE_WIDTH = 92


class Templates:
    """Fills the files of templates/, in which NAME stands for the model's name."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, not {type(name).__name__}")
        # C and C++ reserve identifiers with a leading or a doubled underscore.
        if len(name) > _LONGEST_NAME or not re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", name):
            raise ValueError(
                f"name must be a C identifier of at most {_LONGEST_NAME} ASCII letters, digits and "
                f"single inner underscores that starts with a letter, not {name!r}"
            )
        if _KEYWORDS.fullmatch(name):
            raise ValueError(f"name must be a C identifier, not the keyword {name!r}")
        self._name = name

    def fill(self, template: str, /, **fields: object) -> str:
        """The template with its $fields replaced. Their values are never read as a template."""
        file = resources.files("linclass.export") / "templates" / f"{template}.h.in"
        text = file.read_text(encoding="ascii").rstrip().replace("NAME", self._name)
        return string.Template(text).substitute(fields)


def type_name(dtype: DTypeLike) -> str:
    name = np.dtype(dtype).name
    return {"float32": "float", "float64": "double"}.get(name, f"{name}_t")


def smallest_integers(values: ArrayLike) -> NDArray[Any]:
    """The values in the narrowest integer type that holds them all."""
    array = np.asarray(values)
    least, greatest = int(array.min()), int(array.max())
    return array.astype(np.min_scalar_type(min(least, -greatest - 1) if least < 0 else greatest))


def literals(values: NDArray[Any]) -> list[str]:
    """Constants with exactly these finite values.

    C++11 has no hexadecimal floats. Nine and seventeen digits identify a float and a double, even
    for a compiler that reads them in a wider type first.
    """
    if values.dtype == np.float32:
        return [f"{value:.8e}f" for value in values.tolist()]
    if values.dtype == np.float64:
        return [f"{value:.16e}" for value in values.tolist()]
    suffix = "u" if values.dtype == np.uint64 else ""
    return ["INT64_MIN" if value == -(2**63) else f"{value}{suffix}" for value in values.tolist()]


def literal(value: float, dtype: DTypeLike) -> str:
    return literals(np.array([value], dtype))[0]


def braces(items: Sequence[str], indent: int = 2) -> str:
    """An initializer list, wrapped for a declaration at that indentation."""
    if sum(len(item) + 2 for item in items) < _LINE_WIDTH // 2:
        return "{" + ", ".join(items) + "}"
    per_line = max(1, (_LINE_WIDTH - indent) // (max(map(len, items)) + 2))
    lines = (", ".join(items[i : i + per_line]) for i in range(0, len(items), per_line))
    margin = "\n" + " " * (indent + 2)
    return "{" + margin + f",{margin}".join(lines) + "}"


def table(values: NDArray[Any]) -> str:
    """The initializer of a vector or a matrix."""
    if values.ndim == 1:
        return braces(literals(values))
    return braces([braces(literals(row), indent=4) for row in values])


def string_literal(text: bytes) -> str:
    """A string of these bytes in printable ASCII. `?` is escaped since it starts a trigraph."""
    unsafe = re.compile(rb'[^ -~]|["\\?]')
    return '"' + unsafe.sub(lambda match: b"\\%03o" % ord(match[0]), text).decode("ascii") + '"'


def bits_literal(bits: int, dtype: DTypeLike) -> str:
    """An unsigned constant as wide as that type."""
    return f"UINT{8 * np.dtype(dtype).itemsize}_C(0x{bits:X})"


def float_fields(dtype: np.dtype[Any]) -> dict[str, object]:
    """The template fields that describe an IEEE 754 type."""
    info = np.finfo(dtype)
    infinity_field = 2**info.nexp - 1
    return {
        "type": type_name(dtype),
        "bits": f"uint{info.bits}_t",
        "limits": "FLT" if info.bits == 32 else "DBL",
        "one": literal(1, dtype),
        "width": info.bits,
        "precision": info.nmant + 1,
        "fraction_width": info.nmant,
        "least_exponent": info.minexp - info.nmant,
        "infinity_field": infinity_field,
        "infinity_bits": bits_literal(infinity_field << info.nmant, dtype),
        "magnitude_mask": bits_literal(2 ** (info.bits - 1) - 1, dtype),
        "fraction_mask": bits_literal(2**info.nmant - 1, dtype),
        "hidden_bit": bits_literal(2**info.nmant, dtype),
    }

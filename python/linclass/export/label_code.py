"""The C functions that give labels and feature names."""

from collections.abc import Iterable

from linclass.export.c_source import (
    Templates,
    braces,
    smallest_integers,
    string_literal,
    table,
    type_name,
)
from linclass.models import LinearModel

# The longest string literal that C99 compilers must accept.
_LONGEST_LITERAL = 4095


def label_code(templates: Templates, model: LinearModel) -> list[str]:
    code = [_texts(templates, "label", "The label of a class", model.classes)]
    if model.classes.dtype.kind in "biu":
        values = smallest_integers(model.classes)
        code.append(
            templates.fill("label_value", type=type_name(values.dtype), values=table(values))
        )
    if model.feature_names is not None:
        code.append(_texts(templates, "feature_name", "The name of a feature", model.feature_names))
    return code


def _texts(templates: Templates, function: str, what: str, values: Iterable[object]) -> str:
    texts = [
        bytes(value) if isinstance(value, bytes) else str(value).encode("utf-8", "surrogatepass")
        for value in values
    ]
    entries, long_texts = [], ""
    for index, text in enumerate(texts):
        if len(text) <= _LONGEST_LITERAL:
            entries.append(string_literal(text))
        else:
            characters = braces([f"'\\{byte:03o}'" for byte in text + b"\0"])
            long_texts += f"\n  static const char text{index}[] = {characters};"
            entries.append(f"text{index}")
    sizes = smallest_integers([len(text) for text in texts])
    return templates.fill(
        "texts",
        function=function,
        what=what,
        count=len(texts),
        long_texts=long_texts,
        texts=braces(entries),
        size_type=type_name(sizes.dtype),
        sizes=table(sizes),
    )

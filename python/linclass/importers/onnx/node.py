"""One node of an ONNX graph, with its inputs resolved."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linclass.importers.onnx.values import Decisions, Form, Tensor, Values, Winner


@dataclass(frozen=True)
class Node:
    op_type: str
    inputs: list[Tensor | None]
    attributes: dict[str, Any]

    def values(self, index: int = 0, *, forms: tuple[Form, ...] | None = None) -> Values:
        """The input, which must depend on the row and, if `forms` is given, have one of them."""
        value = self.inputs[index]
        if not isinstance(value, Values) or (forms is not None and value.form not in forms):
            raise self.refusal()
        return value

    def linear(self, index: int = 0) -> Values:
        return self.values(index, forms=(Form.LINEAR,))

    def constant(self, index: int) -> NDArray[Any]:
        value = self.inputs[index]
        if not isinstance(value, np.ndarray):
            raise self.refusal()
        return value

    def argument(self, index: int, name: str, default: Any = None) -> Any:
        """A setting that older operator sets make an attribute, and newer ones an input."""
        if index < len(self.inputs) and self.inputs[index] is not None:
            return self.constant(index)
        return self.attributes.get(name, default)

    def refusal(self) -> ValueError:
        operands = " and ".join(_describe(value) for value in self.inputs[:3] if value is not None)
        return ValueError(f"on {operands}, it is neither a linear step nor part of a known link")


def _describe(value: Tensor) -> str:
    if isinstance(value, Values):
        return value.form.value
    return "labels" if isinstance(value, Winner | Decisions) else "a constant"

"""Brings whatever is passed as X to a form that the extension reads in place."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _linclass
from ._arrays import Array, one_or_two_axes
from ._errors import explain


class SparseRow(NamedTuple):
    """One object, as the positions of its non-zero features and their values."""

    indices: Any
    values: Any


class Columns(tuple[Array, ...]):
    """A table, as one 1-D array for each feature."""

    __slots__ = ()

    @property
    def shape(self) -> tuple[int, int]:
        return (len(self[0]) if self else 0, len(self))


_linclass.register_input_types(SparseRow, Columns)


def score_converted(
    native: Callable[[object, object], Any],
    X: object,
    out: object,
    weights_shape: tuple[int, ...],
    feature_names: Sequence[str] | None = None,
) -> Any:
    """Run `native(X, out)` on input that it did not take as it was."""
    X = one_or_two_axes(X, "X", "one object (1-D) or one object a row (2-D)")
    try:
        return native(X, out)
    except _linclass.Refusal as refusal:
        raise explain(refusal, X, weights_shape, out) from None
